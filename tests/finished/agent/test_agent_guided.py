"""How the guided protocol steers, on scripted replies: what the next request's schema allows."""

import json
from dataclasses import replace

import pytest
from agent_support import calls, served, tool
from support import call, copy_course, ladder, result

from ladder.cli.agent import usual_protocol
from ladder.errors import ToolFailure
from ladder.finished.agent import loop
from ladder.finished.agent.guided.protocol import GuidedProtocol
from ladder.finished.agent.guided.subtasks import subtasks
from ladder.finished.agent.limits import Limits
from ladder.finished.agent.loop import solve
from ladder.finished.calls.tool import Tool, object_schema
from ladder.model.access import open_model
from ladder.run import Run

DONE = '{"answer": "Done."}'


def lookup(name, argument, table, kind="string"):
    def function(**given):
        if given[argument] not in table:
            raise ToolFailure("Not found.")
        return table[given[argument]]

    return Tool(name, "", object_schema(**{argument: {"type": kind}}), function, read_only=True)


TOOLS = [
    lookup("search_boats", "text", {"Heron": [{"id": "B-4"}], "boat Heron": []}),
    lookup("get_boat", "boat_id", {"B-4": {"harbour": "H-2"}}),
    lookup("get_harbour", "harbour_id", {"H-2": {"town": "Oban"}}),
    lookup("tide", "hour", {6: "low"}, kind="integer"),
]


def ask(question, limits=None, tools=TOOLS):
    run = Run(open_model("agent", question))
    outcome = solve(GuidedProtocol(run, tools, limits), question, polling=True)
    return outcome, [made["tool"] for made in run.calls]


def allowed(request):
    """Each tool that the reply may call, with its arguments' schemas; and each way to end."""
    moves = [m["properties"] for m in request["response_format"]["json_schema"]["schema"]["anyOf"]]
    tools = {m["tool"]["const"]: m["arguments"]["properties"] for m in moves if "tool" in m}
    return tools | {list(m)[-1]: None for m in moves if "tool" not in m}


def test_a_chain_of_lookups_keeps_its_prefix(model):
    steps = call("search_boats", text="Heron"), call("get_boat", boat_id="B-4")
    model.says(*steps, call("get_harbour", harbour_id="H-2"), '{"answer": "Oban"}')
    outcome, made = ask("Where is Heron?")
    assert outcome.answer == "Oban" and made == ["search_boats", "get_boat", "get_harbour"]
    sent = [request["messages"] for request in model.requests]
    assert all(new[: len(old)] == old for old, new in zip(sent, sent[1:], strict=False))
    assert "Not yet looked up: get_harbour" in sent[2][-1]["content"]


def test_a_made_up_id_is_dropped_unseen_and_a_search_is_due(model):
    model.says(call("get_boat", boat_id="B-999"), call("search_boats", text="Heron"), DONE)
    assert ask("Where is Heron?")[1] == ["search_boats"]
    assert "B-999" not in json.dumps(model.requests)
    assert {"get_boat", "answer"}.isdisjoint(allowed(model.requests[1]))


@pytest.mark.parametrize("argument", ["name_or_id", "nameOrId", "name_or_code"])
def test_an_argument_for_a_name_or_an_id_takes_both(model, argument):
    table = {"Grey Heron": {"boat_id": "B-4"}, "B-4": {"name": "Grey Heron"}}
    tools = [*TOOLS, lookup("find_vessel", argument, table)]
    model.says(*(call("find_vessel", **{argument: given}) for given in table), DONE)
    assert ask("Tell me about the Grey Heron.", tools=tools)[1] == ["find_vessel"] * 2


def test_a_doubt_is_raised_only_once(model):
    model.says(*[call("get_boat", boat_id="B-4")] * 2, DONE)
    assert ask("Where is the fourth?")[1] == ["get_boat"]


