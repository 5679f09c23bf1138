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
UNCONFIRMED = "Not confirmed: the loop gave 42; the check gave 43"


def call(line):
    return f"THINK: scripted\nFUNCTION_CALL: {line}"


def final(value):
    return f"FINAL_ANSWER: [{value}]"


def check(method, value):
    return f"CHECK: {method}\n{final(value)}"


def script(*lines):
    return "```python\n" + "\n".join(lines) + "\n```"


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


def test_a_failed_check_brings_a_script_and_no_route_sees_another(model):
    model.says(
        call("calculate|(3000 - 20) / 5"),
        final(596),
        check("Each has 3,000 / 5 = 600, and $600 - 20 = 580.", 580),
        script("import math", "answer = 3000 / 5  # A share", "answer -= 15 + 5", "print(answer)"),
    )
    report = solved()
    assert (report["answer"], report["calls"][-1]["result"]) == (580, 580)
    for request in model.requests[2:]:
        assert request["messages"][-1]["content"] == "A question?"
        assert "3000" not in json.dumps(request) and "580" not in json.dumps(request)


@pytest.mark.parametrize(
    ("scripts", "answer"),
    [
        (["6 * 7"], 42),
        (["6 * 7 + 1"], 43),
        (["4 * 11", "50 - 7"], 43),
        (["1 / 0", "6 * 7"], 42),
        (["4 * 11", "40 + 4"], f"{UNCONFIRMED}; a script gave 44; a script gave 44."),
        (["'text'", "[n for n in range(42)]"], f"{UNCONFIRMED}."),
    ],
)
def test_only_two_different_routes_confirm(model, scripts, answer):
    first = (call("multiply|6|7"), final(42), check("6 * 7 = 43.", 43))
    model.says(*first, *(script(f"answer = {line}") for line in scripts))
    assert solved()["answer"] == answer and len(model.requests) == 3 + len(scripts)


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        (script("a = 6 * 7", "answer = a + 1", "back = answer - 1"), 43),
        (script("answer = 6 * 7") + "\nI forgot one.\n" + script("answer = 6 * 7 + 1"), 43),
        (script("  answer = (6 *", "    7)", "  answer += 1") + "\n```text\n42\n```", 43),
        ("answer = 6 * 7 + 1\n```", 43),
        (script("def add(a, b):", "    return a + b", "answer = add(42, 1)"), 43),
        (script("a = 6 * 7", "answer = 43"), None),  # A guess, which no tool worked out.
        (script("a = (43)", "answer = a"), None),
        (script("a = 6 * 7", "print(a + 1)"), 43),
        (script("x = 6 * 7", "answer = x == 8"), None),
        (script("answer = 6 * 7", "if answer:", "    answer += 1"), None),
        (script("answer = 42.001 * 1"), None),
    ],
)
def test_a_script_counts_only_for_what_it_means(model, reply, answer):
    model.says(call("multiply|6|7"), final(42), check("So.", 43), reply, "No.")
    report = solved()
    assert report["answer"] == answer if answer else report["status"] == "gave_up"


@pytest.mark.parametrize(
    ("line", "status"),
    [("sqrt(2) ** 2 * 6.25", "answered"), ("1254 / 100", "gave_up")],
)
def test_two_tools_must_agree_exactly(model, line, status):
    model.says(
        call("divide|25|2"), final(12.5), check("So.", 13), script(f"answer = {line}"), "No."
    )
    assert solved()["status"] == status


@pytest.mark.parametrize(
    ("question", "status"), [("Who wrote it?", "declined"), ("Share 15 among 3.", "answered")]
)
def test_a_refusal_of_a_question_with_numbers_is_checked_too(model, question, status):
    model.says("FALLBACK: I cannot.", check("So.", 5), script("answer = 15 / 3"))
    assert solved(question)["status"] == status


def test_a_loop_that_fails_leaves_the_other_routes(model):
    model.says("Hm.", "Hm.", check("So.", "3.33"), script("answer = 10 / 3"))
    assert solved()["answer"] == 10 / 3  # The tool's number, and not the check's.


def test_a_script_can_call_the_tools(model):
    codes = script('word = "Hi"', "answer = add_list(strings_to_chars_to_int(word))")
    model.says(call("add|72|105"), final(177), check("So.", 176), codes)
    assert solved()["answer"] == 177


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


@pytest.mark.parametrize("empty", ["", "CHECK: So.\nFINAL_ANSWER: []", "CHECK: It is 42."])
def test_a_check_with_no_answer_confirms_nothing(model, empty):
    model.says("THINK: No FALLBACK: needed.\nFUNCTION_CALL: multiply|6|7", final(42), empty)
    assert solved()["answer"] == "Not confirmed: the loop gave 42."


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
        ("is_prime|91", "false", False),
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
        ("is_prime|91", "True"),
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
        "calculate|420",
        "calculate|a = 6 * 7; b = 43; answer = b",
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


def test_a_long_fraction_comes_with_its_size(model):
    model.says(call("calculate|5000 * 1.04 ** 12"), final(8005.16), check("So.", "$8,005.16"))
    assert solved()["answer"] == pytest.approx(5000 * 1.04**12)
    assert "(about 8005.161" in model.requests[1]["messages"][-1]["content"]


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


def test_the_step_limit_ends_the_loop(model):
    model.says(lambda request: call(f"add|1|{len(model.requests)}"))
    report = solved(max_steps=3)
    assert (report["status"], len(report["calls"])) == ("gave_up", 3)
    assert "3 steps" in refusals(report)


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
    files = data.glob("everyday_*.jsonl")
    probes = [*read_probes(), *(probe for path in files for probe in read_tasks(path, "10"))]
    examples = [turns for name, turns in LESSON.items() if name.endswith("EXAMPLES")]
    assert len(examples) == 4
    for example in (turn for turns in examples for turn in turns[::2]):
        assert not any(probe.question in example for probe in probes)
