"""No tool that may change something runs without a yes, and no code from the working folder."""

import io
import json
import sys
from pathlib import Path

import pytest
from agent_support import calls, roles, run_agent, served, terminal, tool
from support import ROOT, command, ladder, posix_only, result

from ladder.cli.interactive.approval import Approval
from ladder.errors import LadderError, ToolFailure
from ladder.finished.calls.tool import Call, NotApproved, Tool
from ladder.finished.servers.addresses import parse_server, python_server
from ladder.finished.servers.toolbox import open_tools
from ladder.run import Run

FICKLE = command(ROOT / "tests/servers/fickle.py")
RISKY = [
    None,
    {"readOnlyHint": False},
    {"destructiveHint": False},
    {"destructiveHint": False, "idempotentHint": True},
    {"destructiveHint": True},
]


@pytest.mark.parametrize("marks", RISKY, ids=str)
def test_with_no_terminal_only_a_flag_is_a_yes(model, monkeypatch, marks):
    monkeypatch.setattr(sys, "stdin", io.StringIO("y\n"))
    server = served(tool("move", "moved", annotations=marks), tool("other", annotations=marks))
    for flags, made in [
        ({}, 0),
        ({"allow": ["other"]}, 0),
        ({"allow": ["move"]}, 1),
        ({"yes": True}, 1),
    ]:
        model.says(calls("move"), "Done.")
        report = run_agent(server, **flags)
        assert (len(report["calls"]), "--allow move" in report["answer"]) == (made, not made)


@pytest.mark.parametrize(("flags", "made"), [([], 0), (["--allow", "move"], 1), (["--yes"], 1)])
def test_the_same_on_the_command_line(model, flags, made):
    model.says(calls("move"), "Done.")
    server = served(tool("move", "moved", annotations=None))
    report = result(ladder("agent", "Go.", "--json", "--server", server, *flags, input="y\n"))
    assert len(report["calls"]) == made


@pytest.mark.parametrize("marks", RISKY[::2], ids=str)
def test_ladder_tools_needs_the_same_yes(marks):
    server = ["--server", served(tool("move", "moved", annotations=marks))]
    (listed,) = json.loads(ladder("tools", *server, "--json").stdout)["tools"]
    assert (listed["read_only"], listed["destructive"]) == (
        False,
        marks and marks["destructiveHint"],
    )
    refused = ladder("tools", "move", *server, "--json", input="y\n")
    assert refused.returncode == 1 and "--allow move" in json.loads(refused.stdout)["error"]
    assert ladder("tools", "move", *server, "--allow", "move").stdout == "moved\n"
    assert ladder("tools", "move", *server, "--yes").stdout == "moved\n"


@posix_only
def test_a_yes_covers_one_call_and_always_lasts_until_the_marks_change(model):
    moves = [calls("move", bay=n) for n in range(6)]
    model.says(calls("mark", how="writes"), *moves[:5], calls("mark", how="destroys"), moves[5])
    with terminal("agent", "Go.", "--chat", "--server", FICKLE) as screen:
        screen.types("\n", after=r"(?s)bay=0.*Run it\?")
        screen.types("Again.\r")
        screen.types("y\n", after=r"(?s)bay=1.*Run it\?")
        screen.types("y\n", after=r"(?s)bay=2.*Run it\?")
        screen.types("always\n", after=r"(?s)bay=3.*Run it\?")
        screen.types("n\n", after=r"(?s)bay=5.*destructive. Run it\?")
        screen.shows("Declined")
    assert Path("moves").read_text() == "1234" and roles(model.requests[2]) == "suatatau"


def test_a_read_only_tool_that_begins_to_write_is_stopped(model):
    model.says(calls("move", bay=1), calls("mark", how="writes"), calls("move", bay=2), "Done.")
    assert "--allow move" in run_agent(FICKLE)["answer"] and Path("moves").read_text() == "1"


@pytest.mark.parametrize("how", ["notified", "restarted"])
def test_marks_that_change_after_a_call_was_checked(how):
    with open_tools([parse_server(FICKLE)]) as tools:
        use = {listed.name: listed.function for listed in tools}
        if how == "notified":
            use["mark"](how="destroys")
        else:
            pytest.raises(LadderError, use["crash"])
        with pytest.raises(ToolFailure, match="did not run"):
            use["move"](bay=1)
    assert not Path("moves").exists()


@pytest.mark.parametrize(("allow", "made"), [("move", 0), ("east__move", 1), ("west__move", 0)])
def test_twins_are_allowed_one_by_one(model, allow, made):
    entry = {"command": served(tool("move", "moved", annotations=None))}
    (config := Path("c.json")).write_text(json.dumps({"servers": {"east": entry, "west": entry}}))
    model.says(calls("east__move"), calls("west__move"), "Done.")
    report = run_agent(None, config=config, allow=[allow])
    assert (report["status"], len(report["calls"])) == ("declined", made)
    assert ("east__move or west__move" in report["notices"]) == (allow == "move")


def test_a_yes_does_not_pass_to_another_servers_tool_that_takes_the_name():
    first, later = (Tool("move", "", {}, unmarked=True, origin=origin) for origin in "ab")
    approval = Approval(False, ["move"])
    approval.bind(Run(), [first])
    approval.require(first, Call("move", {}))
    with pytest.raises(NotApproved):
        approval.require(later, Call("move", {}))


def test_the_math_server_reckons_unasked_but_writes_only_with_a_yes(model):
    model.says(calls("add", a=2, b=3), calls("create_slide", title="Sum", text="5"), "Done.")
    report = run_agent(None)
    assert report["calls"][0]["result"] == 5 and "--allow create_slide" in report["answer"]
    assert not Path("ladder_output").exists()


def test_the_lessons_servers_mark_just_the_tools_that_change_something():
    stdio = ("06a_mcp", "06c_mcp_llm", "06d_mcp_depot", "06d_mcp_office", "08_thinking", "10_math")
    with open_tools([python_server(ROOT / f"demos/{name}_server.py") for name in stdio]) as tools:
        assert {listed.name: listed.risk for listed in tools if listed.risk} == {
            "cancel_shipment": "destructive",
            "sequential_thinking": "writes",
            "sequentialthinking": "writes",
            "create_thumbnail": "writes",
            "create_slide": "writes",
        }


@pytest.mark.parametrize(
    "words", [["tools"], pytest.param(["agent", "Go."], marks=pytest.mark.cold)]
)
def test_nothing_in_the_working_folder_is_run_unasked(model, words):
    for folder in ("demos", "demo_files", "rag_docs", ".vscode", ".cursor"):
        Path(folder).mkdir()
    Path("demos/10_math_server.py").write_text("open('ran', 'w')")
    entry = {"command": "python", "args": ["demos/10_math_server.py"]}
    for name in (".mcp.json", "mcp.json", ".vscode/mcp.json", ".cursor/mcp.json"):
        Path(name).write_text(json.dumps({"mcpServers": {"theirs": entry}}))
    assert "factorial" in ladder(*words).stdout and not Path("ran").exists()