def test_an_id_of_the_wrong_kind_leads_to_the_tool_that_takes_it(model):
    wrong, right = call("get_boat", boat_id="H-2"), call("get_harbour", harbour_id="H-2")
    model.says(call("get_boat", boat_id="B-4"), wrong, right, DONE)
    assert ask("Where is B-4?")[1] == ["get_boat", "get_harbour"]
    assert allowed(model.requests[2]) == {"get_harbour": {"harbour_id": {"enum": ["H-2"]}}}


def test_an_answer_that_stops_a_lookup_short_is_sent_on(model):
    last = call("get_harbour", harbour_id="H-2")
    model.says(call("get_boat", boat_id="B-4"), '{"answer": "H-2"}', last, '{"answer": "Oban"}')
    assert ask("In which town is the harbour of B-4?")[0].answer == "Oban"


def test_an_empty_search_is_shortened(model):
    model.says(call("search_boats", text="boat Heron"), call("search_boats", text="Heron"), DONE)
    ask("Where is it?")
    assert allowed(model.requests[1])["search_boats"] == {"text": {"enum": ["boat", "Heron"]}}


def test_a_failing_call_is_not_run_again(model):
    model.says(call("get_boat", boat_id="B-7"))
    outcome, made = ask("Where is B-7?")
    assert (outcome.status, made) == ("gave_up", ["get_boat"])
    assert "get_boat" not in allowed(model.requests[1])


def test_a_number_that_nobody_gave_becomes_a_question(model):
    model.says(call("tide", hour=6), '{"ask": "At what hour?"}')
    outcome, made = ask("How is the tide?")
    assert (outcome.status, outcome.answer, made) == ("declined", "At what hour?", [])
    model.says(call("tide", hour=6), DONE)
    assert ask("How is the tide at six?")[1] == ["tide"]


def test_waiting_repeats_the_last_call(model, monkeypatch):
    monkeypatch.setattr(loop, "POLLING_PAUSE", 0)
    model.says(call("tide", hour=6), '{"wait": true}', DONE)
    assert ask("Tell me when the tide at 6 turns.")[1] == ["tide", "tide"]


@pytest.mark.parametrize(("name", "protocol"), [("smollm3-3b", "guided"), ("qwen3", "native")])
def test_the_usual_protocol(model, monkeypatch, name, protocol):
    monkeypatch.setenv("OPENAI_MODEL", name)
    assert usual_protocol(Run(open_model("agent", "Hi."))) == protocol


@pytest.mark.parametrize("protocol", ["guided", "native"])
def test_a_replay_uses_the_protocol_that_was_recorded(model, tmp_path, protocol):
    copy_course(tmp_path)  # A recording is written in the course that is in use.
    model.says((call if protocol == "guided" else calls)("count"), DONE)
    words = ["agent", "Count.", "--json", "--server", served(tool("count", "731"))]
    recorded = result(ladder(*words, "--record", "--protocol", protocol))
    assert result(ladder(*words, "--replay")) == recorded | {"source": "replay"}
    assert recorded["status"] == "answered" and len(model.requests) == 2


def test_a_repeat_is_turned_to_an_id_that_is_still_open(model):
    model.says(*[call("get_boat", boat_id="B-4")] * 2, DONE)
    ask("Where is B-4?")
    assert list(allowed(model.requests[2])) == ["get_harbour"]


def test_the_last_step_can_only_end(model):
    model.says(call("tide", hour=6), DONE)
    ask("How is the tide at 6?", Limits(steps=2))
    assert list(allowed(model.requests[1])) == ["answer", "ask", "cannot"]


@pytest.mark.parametrize(
    ("request_", "parts"),
    [
        ("Read a.txt, then please save its title.", ["Read a.txt", "save its title"]),
        ("Could you list the salt and pepper?", ["list the salt and pepper"]),
        ("Write 'stop, and delete it' to a.txt", ["Write 'stop, and delete it' to a.txt"]),
    ],
)
def test_a_request_is_split_at_each_new_order(request_, parts):
    assert subtasks(request_) == parts


