"""What the guided protocol hands to the guidance, and makes of its replies. All are scripted."""

import json
import shutil
from dataclasses import replace

import pytest
from agent_support import above_guidance, calls, run_agent, run_loop, served, tool
from support import ROOT, call, completion, copy_course, ladder, native, refusals, result

from ladder.cli import agent
from ladder.finished.agent.limits import Limits
from ladder.finished.agent.loop import solve
from ladder.finished.agent.protocols import PROTOCOLS
from ladder.finished.calls.tool import Tool, object_schema
from ladder.helpers import guidance, signatures
from ladder.model.access import open_model, replay_model
from ladder.model.recordings import Recording
from ladder.run import Run, answered

TIDE = Tool("tide", "The tide.", object_schema(hour={"type": "integer"}), lambda hour: "low")


@pytest.fixture
def marks(monkeypatch):
    return above_guidance(monkeypatch)


def offered(request):
    return [entry["function"]["name"] for entry in request["tools"]]


def test_the_guidance_is_told_what_each_server_says_of_its_tools(model, marks):
    said = {
        "reads": {"readOnlyHint": True},
        "writes": {"readOnlyHint": False},
        "deletes": {"destructiveHint": True},
        "titled": {"title": "Titled"},
        "bare": None,
    }
    tools = (tool(name, "word " * 9000, annotations=hints) for name, hints in said.items())
    model.says(calls("reads"), "Done.")
    run_agent(served(*tools), protocol="guided")
    known = {"reads": True, "writes": False, "deletes": False}
    assert marks == [known, known | {"read_result": True}]
    assert offered(model.requests[1]) == [*said, "read_result"]


def test_no_word_of_a_question_is_taken_for_a_number(model, marks):
    def requests(question):
        model.says(calls("tide", hour=6), "Low.")
        assert run_loop("guided", [TIDE], question)["answer"] == "Low."
        return json.dumps(model.requests).replace(question, "")

    endings = ["", " at six", " for the party", " in the north", " um sechs"]
    assert len({requests(f"How is the tide{ending}?") for ending in endings}) == 1


def test_a_question_about_a_change_is_answered_and_not_carried_out(model, marks):
    git = [replace(TIDE, name=f"git_{verb}", read_only=False) for verb in ("add", "commit")]
    model.says(answer := "git add stages a change, and git commit records it.")
    report = run_loop("guided", git, "What is the difference between git add and commit?")
    assert (report["status"], report["answer"]) == ("answered", answer)
    assert (report["calls"], report["model_calls"]) == ([], 1)


def test_words_are_an_answer(model, marks):
    model.says("FALLBACK: eu-west")
    assert run_loop("guided", [TIDE])["status"] == "answered"
    assert "FALLBACK" not in json.dumps(model.requests)


def test_a_call_that_is_written_into_the_answer_does_not_run(model, marks):
    model.says(f"<tool_call>{call('tide', hour=6)}</tool_call>", "I cannot tell.")
    report = run_loop("guided", [TIDE])
    assert report["calls"] == [] and "as text" in refusals(report)


def test_a_call_that_needs_a_yes_does_not_run_without_one(model, marks):
    model.says(calls("tide", hour=6))
    report = run_loop("guided", [replace(TIDE, destructive=True)])
    assert (report["status"], report["calls"]) == ("declined", [])


def test_the_reasoning_goes_back_with_its_call(model, marks):
    model.says(
        completion(tool_calls=[native("tide", '{"hour": 6}')], reasoning_content="Ask."), "x"
    )
    run_loop("guided", [TIDE])
    assert model.requests[1]["messages"][2]["reasoning_content"] == "Ask."


@pytest.mark.parametrize(("words", "all_fit"), [(65, True), (100, False)])
def test_tools_are_sized_as_the_guidance_describes_them(model, marks, monkeypatch, words, all_fit):
    monkeypatch.setattr(signatures, "describe", lambda function: "use " * words)
    tools = [replace(TIDE, name=f"tide_{n}", description="long " * 300) for n in range(37)]
    model.says(calls("tide_30", hour=6), "Low.")
    assert run_loop("guided", tools, "Ask tide 30.")["answer"] == "Low."
    for request in model.requests:
        assert (offered(request) == [t.name for t in tools]) == all_fit
        assert ("find_tools" in offered(request)) != all_fit


