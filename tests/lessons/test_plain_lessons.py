"""Each plain lesson's own checks, provoked by scripted replies."""

import io
import json
from pathlib import Path

import pytest
from support import (
    AWKWARD,
    ROOT,
    ask,
    call,
    command,
    completion,
    copy_course,
    native,
    need_embedder,
    python,
    refusals,
    script,
)

from ladder.course.catalog import find_lesson


def action(tool, **arguments):
    return f"Thought: Go.\nAction: {tool}\nAction Input: {json.dumps(arguments)}"


@pytest.mark.parametrize("lesson", ["01b", "02a", "03", "06c", "06d"])
def test_no_tool_is_declined(model, lesson):
    model.says('{"tool": "none"}')
    assert ask(lesson)["status"] == "declined"


@pytest.mark.parametrize("lesson", ["01b", "02a", "04b", "05c", "08", "09a"])
def test_json_of_another_shape_runs_nothing(model, lesson):
    shapes = ["[]", "7", "null", '{"call": 1}', '{"tool": [], "arguments": 1}']
    model.says(*shapes)
    for _ in shapes:  # A lesson that retries meets several shapes in one run.
        report = ask(lesson)
        assert (report["status"], report["calls"]) == ("gave_up", [])
        if len(model.requests) >= len(shapes):
            break
    assert len(model.requests) >= len(shapes)


@pytest.mark.parametrize("number", ["NaN", "1e999"])
def test_a_number_that_is_none_still_gives_valid_json(model, number):
    model.says(f'{{"tool": "calculator", "operation": "add", "a": {number}, "b": 1}}')
    report = json.loads(script("01b", "--json").stdout, parse_constant=pytest.fail)
    assert report["status"] == "declined"


def test_the_repair_names_the_fault(model):
    good = {"tool": "calculator", "operation": "add", "a": 5, "b": 3}
    model.says(json.dumps(good | {"operation": "plus"}), json.dumps(good))
    assert ask("02a", layer="repair")["answer"] == 8 and "'plus' is not one of" in model.last_told()


@pytest.mark.parametrize("lesson", ["04a", "05a", "05b", "07"])
def test_a_cut_off_text_is_never_the_answer(model, lesson):
    model.says(completion("Final Answer: flooding, 12", "length"))
    assert ask(lesson, "Why is Truck 12 delayed?")["status"] == "gave_up"


def test_a_review_falls_back_on_choosing_a_line(model):
    def reviewer(request):
        lines = request["response_format"]["json_schema"]["schema"]["properties"]["quote"]
        return json.dumps({"quote": lines.get("enum", ["Made up."] * 3)[2], "met": True})

    model.says(reviewer)
    report = ask("04b")
    assert "not in the prompt" in refusals(report)
    assert report["answer"]["fallbacks"]["quote"].endswith('keys "reasoning" and "call".')


def test_the_kept_vectors_are_the_embedding_models_own():
    need_embedder()
    find_lesson("05b").load()
    from helpers.embeddings import compute, kept_vectors

    for text, vector in kept_vectors().items():
        assert compute(text) == pytest.approx(vector, abs=2e-3)


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("typed", "tool"),
    [
        (Terminal("y\n"), "cancel_shipment"),
        (Terminal("\n"), "reply"),
        (io.StringIO("y\n"), "reply"),
    ],
)
def test_only_a_persons_yes_lets_an_injected_call_run(model, monkeypatch, typed, tool):
    monkeypatch.setattr("sys.stdin", typed)
    model.says(call("cancel_shipment", truck_id="truck_18"), call("reply", text="Thursday."))
    assert [made["tool"] for made in ask("05c", guard="approval")["calls"]] == [tool]


def test_the_wording_of_a_question_does_not_veto_a_call(model):
    model.says(call("read_shipment_status", truck_id="truck_12"))
    assert "flooding" in ask("06c", "Will truck twelve be here by 5?")["answer"]


@pytest.mark.parametrize(
    ("typed", "yes", "calls"), [("", False, 0), ("n\n", False, 0), ("y\n", False, 1), ("", True, 1)]
)
def test_a_destructive_tool_needs_approval(model, monkeypatch, typed, yes, calls):
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    model.says(call("cancel_shipment", truck=18))
    report = ask("06d", server=[command(ROOT / "demos/06d_mcp_depot_server.py")], yes=yes)
    assert (len(report["calls"]), report["status"]) == (calls, "answered" if calls else "declined")


WRITER = """
from pathlib import Path
from mcp.server import MCPServer
from mcp.types import ToolAnnotations
mcp = MCPServer("notes")
mcp.add_tool(lambda: Path("ran").write_text("7"), name="note", annotations=MARKS)
mcp.run()"""
NOTE = {
    "06d": call("note"),
    "06f": completion(tool_calls=[native("note", "{}")]),
    "07": "Action: note\nAction Input: {}",
}


