"""A provider refuses one tool's schema. The wordings follow those in users' bug reports."""

import json

import pytest
from agent_support import calls, run_agent, served, tool
from support import error, refusals

from ladder.errors import LadderError
from ladder.finished.calls.tool import object_schema
from ladder.model.adapting import Adapter
from ladder.model.failures import Failure

LETTERS = r"^(?=\D)[\w ]*$"  # Not every provider can look ahead.
LABEL = {"type": "string", "pattern": LETTERS, "maxLength": 40}
OTHER = tool("count", schema=object_schema(bay={"type": "string", "pattern": "^[A-Z]$"}))
GEMINI = "tools[0].function_declarations[1].parameters"
OPENAI = "Invalid schema for function 'rename': "


def schemas(request):
    return {t["function"]["name"]: t["function"]["parameters"] for t in request.get("tools", [])}


def refusing(model, mark, refusal, *replies):
    """Refuse each request in which the schema of `rename` holds this text."""
    replies = list(replies)

    def respond(request):
        return refusal if mark in json.dumps(schemas(request).get("rename", "")) else replies.pop(0)

    model.says(respond)


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, f"{OPENAI}{LETTERS!r} is not a 'regex'.", param="tools[1].function.parameters"),
        error(400, f"{OPENAI}{LETTERS!r} is not a 'regex'."),
        error(400, "tools.1.custom.input_schema: Invalid regex in pattern field"),
        (400, [error(400, f"* GenerateContentRequest.{GEMINI}.properties[label].pattern: bad")[1]]),
    ],
)
def test_a_refused_pattern_is_not_sent_but_still_checked(model, refusal):
    tries = [calls("rename", label=label) for label in ("4", "Käse 4")]
    refusing(model, "(?=", refusal, *tries, "Done.")
    report = run_agent(served(OTHER, tool("rename", schema=object_schema(label=LABEL))))
    assert [made["arguments"] for made in report["calls"]] == [{"label": "Käse 4"}]
    assert "does not match" in refusals(report) and len(model.requests) == 4
    assert "rename is sent without `pattern`" in report["notices"]
    assert schemas(model.requests[-1]) == {
        "count": OTHER["inputSchema"],
        "rename": object_schema(label={"type": "string", "maxLength": 40}),
    }


@pytest.mark.parametrize(
    ("field", "mark", "message", "sent", "bad"),
    [
        (
            {"type": "string", "format": "uri"},
            "uri",
            f"{GEMINI}.properties[x].format: only 'enum' and 'date-time' are supported for STRING",
            {"type": "string"},
            "no uri",
        ),
        (
            {"type": "number", "exclusiveMinimum": 0, "maximum": 9},
            "exclusiveMinimum",
            f"Unknown name \"exclusiveMinimum\" at '{GEMINI}.properties[0].value'",
            {"type": "number", "maximum": 9},
            0,
        ),
        (
            {"enum": [2, 4]},
            "enum",
            f"Invalid value at '{GEMINI}.properties[0].value.enum[0]' (TYPE_STRING), 2",
            {"type": "integer"},
            3,
        ),
        (
            {"type": "array", "maxItems": 1},
            "maxItems",
            f"{OPENAI}In context=('properties', 'temperature'), array schema missing items.",
            {"type": "array", "items": {"type": "string"}},
            ["a", "b"],
        ),
        (
            {"anyOf": [{"type": "null"}, {"$ref": "#/$defs/unit"}]},
            "$ref",
            f"Unknown name \"$ref\" at '{GEMINI}.properties[0].value': Cannot find field.",
            {"type": "string", "enum": ["C", "F"]},
            "K",
        ),
        (
            object_schema(pattern={"type": "string", "pattern": "a"}),
            '"a"',
            "JSON schema conversion failed: Pattern must start with '^' and end with '$'",
            {
                "type": "object",
                "properties": {"pattern": {"type": "string"}},
                "required": ["pattern"],
            },
            {"pattern": "b"},
        ),
    ],
)
def test_other_refusals(model, field, mark, message, sent, bad):
    schema = object_schema(temperature=field) | {"$defs": {"unit": {"enum": ["C", "F"]}}}
    refusing(model, mark, error(400, message), calls("rename", temperature=bad), "Done.")
    report = run_agent(served(OTHER, tool("rename", schema=schema)))
    assert schemas(model.requests[1])["rename"]["properties"]["temperature"] == sent
    assert "temperature" in model.requests[1] and not report["calls"] and refusals(report)


def test_a_union_at_the_top_becomes_one_object(model):
    forms = [object_schema(by={"const": name}, **{name: {"type": "string"}}) for name in "ab"]
    message = "tools.1.custom.input_schema: input_schema does not support oneOf at the top level"
    refusing(model, "oneOf", error(400, message), calls("rename", by="b", b="x"), "Done.")
    assert run_agent(served(OTHER, tool("rename", schema={"oneOf": forms})))["calls"]
    fields = {name: {"type": "string"} for name in ("by", "a", "b")}
    assert schemas(model.requests[1])["rename"] == {"type": "object", "properties": fields}


@pytest.mark.parametrize("others", [[], [OTHER]])
def test_a_tool_that_is_refused_in_every_form_is_named_and_left_out(model, others):
    message = f"tools.{len(others)}.custom.input_schema.properties: Property keys should match"
    refusing(model, "a/b", error(400, message), "Done.")
    report = run_agent(served(*others, tool("rename", schema=object_schema(**{"a/b": LABEL}))))
    assert report["answer"] == "Done." and "rename is left out" in report["notices"]
    assert len(model.requests) == 3 and model.requests[-1].get("tools") != []
    assert len(schemas(model.requests[-1])) == len(others)


@pytest.mark.parametrize(("message", "requests"), [("Bad schema.", 2), ("No 'count' today.", 1)])
def test_a_refusal_that_blames_no_tool_leaves_none_out(model, message, requests):
    model.says(error(400, message))
    with pytest.raises(LadderError, match=message):
        run_agent(served(OTHER))
    assert [list(schemas(request)) for request in model.requests] == [["count"]] * requests


def test_a_tool_that_must_be_called_is_never_left_out():
    tools = [{"type": "function", "function": {"name": "tree", "parameters": {}}}]
    tools[0]["function"]["parameters"] = object_schema(left={"$ref": "#"}, right={"$ref": "#"})
    request, adapter = {"model": "m", "tools": tools, "tool_choice": "required"}, Adapter()
    failure = Failure(400, "Recursion is not supported.", parameter="tools[0]")
    assert adapter.learn(failure, request) and "$ref" not in str(adapter.apply(request))
    assert adapter.learn(failure, adapter.apply(request)) is None
