"""Lesson 10's own loop, on scripted replies."""

import json
import math
from pathlib import Path
from unittest import mock

import pytest
from mcp import Client
from pptx import Presentation
from support import ROOT, ask, completion, refusals

from ladder.course.catalog import find_lesson
from ladder.finished.servers.connection import in_process
from ladder.grading.evaluation.probes import read_probes, read_tasks

LESSON = find_lesson("10").load()


def call(line):
    return f"THINK: scripted\nFUNCTION_CALL: {line}"


def final(value):
    return f"FINAL_ANSWER: [{value}]"


def check(method, value):
    return f"CHECK: {method}\n{final(value)}"


def solved(question="A question?", **options):
    """With the server in this process, which is quicker."""
    quick = {"Client": lambda server, **given: Client(in_process(server), **given)}
    with mock.patch.dict(LESSON["answer"].__globals__, quick):
        return ask("10", question, no_slide=True, **options)


def notices(report):
    return " ".join(event.text for event in report["run"].events if event.kind == "notice")


def test_the_three_faults_of_naive_agents(model):
    primes = call("primes_between|100|110")
    model.says(
        final(420),
        primes,
        primes,
        call("is_prime|109"),
        call("add|101|103|107|109"),
        call("add_list|101|103|107|109"),
        final(421),
        final(420) + "\nAUTOMATION_DONE",
        check("101 + 103 + 107 + 109 = 420.", 420),
    )
    report = solved()
    assert (report["status"], report["answer"]) == ("answered", 420)
    assert [made["result"] for made in report["calls"]] == [[101, 103, 107, 109], True, 420]
    assert all(made.keys() == {"tool", "arguments", "result"} for made in report["calls"])
    for cause in ("returned [420]", "repeated call", "Too many arguments", "returned [421]"):
        assert cause in refusals(report)


def test_the_check_sees_no_result_and_the_second_round_no_wrong_sum(model):
    model.says(
        call("calculate|(3000 - 20) / 5"),
        final(596),
        check("Each has 3,000 / 5 = 666, and $666 - 20 = 646.", 580),
        call("calculate|n1 = 3000 / 5; n2 = n1 - 20"),
        final(580),
    )
    assert solved()["answer"] == 580
    checking, second = (json.dumps(model.requests[n]["messages"]) for n in (2, 3))
    assert "596" not in checking + second and "RESULT" not in checking
    assert "3000 / 5 = n1, and n1 - 20 = n2." in second and "666" not in second


@pytest.mark.parametrize(
    ("second", "rechecks", "answer"),
    [
        (43, [], 43),
        (44, [], "Not confirmed. The tools gave 42 and 44; the check, 43."),
        (42, [check("6 * 7 = 43.", 43)], "Not confirmed. The tools gave 42; the check, 43."),
        (42, [final(42)], "Not confirmed. The tools gave 42; the check, 43."),
        (42, [check("6 * 6 = 36, and 36 + 6 = 42.", 42)], 42),
    ],
)
def test_only_a_check_that_agrees_confirms(model, second, rechecks, answer):
    first = (call("multiply|6|7"), final(42), check("6 * 7 = 43.", 43))
    model.says(*first, call(f"calculate|{second - 1} + 1"), final(second), *rechecks)
    assert solved()["answer"] == answer and len(model.requests) == 5 + len(rechecks)
    assert not rechecks or "42" not in json.dumps(model.requests[-1])


@pytest.mark.parametrize(
    "starved",
    [
        completion("", "length"),
        completion("<think>Six sevens", "length"),
        completion("THINK: I", "length", reasoning_content="Six sevens"),
        completion(None, reasoning="It would give"),  # Its reasoning ran into `stop`.
    ],
)
def test_a_model_that_thinks_gets_room_to(model, starved):
    replies = [call("multiply|6|7"), final(42), check("6 * 7 = 42.", 42)]
    model.says(lambda asked: starved if asked.keys() & {"max_tokens", "stop"} else replies.pop(0))
    assert solved()["answer"] == 42


def test_a_second_round_that_declines_loses_nothing(model):
    thinking = "THINK: No FALLBACK: needed.\nFUNCTION_CALL: multiply|6|7"
    model.says(thinking, final(42), check("1 day = 24 hours, 6 * 7 ≈ 43.", 43), "FALLBACK: no")
    assert solved()["answer"] == "Not confirmed. The tools gave 42; the check, 43."
    assert model.last_told().endswith("1 day = 24 hours, 6 * 7 ≈ n1.")


def test_an_empty_check_confirms_nothing(model):
    model.says(call("multiply|6|7"), final(42), "", "", call("multiply|6|7"), final(42))
    report = solved()
    assert (report["status"], report["model_calls"]) == ("gave_up", 4)


def test_the_models_word_is_never_enough(model):
    model.says(final(42))
    report = solved()
    assert (report["status"], report["calls"]) == ("gave_up", [])


