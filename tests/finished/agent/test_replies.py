"""The readers, on scripted replies."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT

from ladder.errors import BadReply
from ladder.finished.calls.tool import Call, Tool, object_schema
from ladder.finished.replies.json_calls import read_call
from ladder.finished.replies.lines import read_lines
from ladder.finished.replies.react import read_react
from ladder.finished.replies.reading import Answer, Decline

SUPPLIER = Tool("read_supplier_status", "", object_schema(supplier_id={"type": "string"}))
NUMBER = {"type": "number"}
TOOLS = [
    Tool("add", "", object_schema(a=NUMBER, b=NUMBER)),
    Tool("multiply", "", object_schema(a=NUMBER, b=NUMBER)),
    Tool("add_list", "", object_schema(numbers={"type": "array", "items": NUMBER})),
    SUPPLIER,
]
READERS = {"json": read_call, "react": read_react, "lines": read_lines}
CASES = [json.loads(line) for line in (ROOT / "tests/data/replies.jsonl").read_bytes().splitlines()]
CAUSES = {  # The data's name for a cause, and our words for it.
    "truncated output": "truncated",
    "more than one call": "more than one call",
    "argument b given twice": "'b' is given twice",
    "missing argument b": "Missing arguments: b",
    "unknown arguments x and y": "Unknown arguments: x, y",
    "schema given instead of values": "schema instead of a value",
    "a is not a number": "a must be of type number",
    "empty reply": "empty",
    "no action and no final answer": "no action and no final answer",
    "ambiguous number 1,250": "1,250 is ambiguous",
    "two different final answers": "two different final answers",
    "surplus arguments": "Surplus arguments",
}
ADD = Call("add", {"a": 1, "b": 2})


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_labelled_replies(case):
    ((kind, expected),) = case["expect"].items()
    if kind == "reject":
        with pytest.raises(BadReply, match=CAUSES[expected]):
            READERS[case["format"]](case["reply"], TOOLS)
        return
    reading = READERS[case["format"]](case["reply"], TOOLS)
    if kind == "decline":
        assert reading == Decline("I cannot tell which supplier is meant")
    else:
        assert reading == (Call(**expected) if kind == "call" else Answer(expected))


@pytest.mark.parametrize(
    ("kind", "reply"),
    [
        ("json", 'Sets look like {1, 2} or {x}; it\'s {note: ok}. {"tool":"add","a":1,"b":2}'),
        ("json", '{"call": {"tool": "add", "arguments": {"a": 1, "b": 2}}}'),
        ("json", '{"tool": "functions.add", "arguments": "{\\"a\\": 1, \\"b\\": 2}"}'),
        ("json", '{"type":"function","function":{"name":"add","arguments":{"a":1,"b":2}}}'),
        ("json", "{'tool': 'add', 'args': {a: 1, b: 2}}"),
        ("json", '{"tool":"add","a":1,"b":2} Again: {"tool":"add","a":1,"b":2}'),
        ("react", "Action: **add**\nAction Input: {'a': 1, 'b': 2}\nObservation: 9\nAction: power"),
        ("react", "Thought: sum\nAction: add(1, 2)"),
        ("react", "Action: `add(1, b=2) = 9`"),
        ("lines", "FUNCTION_CALL: add|1|2\nRESULT: 9\nFUNCTION_CALL: add|9|9\nFINAL_ANSWER: [18]"),
        ("lines", "1. FUNCTION_CALL: `add|1|2`\nFALLBACK: None"),
    ],
)
def test_one_plain_meaning_is_taken(kind, reply):
    assert READERS[kind](reply, TOOLS) == ADD


@pytest.mark.parametrize(
    ("kind", "reply", "cause"),
    [
        ("json", '<think>{"tool":"add","a":1,"b":2}', "truncated"),
        ("json", '[{"tool":"add","a":1,"b":2}, ', "truncated"),
        ("json", '{"tool":"add","a":1,"b":2} {"tool":"add","a":', "truncated"),
        ("json", '{"tool":"add","arguments":{"a":1,"b":2},"c":3}', "Surplus"),
        ("json", '{"tool":"ad","arguments":{"a":1,"b":2}}', "Tools: add, multiply"),
        ("json", '{"tool":"<|channel|>","arguments":{}}', "no tool named"),
        ("json", '{"tool":"add","arguments":{"a":1 "b":2}}', "syntax error"),
        ("json", '{"tool":"add","arguments":{"a":NaN,"b":1e999}}', "finite"),
        ("json", '{"tool":"add","arguments":[1,2]}', "must be a JSON object"),
        ("json", '{"tool":"add","a":"\\ud800","b":1}', "half of a Unicode"),
        ("json", "The sum is 3.", "no JSON"),
        ("react", "Action: add(1, 2)\nAction Input: {'a': 5, 'b': 2}", "disagree"),
        ("lines", "FUNCTION_CALL: add|101|103|107|109", "takes 2 .* got 4"),
        ("lines", "FUNCTION_CALL: add|1|a=2", "twice"),
        ("lines", "FUNCTION_CALL: add_list|[1, 2", "truncated"),
        ("lines", "FUNCTION_CALL: read_supplier_status|one\ntwo", "several lines"),
        ("lines", 'FUNCTION_CALL: read_supplier_status|"one', "truncated"),
        ("lines", "FINAL_ANSWER: [42", "truncated"),
        ("react", "Action: add(1, 2, 3)", "Surplus"),
        ("react", "Action: add(1, a=2)", "repeated"),
        ("react", "Action: add(1, b=2, b=3)", "repeated"),
        ("react", "Action: add(1)", "Missing"),
        ("react", "Action: add('many', 2)", "must be of type number"),
        ("react", "Action: add(1e999, 2)", "only the tool's name"),
        ("react", "Action: add(1, 2) * 3", "only the tool's name"),
        ("react", "Action: add(multiply(1, 2), 3)", "only the tool's name"),
        ("react", "Action: add(len('ab'), 3)", "only the tool's name"),
        ("react", "Action: open('x')", "no tool named"),
    ],
)
def test_refusals_name_their_cause(kind, reply, cause):
    with pytest.raises(BadReply, match=cause):
        READERS[kind](reply, TOOLS)


@pytest.mark.parametrize("text", ["007", "a|b", "</think>", "{'x': 1,}", "1e5", "report*"])
def test_text_arguments_stay_as_written(text):
    expected = Call(SUPPLIER.name, {"supplier_id": text})
    assert read_call(json.dumps({"tool": SUPPLIER.name, "supplier_id": text}), TOOLS) == expected
    if "think" not in text:
        assert read_lines(f'FUNCTION_CALL: {SUPPLIER.name}|"{text}"', TOOLS) == expected


def test_a_call_in_brackets_may_use_jsons_words():
    tools = [Tool("set-flags", "", object_schema(flags={"type": "object"}))]
    reading = read_react('Action: set-flags({"on": [true, None], "n": -1})', tools)
    assert reading == Call("set-flags", {"flags": {"on": [True, None], "n": -1}})


PIECES = [
    *"{}[]():,|'\"\\\n =*`.-!^19",
    *("add", "add_list", '"tool"', '"arguments"', '"a"', '"call"', "null", "1e999", "\ud800"),
    *("Thought: ", "Action: ", "Action Input: ", "Observation: ", "Final Answer: "),
    *("FUNCTION_CALL: ", "FINAL_ANSWER: ", "FALLBACK: ", "<think>", "</think>"),
]


@pytest.mark.parametrize("kind", READERS)
@given(text=st.text() | st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_text_gives_a_reading_or_a_named_refusal(kind, text):
    try:
        assert isinstance(READERS[kind](text, TOOLS), Call | Answer | Decline)
    except BadReply as refusal:
        assert len(str(refusal).split()) > 2


@given(numbers=st.lists(st.integers(), max_size=5), cut=st.integers(min_value=0))
def test_a_call_is_read_whole_and_never_when_cut_off(numbers, cut):
    text = json.dumps({"tool": "add_list", "arguments": {"numbers": numbers}})
    assert read_call(text, TOOLS).arguments == {"numbers": numbers}
    with pytest.raises(BadReply):
        read_call(text[: cut % len(text)], TOOLS)


@pytest.mark.parametrize("kind", READERS)
@pytest.mark.parametrize("piece", ["{", '{"a":', "[ ", '"', " ", "\n", "*", "9", "<think>"])
def test_very_long_nonsense_is_refused(kind, piece):
    """A quadratic reader would take hours here. benchmarks/readers.py measures the growth."""
    with pytest.raises(BadReply):
        READERS[kind](piece * 300_000, TOOLS)
