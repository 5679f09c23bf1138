"""The agent loop's guards, in each protocol, on scripted replies."""

import json
from dataclasses import replace

import pytest
from agent_support import run_loop
from support import ask, call, completion, ladder, native, refusals, script

from ladder.finished.agent.limits import Limits
from ladder.finished.calls.tool import Tool, object_schema

NUMBER = {"type": "number"}
ADD = Tool("add", "Add two numbers.", object_schema(a=NUMBER, b=NUMBER), lambda a, b: a + b)
STEPWISE = ["json", "native", "react", "lines"]


def calling(protocol, tool, **arguments):
    return {
        "json": call(tool, **arguments),
        "native": completion(tool_calls=[native(tool, json.dumps(arguments))]),
        "react": f"Thought: next\nAction: {tool}\nAction Input: {json.dumps(arguments)}",
        "lines": "|".join([f"THINK: next\nFUNCTION_CALL: {tool}", *map(str, arguments.values())]),
    }[protocol]


def answering(protocol, value):
    return {
        "json": call("final_answer", answer=value),
        "native": f"The answer is {value}.",
        "react": f"Final Answer: {value}",
        "lines": f"FINAL_ANSWER: [{value}]\nAUTOMATION_DONE",
    }[protocol]


@pytest.mark.parametrize("protocol", STEPWISE)
def test_surplus_arguments_and_a_repeated_call_go_back_to_the_model(model, protocol):
    surplus = calling(protocol, "add", a=101, b=103, c=107, d=109)
    good = calling(protocol, "add", a=204, b=216)
    model.says(surplus, good, good, answering(protocol, 420))
    report = run_loop(protocol, [ADD])
    assert "420" in str(report["answer"]) and [c["result"] for c in report["calls"]] == [420]
    assert "arguments" in refusals(report) and "repeated call" in refusals(report)


@pytest.mark.parametrize("marks", [{"destructive": True}, {"unmarked": True}, {"origin": "depot"}])
def test_by_default_no_call_that_needs_a_yes_runs(model, marks):
    model.says(calling("native", "add", a=1, b=2))
    report = run_loop("native", [replace(ADD, **marks)])
    assert (report["status"], report["calls"]) == ("declined", [])


@pytest.mark.parametrize("protocol", STEPWISE)
def test_a_stuck_model_gives_up_and_shows_how_far_it_got(model, protocol):
    model.says(calling(protocol, "add", a=1, b=2))
    report = run_loop(protocol, [ADD])
    assert (report["status"], len(report["calls"]), report["model_calls"]) == ("gave_up", 1, 4)
    assert "gave: 3" in report["answer"]


@pytest.mark.parametrize("protocol", ["json", "react", "lines"])
def test_invented_observations_leave_the_history(model, protocol):
    invented = "\nObservation: 7777\n" + ("" if protocol == "json" else answering(protocol, 7777))
    bad, good = calling(protocol, "add", a=1), calling(protocol, "add", a=1, b=2)
    model.says(bad + invented, good + invented, answering(protocol, 3))
    assert run_loop(protocol, [ADD])["answer"] == 3
    assert "7777" not in json.dumps(model.requests)


def test_the_react_lesson_has_the_same_guards(model):
    step = calling("react", "divide", a=1, b=0) + "\nObservation: 7777\nFinal Answer: 7777"
    model.says(step)
    report = ask("07")
    assert (report["status"], len(report["calls"])) == ("gave_up", 1)
    assert "7777" not in json.dumps(model.requests)
    assert "Division by zero" in model.requests[1]["messages"][-1]["content"]


@pytest.mark.parametrize("protocol", STEPWISE)
def test_fallback_is_declined(model, protocol):
    model.says(call("decline", reason="no idea") if protocol == "json" else "FALLBACK: no idea")
    report = run_loop(protocol, [ADD])
    assert (report["status"], report["answer"]) == ("declined", "no idea")


@pytest.mark.parametrize(
    ("limits", "words"),
    [
        (Limits(steps=3), "3 steps"),
        (Limits(seconds=-1), "time limit"),
        (Limits(steps=99, characters=4000), "context"),
    ],
)
def test_limits(model, limits, words):
    model.says(lambda request: calling("lines", "add", a=10**150, b=len(request["messages"])))
    report = run_loop("lines", [ADD], limits=limits)
    assert report["status"] == "gave_up" and words in report["answer"]


@pytest.mark.parametrize("program", ["lesson", "agent"])
def test_chat_keeps_the_conversation(model, program):
    model.says(calling("react", "add", a=2, b=3), "Final Answer: 5", "Final Answer: It was five.")
    typed = "2 plus 3\n\nWhat was that?\nexit\n"
    if program == "lesson":
        done = script("07", "--chat", "--json", input=typed)
    else:
        done = ladder("agent", "--chat", "--json", "--protocol", "react", input=typed)
    turns = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(t["answer"], t["model_calls"]) for t in turns] == [(5, 2), ("It was five.", 1)]
    assert "2 plus 3" in json.dumps(model.requests[-1]) and done.returncode == 0