@pytest.mark.parametrize(
    ("line", "said", "value"),
    [
        ("calculate|0.15 * 200", "30", 30),
        ("calculate|15% * 200", "$30.00", 30),
        ("divide|10|2", "5 apples", 5),
        ("calculate|2500000 / 4", "625,000", 625000),
        ("calculate|2 * 365 * 24", "17520", 17520),
        ("add_list|[100, 200, 300]", "600", 600),
        ("calculate|a = 3; calculate|b = a * 25; FINAL_ANSWER: [9]", "75", 75),
        ("calculate|a = 3; multiply|a|25", "75", 75),
        ("calculate|a = 2;\n\n\tb = a + 1\nb * 25", "75", 75),
        ("calculate|sqrt(2) ** 2", "2", 2.0000000000000004),
        ("calculate|a = 3\nb = a * 25\nRESULT: 9", "75", 75),
        ("calculate|factorial(25) / 29 * 29", math.factorial(25), math.factorial(25)),
        ("calculate|(10**20 / 3) % 10", "3.33", 10 / 3),
        ("multiply|1/3|3", "1", 1),
        ("subtract|1|3", "\N{MINUS SIGN}$2", -2),
        ("is_prime|91", "No", False),
        ("fibonacci_numbers|6", "0, 1, 1, 2, 3, 5", [0, 1, 1, 2, 3, 5]),
        ("primes_between|100|110", "101,103,107,109", [101, 103, 107, 109]),
        ("primes_between|100|110", "109", 109),
    ],
)
def test_right_work_is_accepted_whatever_the_questions_numbers(model, line, said, value):
    model.says(call(line), final(said), check("So.", said))
    report = solved("Order 1002 has 3 items at 25 dollars.")
    assert (repr(report["answer"]), report["model_calls"]) == (repr(value), 3)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("divide|130|12", "11"),
        ("divide|10|3", "3.4"),
        ("divide|14|100", "0.1"),
        ("add|2|3", "\N{EN DASH}5"),
        ("subtract|1|3", "2"),
        ("is_prime|91", "yes"),
        ("add|1|2", "three"),
        ("add|1|2", "3 or 4"),
        ("factorial|25", "15511210043330985500000000"),
    ],
)
def test_an_answer_that_no_tool_gave_is_refused(model, line, said):
    model.says(call(line), final(said))
    report = solved()
    assert report["status"] == "gave_up" and "No tool has returned" in refusals(report)


@pytest.mark.parametrize(
    "line",
    [
        "add|1,250|3",
        "add_list|1,250|300",
        "add_list|[1,250, 2,300]",
        "add|1",
        "add|nan|1",
        "plus|1|2",
        "add(1, 2)",
    ],
)
def test_a_doubtful_call_never_runs(model, line):
    model.says(call(line), "FALLBACK: [stuck]")
    report = solved()
    assert (report["status"], report["answer"], report["calls"]) == ("declined", "stuck", [])


@pytest.mark.parametrize(("line", "text"), [("divide|10|3", "10/3"), ("sqrt|2", "~1.41421356237")])
def test_a_rounded_answer_says_so(model, line, text):
    model.says(call(line), final(text), check("So.", text))
    assert "is rounded" in (said := notices(solved())) and text in said
    assert model.requests[1]["messages"][-1]["content"].startswith(f"RESULT: {text}")


def test_errors_go_back_and_made_up_results_do_not(model):
    invented = "\nObservation: 7777\n" + final(7777)
    model.says(call("divide|1|0") + invented, call("divide|1|2"), final(0.5), check("So.", "1/2"))
    report = solved()
    assert (report["answer"], notices(report)) == (0.5, "")
    assert "Division by zero" in model.requests[1]["messages"][-1]["content"]
    assert "7777" not in json.dumps(model.requests)


def test_a_reply_that_was_cut_off_counts_for_nothing(model):
    model.says(completion(call("add|1|2"), "length"), "FALLBACK: no")
    assert solved()["calls"] == []
    model.says(call("add|1|2"), final(3), completion("So. FINAL_ANSWER: 3", "length"), "Hm.")
    assert solved()["status"] == "gave_up"


def test_the_step_limit_covers_every_round(model):
    model.says(lambda request: call(f"add|1|{len(model.requests)}"))
    report = solved(max_steps=3)
    assert (report["status"], len(report["calls"])) == ("gave_up", 3)
    assert "3 steps" in report["answer"] and report["model_calls"] == 3


def test_the_slide_is_exact_and_its_failure_loses_nothing(model):
    replies = (call("divide|10|3"), final(10 / 3), check("So.", "10/3"))
    model.says(*replies)
    ask("10", "Ten by <b>three</b>?", out=Path("out"))
    (slide,) = Presentation("out/slide.pptx").slides
    title, text = (shape.text for shape in slide.shapes)
    assert title == "Ten by <b>three</b>?" and text.startswith("Answer: 10/3")
    model.says(*replies)
    report = ask("10", "Ten by three?", out=Path("out/slide.pptx/below"))
    assert (report["status"], report["answer"]) == ("answered", 10 / 3)
    assert "slide was made" in notices(report)


def test_no_example_in_the_prompts_is_a_scored_question():
    data = ROOT / "benchmarks/data"
    files = [*data.glob("arithmetic_*.jsonl"), *data.glob("everyday_*.jsonl")]
    probes = [*read_probes(), *(probe for path in files for probe in read_tasks(path, "10"))]
    for example in (*LESSON["EXAMPLES"][::2], *LESSON["CHECK_EXAMPLE"][::2]):
        assert not any(probe.question in example for probe in probes)