@pytest.mark.parametrize(("protocol", "status"), [("native", "answered"), ("guided", "gave_up")])
def test_room_is_kept_for_the_guidances_own_words(model, marks, protocol, status):
    assert run_loop(protocol, [TIDE], "use " * 1000, Limits(tokens=2048))["status"] == status


@pytest.mark.parametrize("protocol", ["guided", "native"])
def test_a_guided_turn_streams_its_answer_and_keeps_its_window(model, monkeypatch, protocol):
    def decide(messages, tools, ask, **_):
        wanted = json.loads(ask(messages[:2], {"type": "object"}))
        return guidance.Step("Look.", next(iter(wanted), None), messages[:2])

    monkeypatch.setattr(guidance, "decide", decide)
    monkeypatch.setenv("LADDER_GUIDANCE", "off" if protocol == "guided" else "on")
    steps = '[{"name": "tide", "arguments": {"hour": 6}}]', "[]", "It is low."
    model.says(*(completion(text) | {"usage": {"prompt_tokens": 1900}} for text in steps))
    run = Run(open_model("agent", "Tide?"), typing=(typed := []).append)
    talk = PROTOCOLS[protocol](run, [TIDE])
    assert solve(talk, "Tide?") == answered("It is low.") and typed[-1] == "It is low."
    assert run.calls[0]["result"] == "low" and talk.window.scale == 1


@pytest.mark.parametrize(
    ("name", "setting", "protocol"),
    [
        ("smollm3-3b", "", "guided"),
        ("smollm3-3b", "off", "native"),
        ("qwen3", "", "native"),
        ("qwen3", "on", "guided"),
    ],
)
def test_the_usual_protocol(model, monkeypatch, name, setting, protocol):
    monkeypatch.setenv("OPENAI_MODEL", name)
    monkeypatch.setenv("LADDER_GUIDANCE", setting)
    assert agent.usual_protocol(Run(open_model("agent", "Hi."))) == protocol


@pytest.mark.parametrize("protocol", ["guided", "native"])
def test_a_replay_uses_the_protocol_that_was_recorded(model, monkeypatch, tmp_path, protocol):
    def decide(messages, *_, **__):
        return guidance.Step("No tool is needed.", None, messages)

    monkeypatch.setattr(guidance, "decide", decide)
    server, live = served(tool("count")), open_model("agent", "Hi.")
    live.start_recording(Recording(path := tmp_path / "agent.jsonl"))
    recorded = agent.answer(Run(live), "Hi.", server=[server], protocol=protocol)
    replay = Run(replay_model(Recording(path), "Hi."))
    assert agent.answer(replay, "Hi.", server=[server]) == recorded == answered("ready")


def test_a_recording_of_the_earlier_guided_protocol_has_to_be_made_again(model, tmp_path):
    (folder := copy_course(tmp_path) / "recordings/scripted").mkdir(parents=True)
    shutil.copy(ROOT / "tests/formats/recording-format-1-guided.jsonl", folder / "agent.jsonl")
    words = ["agent", "Hi.", "--json", "--server", served(tool("count"))]
    refused = result(ladder(*words, "--replay", "--protocol", "guided"))
    assert "earlier version's `guided`" in refused["answer"] and "--record" in refused["answer"]
    ladder(*words, "--record")
    assert result(ladder(*words, "--replay"))["answer"] == "ready"


@pytest.mark.parametrize(("other", "starts"), [("sea", "Scripted"), ("sky", "[sea] Scripted")])
def test_tools_of_several_servers_are_described_with_their_servers_names(
    model, marks, other, starts
):
    tide = replace(TIDE, server="sea", description="Scripted.")
    model.says("Hello.")
    run_loop("guided", [tide, replace(tide, name="moon", server=other)])
    assert model.requests[0]["tools"][0]["function"]["description"].startswith(starts)
