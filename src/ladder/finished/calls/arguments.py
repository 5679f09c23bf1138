"""Convert a model's arguments by the tool's schema, then validate them. None is dropped."""

import math
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import chain, repeat
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from referencing import Registry

from ladder.errors import BadReply
from ladder.finished.calls.json_text import parse_value
from ladder.finished.calls.schemas import alternatives, type_name
from ladder.finished.calls.tool import Call, Schema, Tool
from ladder.finished.calls.validator import NOT_UNDERSTOOD, Validator, matches
from ladder.text import as_text, shorten

PREFIXES = ("functions.", "function.", "tools.", "tool.", "default_api.", "default_api:")
INTEGER = re.compile(r"[-+]?[0-9]{1,4000}")
DECIMAL = re.compile(r"[-+]?(?:[0-9]++\.[0-9]*+|\.[0-9]++|[0-9]++(?=[eE]))(?:[eE][-+]?[0-9]++)?")


def find_tool(name: str, tools: Sequence[Tool]) -> Tool:
    """The tool with exactly this name, once decoration and a known prefix are removed."""
    by_name = {tool.name: tool for tool in tools}
    bare = name.strip(" \t*`\"'[]")
    for candidate in (name, *(bare.removeprefix(prefix) for prefix in PREFIXES)):
        if candidate in by_name:
            return by_name[candidate]
    raise BadReply(f"There is no tool named {shorten(name)!r}. Tools: {', '.join(by_name)}.")


def check_call(call: Call, tools: Sequence[Tool]) -> Call:
    tool = find_tool(call.tool, tools)
    return Call(tool.name, check_arguments(call.arguments, tool.schema))


def check_arguments(arguments: dict[str, Any], schema: Schema) -> dict[str, Any]:
    """The arguments as the schema wants them, or BadReply with the cause."""
    converted = _convert(arguments, {"type": "object"} | schema, schema, "")
    # An empty registry: a `$ref` to a URL must not make us fetch it.
    rules = {key: value for key, value in schema.items() if key != "$schema"}
    validator = Validator(rules, registry=Registry())
    try:
        error = best_match(validator.iter_errors(converted))
    except NOT_UNDERSTOOD:
        error = None  # A rule that cannot be understood is left to the server.
    except RecursionError as broken:
        raise BadReply("This tool's schema is broken, so it cannot be called.") from broken
    if error:
        where = ".".join(map(str, error.absolute_path)) or "the arguments"
        raise BadReply(f"Invalid value for {where}: {shorten(error.message, 200)}")
    return dict(converted)


def check_known_arguments(
    arguments: dict[str, Any], schema: Schema, pending: Collection[str]
) -> dict[str, Any]:
    """Check a planned call. `pending` arguments have no value yet: only their names count."""
    properties = schema.get("properties", {})
    relaxed: Schema = {name: {} if name in pending else value for name, value in properties.items()}
    known = {name: "pending" if name in pending else value for name, value in arguments.items()}
    checked = check_arguments(known, schema | {"properties": relaxed})
    return {name: value for name, value in checked.items() if name not in pending}


def read_number(text: str) -> int | float | None:
    text = text.strip()
    if INTEGER.fullmatch(text):
        return int(text)
    if DECIMAL.fullmatch(text) and math.isfinite(float(text)):
        return float(text)
    return None


def _convert(value: Any, schema: Any, root: Schema, path: str) -> Any:
    """Prefer a form that the value already has: "007" stays text if text is allowed."""
    forms = sorted(alternatives(schema, root), key=lambda form: not _is_like(value, form))
    if isinstance(value, str) and value not in (choices := forms[0].get("enum", [value])):
        value = next((choice for choice in choices if as_text(choice) == value), value)
    refusals = []
    for form in forms:
        try:
            candidate = value if _has_type(value, form) else _recast(value, form.get("type"))
            if _has_type(candidate, form):
                return _convert_parts(candidate, form, root, path)
        except BadReply as refusal:
            refusals.append(refusal)
    if refusals:
        raise refusals[0]
    if isinstance(value, dict) and "type" in value:
        raise BadReply(f"{path} holds a schema instead of a value. Send the value itself.")
    raise BadReply(f"{path} must be of type {type_name(schema, root)}, not {shorten(repr(value))}.")


def _is_like(value: Any, form: Schema) -> bool:
    """Of that type and pattern, and in a union of objects, with its tag: `"kind": "name"`."""
    if isinstance(value, str) and matches(form.get("pattern", ""), value) is False:
        return False
    fields = form.get("properties", {}) if isinstance(value, dict) else {}
    tags = {
        name: field for name, field in fields.items() if isinstance(field, dict) and name in value
    }
    return _has_type(value, form) and all(
        value[name] in field.get("enum", [field.get("const", value[name])])
        for name, field in tags.items()
    )


def _has_type(value: Any, form: Schema) -> bool:
    if "type" not in form:
        return value is not None or None in form.get("enum", [form.get("const")])
    if form["type"] == "integer" and isinstance(value, float):
        return False
    return bool(Draft202012Validator.TYPE_CHECKER.is_type(value, form["type"]))


def _recast(value: Any, kind: str | None) -> Any:
    """The value as another type, where it has exactly one meaning as that type."""
    if isinstance(value, str) and kind in ("number", "integer"):
        if re.fullmatch(r"[-+]?[0-9]++(?>(?:,[0-9]++)+)(?:\.[0-9]++)?", value.strip()):
            raise BadReply(f"The number {shorten(value)} is ambiguous. Write it without commas.")
        value = read_number(value)
    if isinstance(value, str) and kind == "boolean":
        return {"true": True, "false": False}.get(value.strip().lower())
    if isinstance(value, str) and kind in ("array", "object"):
        return parse_value(value) if value.lstrip()[:1] in ("[", "{") else value
    if isinstance(value, float) and kind == "integer" and value.is_integer():
        return int(value) if abs(value) <= 2**53 else value  # Larger floats have lost digits.
    if (type(value) is int or isinstance(value, float)) and kind == "string":
        return as_text(value)
    return value


def _convert_parts(value: Any, form: Schema, root: Schema, path: str) -> Any:
    if isinstance(value, list):
        kinds = chain(form.get("prefixItems", []), repeat(form.get("items")))
        return [_convert(item, next(kinds), root, f"{path}[{n}]") for n, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    known, required = form.get("properties", {}), form.get("required", [])
    # An object that names no property is free-form, unless it says otherwise.
    closed = (
        form.get("additionalProperties", not known) is False and "patternProperties" not in form
    )
    problems = []
    if closed and (surplus := [key for key in value if key not in [*known, *required]]):
        problems.append(f"Unknown arguments: {shorten(', '.join(surplus))}.")
    if missing := [key for key in required if key not in value]:
        problems.append(f"Missing arguments: {', '.join(missing)}.")
    if problems:
        expected = f"{path or 'The call'} takes: {', '.join(known) or 'nothing'}."
        raise BadReply(" ".join([*problems, expected]))
    converted = {}
    for key, item in value.items():
        schema = known.get(key, form.get("additionalProperties"))
        where = f"{path}.{key}" if path else key
        if item is None and key in known and key not in required:
            with suppress(BadReply):  # Strict mode's way to leave an argument out is null.
                converted[key] = _convert(item, schema, root, where)
        else:
            converted[key] = _convert(item, schema, root, where)
    return converted
