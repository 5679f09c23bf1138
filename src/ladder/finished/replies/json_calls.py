"""Read one JSON object, or one `{"tool": ..., "arguments": {...}}` call, from a reply."""

from collections.abc import Sequence
from typing import Any

from ladder.errors import BadReply
from ladder.finished.calls.arguments import check_arguments, check_call
from ladder.finished.calls.json_text import find_objects, parse_value
from ladder.finished.calls.tool import DECLINE, Call, Schema, Tool
from ladder.finished.replies.labels import is_nothing
from ladder.finished.replies.reading import without_reasoning
from ladder.text import shorten

# Other names that models give to the parts of a call. Arguments' own names are never guessed.
WRAPPERS = ("call", "tool_call", "function_call", "function", "tool_calls")
NAME_KEYS = ("tool", "tool_name", "name", "function", "action")
ARGUMENT_KEYS = ("arguments", "parameters", "args", "params", "input", "action_input", "tool_input")
REMARKS = ("type", "id", "thought", "reasoning")
SEVERAL = "The reply holds more than one call. Send one call only."


def find_json(text: str) -> list[dict[str, Any]]:
    if objects := list(find_objects(without_reasoning(text))):
        return objects
    raise BadReply("The reply holds no JSON object. Reply with one JSON object only.")


def read_object(text: str, schema: Schema) -> dict[str, Any]:
    """The reply's one object, converted and validated by `schema`."""
    first, *others = find_json(text)
    if any(other != first for other in others):
        raise BadReply(SEVERAL)
    return check_arguments(first, schema)


def read_call(text: str, tools: Sequence[Tool]) -> Call:
    """The reply's one call, with its name and arguments checked against `tools`."""
    objects = [_unwrap(found) for found in find_json(text)]
    calls = [_as_call(found, tools) for found in objects if found.keys() & set(NAME_KEYS)]
    if not calls:
        raise BadReply('The JSON names no tool. Use {"tool": "NAME", "arguments": {...}}.')
    if any(call != calls[0] for call in calls):
        raise BadReply(SEVERAL)
    return check_call(calls[0], tools)


def read_arguments(given: Any) -> dict[str, Any]:
    """Arguments as an object, whether they came as one or as a string of JSON."""
    for _ in range(2):  # Some servers encode them twice.
        if isinstance(given, str):
            given = parse_value(given) if given.strip() else None
    if given is not None and not isinstance(given, dict):
        raise BadReply("The arguments must be a JSON object of names and values.")
    return given or {}


def _unwrap(found: dict[str, Any]) -> dict[str, Any]:
    keys = [key for key in found if key not in REMARKS]
    if len(keys) != 1 or keys[0] not in WRAPPERS:
        return found
    inner = found[keys[0]]
    if isinstance(inner, list) and inner:
        if len(inner) > 1:
            raise BadReply(SEVERAL)
        inner = inner[0]
    return _unwrap(inner) if isinstance(inner, dict) else found


def _as_call(found: dict[str, Any], tools: Sequence[Tool]) -> Call:
    rest = dict(found)
    name = rest.pop(next(key for key in NAME_KEYS if key in rest))
    if is_nothing(str(name)) and DECLINE in tools:
        return Call(DECLINE.name, {})
    if not isinstance(name, str):
        raise BadReply("The tool's name must be a string.")
    key = next((key for key in ARGUMENT_KEYS if key in rest), None)
    own = (tool.schema.get("properties", {}) for tool in tools if tool.name == name)
    if key is None or (key != "arguments" and key in next(own, {})):
        return Call(name, rest)  # The arguments stand beside the name.
    arguments = read_arguments(rest.pop(key))
    if stray := [other for other in rest if other not in REMARKS]:
        raise BadReply(f"Surplus keys beside the arguments: {shorten(', '.join(stray))}.")
    return Call(name, arguments)