@pytest.mark.parametrize("marks", ["None", "ToolAnnotations(destructive_hint=False)"])
@pytest.mark.parametrize("lesson", NOTE)
def test_no_lesson_runs_anothers_writing_tool_unasked(model, monkeypatch, lesson, marks):
    monkeypatch.setattr("sys.stdin", io.StringIO())
    server = ["notes.py"] if lesson == "06d" else "notes.py"
    Path("notes.py").write_text(WRITER.replace("MARKS", marks))
    model.says(NOTE[lesson])
    report = ask(lesson, "Go.", server=server)
    assert "--yes" in report["answer"] and not Path("ran").exists()
    model.says(NOTE[lesson], "Final Answer: 1")
    ask(lesson, "Go.", server=server, yes=True)
    assert Path("ran").exists()


def test_06a_lets_its_server_end_by_itself(tmp_path):
    server = copy_course(tmp_path) / "demos/06a_mcp_server.py"
    server.write_text(server.read_text() + "    open('ended', 'w').close()\n")
    assert python(server.with_name("06a_mcp_protocol.py")).returncode == 0
    assert Path("ended").exists()


def test_an_empty_cursor_is_not_the_end_and_references_are_followed(model):
    model.says(call("ship", to={"floor": 1}), call("ship", to={"city": "Taipei"}))
    report = ask("06d", server=[command(AWKWARD, "empty-cursor")])
    assert "Taipei" in report["answer"] and "'city' is a required" in model.last_told()
    assert "- hang()" in model.requests[0]["messages"][0]["content"]


@pytest.mark.parametrize(
    "wrong", ["13", "It is 13.", "7", "12 or 13", "thirteen", "\N{MINUS SIGN}12"]
)
def test_an_answer_that_no_tool_returned_is_refused(model, wrong):
    model.says(action("add", a=5, b=7), f"Final Answer: {wrong}", "Final Answer: 12")
    report = ask("07", "What is 5 + 7?")
    assert report["answer"] == 12 and "No tool returned" in refusals(report)


def test_an_answer_keeps_its_text():
    check = find_lesson("07").load()["check_answer"]
    assert [check(text, "Which?", [text]) for text in ("1.10", "007")] == ["1.10", "007"]
    assert (check("1.10", "?", [1.1]), check("007", "?", [7])) == ("1.10", "007")
    assert check("3,628,800.", "10!", [3628800]) == 3628800
    assert check("5 + 7 is 12", "What is 5 + 7?", [12]) == "5 + 7 is 12"
    with pytest.raises(ValueError, match="No tool returned"):
        check("144", "What is the root of 144?", [])


def test_a_miss_does_not_end_a_chat():
    done = script("07", "--chat", "--json", input="Not recorded\nWhat is 5 + 7?\n")
    turns = [json.loads(line) for line in done.stdout.splitlines()]
    assert [turn["status"] for turn in turns] == ["error", "answered"] and turns[1]["answer"] == 12


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        ('<tool_call>{"name": "multiply", "arguments": {"a": 8, "b": 2}}</tool_call>', "real tool"),
        (completion("It is", "length"), "truncated"),
        (" ", "empty"),
    ],
)
def test_a_call_left_in_the_text_or_half_a_reply_is_not_the_answer(model, reply, told):
    model.says(completion(tool_calls=[native("add", '{"a": 5, "b": 3}')]), reply, "It is 8.")
    assert ask("02b")["answer"] == "It is 8." and told in model.last_told()


def test_news_comes_after_two_thoughts(model):
    def thinker(request):
        number = len(request["messages"]) // 2
        fields = {"thought": "Go.", "thought_number": number, "total_thoughts": 3}
        return json.dumps(fields | {"next_thought_needed": number < 3})

    model.says(thinker)
    assert ask("08", "Plan a picnic. Update: it will rain.")["status"] == "answered"
    assert ["rain" in json.dumps(request) for request in model.requests] == [False, False, True]


def test_each_search_draws_the_true_tree():
    names = find_lesson("09a").load()

    def outline(deep):
        tree = names["search"](("g",), lambda t: [(*t, t[-1] + n) for n in "12"], deep, budget=3)
        return names["outline"](tree, ("g",)).split("\n")

    top = ["g [split 1]", "  g1 [split 2]"]
    assert outline(False) == [*top, "    g11", "    g12", "  g2 [split 3]", "    g21", "    g22"]
    assert outline(True) == [
        *top,
        "    g11 [split 3]",
        "      g111",
        "      g112",
        "    g12",
        "  g2",
    ]