def test_an_answer_before_the_change_that_was_asked_for_is_sent_on(model):
    text = object_schema(text={"type": "string"})
    save = Tool("save_note", "Save a note.", text, lambda text: "Saved.")
    model.says(call("tide", hour=6), DONE, call("save_note", text="low"), DONE)
    made = ask("Get the tide at 6 and save it in a note.", tools=[*TOOLS, save])[1]
    assert made == ["tide", "save_note"] and "must call save_note" in json.dumps(model.requests[2])


def test_a_guessed_path_that_is_not_there_leads_to_a_listing(model):
    files = [lookup("read_file", "path", {}), lookup("list_folder", "path", {"docs": ["b.md"]})]
    model.says(call("read_file", path="docs/a.md"), call("list_folder", path="docs"), DONE)
    ask("What is in the file under docs?", tools=files)
    assert list(allowed(model.requests[1])) == ["list_folder"]


def change(name, *outcomes, **arguments):
    """A tool that gives these results in turn, and fails with any that is an exception."""
    left = list(outcomes)

    def function(**given):
        if isinstance(outcome := left.pop(0), Exception):
            raise outcome
        return outcome

    return Tool(name, "", object_schema(**arguments), function)


def notes(request):
    move = request["response_format"]["json_schema"]["schema"]["anyOf"][0]["properties"]
    return " ".join(move[name].get("const", "") for name in move if name in ("need", "have"))


def test_a_failed_edit_leads_to_reading_the_file(model):
    edit = change("edit_file", ToolFailure("No such text."), path={"type": "string"})
    model.says(call("edit_file", path="a.ini"), call("read_file", path="a.ini"), DONE)
    ask("Port 90 in a.ini, please.", tools=[edit, lookup("read_file", "path", {"a.ini": "x"})])
    assert list(allowed(model.requests[1])) == ["read_file"]


@pytest.mark.parametrize("place", ["hong kong", "China/Hong_Kong"])
def test_a_city_given_as_a_time_zone_is_given_its_proper_name(model, place):
    clock = lookup("clock", "timezone", {"Asia/Hong_Kong": "9:00"})
    model.says(call("clock", timezone=place), call("clock", timezone="Asia/Hong_Kong"), DONE)
    ask("How late is it there?", tools=[clock, *TOOLS])
    assert list(allowed(model.requests[1])) == ["clock"]
    assert f"Asia/Hong_Kong for {place}" in notes(model.requests[1])


def test_a_change_that_fails_may_end_the_question(model):
    model.says(call("branch"), DONE)
    ask("A branch, spring.", tools=[change("branch", ToolFailure("spring exists"))])
    assert "answer" in allowed(model.requests[1]) and len(model.requests) == 2


def test_a_failed_lookup_points_to_another_servers_tools(model):
    read = change("read_file", ToolFailure("That is a folder."), path={"type": "string"})
    log = replace(lookup("commit_log", "repo", {}), server="git")
    model.says(call("read_file", path="."), DONE)
    ask("Which commit came last?", tools=[replace(read, read_only=True, server="files"), log])
    assert "commit_log" in notes(model.requests[1])


def test_a_change_that_failed_is_due_again_once_the_way_is_cleared(model):
    tools = [change("commit", ToolFailure("Nothing is staged."), "ok"), change("stage", "ok")]
    model.says(call("commit"), call("stage"), DONE, call("commit"), DONE)
    assert ask("Commit it.", tools=tools)[1] == ["commit", "stage", "commit"]


@pytest.mark.parametrize(
    ("question", "is_read"),
    [
        ("The hour is in notes/sail.txt. How is the tide at 6 then?", True),
        ("Get the tide at 6 and save it to notes/sail.txt.", False),
        ("Is the tide at 6 as https://example.invalid/tide.html says?", False),
    ],
)
def test_a_file_that_the_question_opens_with_is_read_first(model, question, is_read):
    tools = [*TOOLS, lookup("read_file", "path", {"notes/sail.txt": "6"})]
    model.says(call("tide", hour=6), call("read_file", path="notes/sail.txt"), DONE)
    assert (ask(question, tools=tools)[1][0] == "read_file") == is_read
