"""The thinking tool as an object, as an MCP server and as a LangChain tool."""

import pytest
from support import ROOT, need_extra

from ladder.errors import ToolFailure
from ladder.finished.servers.addresses import python_server
from ladder.finished.servers.toolbox import open_tools
from ladder.finished.tools.thinking import SequentialThinking

FIRST = {"thought": "Go", "thought_number": 1, "total_thoughts": 2, "next_thought_needed": True}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"revises_thought": 5}, "no such thought"),
        ({"branch_from_thought": 2, "branch_id": "b"}, "no such thought"),
        ({"is_revision": True}, "must name"),
        ({"branch_id": "b"}, "must name"),
        ({"thought": " "}, "thought:"),
        ({"thought_number": 0}, "thought_number"),
        ({"mood": "good"}, "mood"),
        ({"current_step": {"description": "x"}}, "current_step.expected_outcome"),
    ],
)
def test_a_bad_thought_changes_nothing(change, cause):
    thinking = SequentialThinking()
    thinking.think(**FIRST)
    with pytest.raises(ToolFailure, match=cause):
        thinking.think(**FIRST | {"thought_number": 2} | change)
    assert len(thinking.get_history()) == 1


def test_the_tree_shows_revisions_branches_and_steps_on_stderr(capsys):
    thinking = SequentialThinking()
    step = {"description": "Ring", "expected_outcome": "a date", "recommended_tools": ["phone"]}
    for number, fields in enumerate(
        [
            {"thought": "By road"},
            {"thought": "Book it", "current_step": step},
            {"thought": "By rail", "branch_from_thought": 1, "branch_id": "rail"},
            {"thought": "Load it", "branch_id": "rail"},
            {"thought": "Wait", "revises_thought": 2},
        ],
        start=1,
    ):
        summary = thinking.think(**FIRST | {"thought_number": number} | fields)
        shown = capsys.readouterr()
    assert (summary.branches, summary.total_thoughts, shown.out) == (["rail"], 5, "")
    assert shown.err.splitlines() == [
        "Thoughts",
        "├── 1. By road",
        "│   └── branch rail",
        "│       ├── 3. By rail",
        "│       └── 4. Load it",
        "└── 2. Book it",
        "    ├── Ring -> a date (tools: phone)",
        "    └── 5 (revision). Wait",
    ]


def test_markup_and_escape_characters_in_the_tree_stay_text(capsys):
    thinking, odd = SequentialThinking(), "[/red]\x1b[2J"
    thinking.think(**FIRST)
    step = {"description": odd, "expected_outcome": odd, "recommended_tools": [odd]}
    fields = {"thought": odd, "branch_from_thought": 1, "branch_id": odd, "current_step": step}
    thinking.think(**FIRST | {"thought_number": 2} | fields)
    tree = capsys.readouterr().err
    assert tree.count(r"[/red]\x1b[2J") == 5 and "\x1b" not in tree


def test_the_object_keeps_conversations_apart_in_either_spelling(capsys):
    thinking = SequentialThinking(watch=None)
    thinking.think(**FIRST)
    thinking.think("other", thought="B", thoughtNumber=1, totalThoughts=1, nextThoughtNeeded=False)
    thinking.get_history().clear()
    assert [item.thought for item in thinking.get_history()] == ["Go"]
    assert [item.thought for item in thinking.get_history("other")] == ["B"]
    assert capsys.readouterr() == ("", "")


def test_the_server_keeps_conversations_apart_in_either_spelling():
    with open_tools([python_server(ROOT / "demos/08_thinking_server.py")]) as tools:
        snake, camel, history = (tool.function for tool in tools)
        assert snake(**FIRST)["thought_history_length"] == 1
        second = {
            "thought": "B",
            "thoughtNumber": 3,
            "totalThoughts": 2,
            "nextThoughtNeeded": "false",
        }
        assert camel(**second, revisesThought=1)["totalThoughts"] == 3
        with pytest.raises(ToolFailure, match="no such thought"):
            camel(**second, revisesThought=1, conversationId="other")
        assert (len(history()), history(conversation_id="other")) == (2, [])


def test_through_real_langchain():
    need_extra("langchain")
    from ladder.finished.tools.thinking_langchain import SequentialThinkingTool

    tool = SequentialThinkingTool()
    assert tool.invoke(FIRST)["thought_history_length"] == 1
    revision = {
        "type": "tool_call",
        "id": "1",
        "name": tool.name,
        "args": FIRST | {"revises_thought": 1},
    }
    assert tool.invoke(revision).status == "success"
    elsewhere = tool.invoke(revision, {"configurable": {"thread_id": "other"}})
    assert elsewhere.status == "error" and "no such thought" in elsewhere.content
