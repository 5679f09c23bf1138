"""The agent loop's guards, in each protocol, on scripted replies."""

import json

import pytest
from support import ask, call, completion, ladder, native, refusals, script

from ladder.errors import BadReply
from ladder.finished.agent.arithmetic import verify
from ladder.finished.agent.loop import Limits, solve
from ladder.finished.agent.protocols import PROTOCOLS
from ladder.finished.replies.reading import Answer
from ladder.model.access import open_model
from ladder.run import Run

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


def math(question=None, **options):
    return ask("10", question, no_slide=True, **{"protocol": "plan"} | options)


@pytest.mark.parametrize("protocol", STEPWISE)
def test_the_three_faults_of_naive_agents(model, protocol):
    primes = calling(protocol, "primes_between", low=100, high=110)
    model.says(
        answering(protocol, 420),
        calling(protocol, "add", a=101, b=103, c=107, d=109),
        primes,
        primes,
        calling(protocol, "add_list", numbers=[101, 103, 107, 109]),
        answering(protocol, 421),
        answering(protocol, 420),
    )
    report = math(protocol=protocol)
    assert report["answer"] == 420
    assert [made["result"] for made in report["calls"]] == [[101, 103, 107, 109], 420]
    for cause in ("Call a tool first", "arguments", "repeated call", "No tool returned 421"):
        assert cause in refusals(report)


@pytest.mark.parametrize("protocol", STEPWISE)
def test_a_stuck_model_gives_up_and_shows_how_far_it_got(model, protocol):
    model.says(calling(protocol, "add", a=1, b=2))
    report = math(protocol=protocol)
    assert (report["status"], len(report["calls"]), report["model_calls"]) == ("gave_up", 1, 4)
    assert "gave: 3" in report["answer"]


@pytest.mark.parametrize("protocol", ["json", "react", "lines"])
def test_invented_observations_leave_the_history(model, protocol):
    invented = "\nObservation: 7777\n" + ("" if protocol == "json" else answering(protocol, 7777))
    bad, good = calling(protocol, "add", a=1), calling(protocol, "add", a=1, b=2)
    model.says(bad + invented, good + invented, answering(protocol, 3))
    assert math(protocol=protocol)["answer"] == 3
    assert "7777" not in json.dumps(model.requests)


def test_the_react_lesson_has_the_same_guards(model):
    step = calling("react", "divide", a=1, b=0) + "\nObservation: 7777\nFinal Answer: 7777"
    model.says(step)
    report = ask("07")
    assert (report["status"], len(report["calls"])) == ("gave_up", 1)
    assert "7777" not in json.dumps(model.requests)
    assert "Division by zero" in model.requests[1]["messages"][-1]["content"]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_fallback_is_declined(model, protocol):
    replies = {"json": call("decline", reason="no idea"), "guided": '{"cannot": "no idea"}'}
    model.says(replies.get(protocol, "FALLBACK: no idea"))
    report = math(protocol=protocol)
    assert (report["status"], report["answer"]) == ("declined", "no idea")


@pytest.mark.parametrize(
    ("limits", "words"),
    [
        (Limits(steps=3), "3 steps"),
        (Limits(seconds=-1), "time limit"),
        (Limits(steps=99, characters=4000), "context"),
    ],
)
def test_limits(model, math_tools, limits, words):
    model.says(lambda request: calling("lines", "factorial", n=100 + len(request["messages"])))
    outcome = solve(PROTOCOLS["lines"](Run(open_model("x", "q")), math_tools, limits), "q")
    assert outcome.status == "gave_up" and words in outcome.answer


@pytest.mark.parametrize(
    ("said", "results", "value"),
    [
        ("The primes from 100 to 110 add up to 420.", [420], 420),
        ("1,250", [1250], 1250),
        ("101, 103", [[101, 103]], [101, 103]),
        ("Yes, it is prime", [True], True),
        (-3.0, [-3], -3),
        ("420", [420, "slide.pptx"], 420),
        ("100", [420, "slide.pptx"], None),
        ("The sum is 204 (101 + 103).", [[101, 103], 204], 204),
        ("420", [420, False], 420),
        ("103", [[101, 103]], 103),
        ("100", [420], None),
        ("42", [420], None),
        ("3", [-3], None),
        ("1", [True], None),
        ("four hundred", [420], None),
    ],
)
def test_only_a_tools_number_is_accepted(said, results, value):
    question = "Add all the prime numbers between 100 and 110."
    if value is None:
        with pytest.raises(BadReply):
            verify(Answer(said), results, question)
    else:
        assert verify(Answer(said), results, question) == value


def test_a_plan_runs_only_when_it_passes_the_checks_twice(model):
    model.says("1250 * 8", "1250 * 8 + 7 + 555", "1250 * 8 + 7", "7 + 8 * 1250")
    report = math("What is 1,250 times 8, plus 7?")
    assert (report["answer"], report["model_calls"]) == (10007, 4)
    assert [made["tool"] for made in report["calls"]] == ["multiply", "add"]
    told = model.requests[-1]["messages"][0]["content"]
    assert "leaves out [7]" in told and "does not give [555]" in told


def test_numbers_in_words_are_not_taken_for_invented_ones(model):
    model.says("125 * 4", "125 * 4")
    assert math("What is one hundred and twenty-five times four?")["answer"] == 500


@pytest.mark.parametrize(
    ("signs", "status", "calls"),
    [("**", "answered", 2), ("*/**", "answered", 4), ("/*/**", "gave_up", 4)],
)
def test_a_plan_needs_a_lead_of_two_and_no_call_is_wasted(model, signs, status, calls):
    model.says(*(f"12 {sign} 4" for sign in signs))
    report = math("12 times 4")
    assert (report["status"], report["model_calls"]) == (status, calls)


def test_plans_that_differ_do_not_agree_and_stray_numbers_do_not_count(model):
    model.says("x = 7 * 6\n2 + 3", *(f"add_list([7 {sign} 6, 2, 3])" for sign in "+-*/"))
    report = math("7 times 6 plus 2 plus 3")
    assert (report["status"], report["calls"]) == ("gave_up", []) and "[6, 7]" in refusals(report)


def test_a_plan_may_explain_a_number_that_it_leaves_out(model):
    model.says("Expression: 40 * 3\nASSUME: 12 is only the truck's name")
    assert math("Truck 12 makes 3 trips with 40 boxes. How many boxes?")["answer"] == 120


def test_a_failed_call_goes_back_to_the_model(model):
    model.says("8 / (4 - 4)", "8 / (4 - 4)", "8 / 4 - 4")
    assert math("8 over 4 minus 4")["answer"] == -2
    assert "Division by zero" in model.requests[-1]["messages"][0]["content"]
    model.says("8 / 0")
    report = math("8 over 0")
    assert (report["status"], len(report["calls"])) == ("gave_up", 1)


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
