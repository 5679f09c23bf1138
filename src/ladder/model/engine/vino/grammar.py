"""What a reply may say: JSON that fits a schema, or calls of the tools on offer."""

import json
import re
from itertools import product
from typing import Any

from llguidance import LLMatcher, LLTokenizer

from ladder.model.api.chat import Request

CALL_OPENS, CALL_CLOSES = "<tool_call>", "</tool_call>"
OPTIONS = {
    "lenient": True,
    "coerce_one_of": True,
    "whitespace_pattern": r"[ \t]|\n{1,2}[ \t]{0,20}",
}
HOLD_ONE = ("items", "additionalProperties")  # Keywords whose value is a schema,
HOLD_LISTS = ("allOf", "anyOf", "oneOf", "prefixItems")  # a list of them,
HOLD_NAMED = ("properties", "$defs", "definitions")  # or an object of them.
HARD = ("pattern", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")  # For llguidance.
MOST_REFERENCES = 200  # It follows them by recursion, and a full stack would end the server.


def matcher_for(request: Request, words: LLTokenizer) -> LLMatcher | None:
    """With tools, the grammar begins after the first call's opening mark."""
    if not request.callable and request.schema_ is None:
        return None
    grammar = _calls(request, words) if request.callable else f"start: {_json(request.schema_)}"
    matcher = LLMatcher(words, grammar, log_level=0)
    if matcher.is_error():
        raise ValueError(f"Invalid schema: {matcher.get_error()}")
    return matcher


def calls_in(text: str) -> list[tuple[str, str]]:
    """The name and arguments of each whole call in what the grammar let through."""
    calls = []
    while text := text.partition(CALL_OPENS)[2].lstrip():
        try:
            call, end = json.JSONDecoder().raw_decode(text)
        except ValueError:  # The reply was cut off.
            break
        calls.append((call["name"], text[: end - 1].partition(', "arguments": ')[2].strip()))
        text = text[end:]
    return calls


def _calls(request: Request, words: LLTokenizer) -> str:
    def mark(text: str) -> str:
        first, *others = words.tokenize_str(text)
        return json.dumps(text) if others else f"<[{first}]>"

    calls = []
    for tool in request.callable:
        try:
            arguments = _json({"type": "object"} | tool.parameters)
        except ValueError:  # Whoever runs the call checks its arguments anyway.
            arguments = _json({"type": "object"})
        opening = f'{{"name": {json.dumps(tool.name)}, "arguments": '
        calls.append(f'{json.dumps(opening)} {arguments} "}}"')
    more = f"(GAP? {mark(CALL_OPENS)} call)*" if request.parallel_tool_calls else ""
    return (
        f"start: call {more} GAP?\n"
        f"call: GAP? ({' | '.join(calls)}) GAP? {mark(CALL_CLOSES)}\n"
        r"GAP: /[ \n]{1,2}/"
    )


def _json(schema: Any) -> str:
    """The strictest form of the schema that llguidance can follow."""
    if len(set(re.findall(r'"\$ref": "[^"]*"', json.dumps(schema)))) > MOST_REFERENCES:
        raise ValueError(f"Invalid schema: it refers to over {MOST_REFERENCES} definitions.")
    for without, closed in product([(), HARD], [True, False]):
        rule = "%json " + json.dumps(_form(schema, without, closed) | {"x-guidance": OPTIONS})
        if not (fault := LLMatcher.validate_grammar(f"start: {rule}")):
            return rule
    raise ValueError("Invalid schema: " + fault.partition("\n")[0])


def _form(schema: Any, without: tuple[str, ...], closed: bool) -> Any:
    """If `closed`, an object that lists its properties gets no others, as in llama.cpp."""
    if isinstance(schema, list):
        return [_form(part, without, closed) for part in schema]
    if not isinstance(schema, dict):
        return schema
    form = {"additionalProperties": False} if closed and "properties" in schema else {}
    for key, value in schema.items():
        if key in HOLD_NAMED and isinstance(value, dict):
            value = {name: _form(part, without, closed) for name, part in value.items()}
        elif key in (*HOLD_ONE, *HOLD_LISTS):
            value = _form(value, without, closed)
        if key not in without:
            form[key] = value
    return form
