"""What a reply may say: JSON that fits a schema, or calls of the tools on offer."""

import json
from typing import Any

from llguidance import LLMatcher, LLTokenizer

from ladder.model.engine.api.chat import Request

CALL_OPENS, CALL_CLOSES = "<tool_call>", "</tool_call>"
OPTIONS = {
    "lenient": True,
    "coerce_one_of": True,
    "whitespace_pattern": r"[ \t]|\n{1,2}[ \t]{0,20}",
}
HOLD_ONE = ("items", "additionalProperties")  # Keywords whose value is a schema,
HOLD_LISTS = ("anyOf", "oneOf", "prefixItems")  # a list of them,
HOLD_NAMED = ("properties", "$defs", "definitions")  # or an object of them.


def matcher_for(request: Request, words: LLTokenizer) -> LLMatcher | None:
    """With tools, the grammar begins after the first call's opening mark."""
    if not request.callable and request.schema_ is None:
        return None
    grammar = _calls(request, words) if request.callable else f"start: {_json(request.schema_)}"
    matcher = LLMatcher(words, grammar, log_level=0)
    if matcher.is_error():
        raise ValueError(f"Invalid schema for response_format: {matcher.get_error()}")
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
        arguments = _json({"type": "object"} | tool.parameters)
        if LLMatcher.validate_grammar(f"start: {arguments}"):  # The caller checks them anyway.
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
    return "%json " + json.dumps(_closed(schema) | {"x-guidance": OPTIONS})


def _closed(schema: Any) -> Any:
    """As in llama.cpp, an object that lists its properties gets no others, unless it says so."""
    match schema:
        case list():
            return list(map(_closed, schema))
        case dict():
            shut = {"additionalProperties": False} if "properties" in schema else {}
            inner = {key: _closed(schema[key]) for key in (*HOLD_ONE, *HOLD_LISTS) if key in schema}
            for key in filter(lambda key: isinstance(schema.get(key), dict), HOLD_NAMED):
                inner[key] = {name: _closed(part) for name, part in schema[key].items()}
            return shut | schema | inner
    return schema
