"""Mend small faults in servers' schemas, so that one odd tool cannot spoil a run."""

from typing import Any

from jsonschema import Draft202012Validator

from ladder.finished.calls.tool import Schema

TYPES = {name: name for name in ("string", "integer", "number", "boolean", "array", "object")} | {
    "null": "null",
    "str": "string",
    "int": "integer",
    "float": "number",
    "double": "number",
    "bool": "boolean",
    "list": "array",
    "dict": "object",
}
ONE = ("items", "additionalProperties", "not", "if", "then", "else", "contains", "propertyNames")
LISTS = ("anyOf", "oneOf", "allOf", "prefixItems")
TABLES = ("properties", "patternProperties", "$defs", "definitions")
METASCHEMA = Draft202012Validator(Draft202012Validator.META_SCHEMA)


def mended(schema: Any) -> Any:
    """A valid schema comes back equal. A rule that cannot be understood is left to the server."""
    if not isinstance(schema, dict):
        return schema if isinstance(schema, bool) else {}
    fixed = _in_todays_words(schema)
    for key, value in list(fixed.items()):
        if key in ONE:
            fixed[key] = mended(value)
        elif key in LISTS and isinstance(value, list) and value:
            fixed[key] = list(map(mended, value))
        elif key in TABLES and isinstance(value, dict):
            fixed[key] = {name: mended(part) for name, part in value.items()}
        elif not METASCHEMA.is_valid({key: value}):
            del fixed[key]
    return fixed


def _in_todays_words(schema: Schema) -> Schema:
    fixed = dict(schema)
    if isinstance(kind := fixed.get("type"), str):
        fixed["type"] = TYPES.get(kind.lower())
    elif isinstance(kind, list):
        fixed["type"] = [TYPES.get(str(name).lower()) for name in kind]
    if fixed.get("nullable") is True and isinstance(fixed.get("type"), str):
        fixed["type"] = list(dict.fromkeys([fixed["type"], "null"]))
    if isinstance(fixed.get("items"), list):
        fixed["prefixItems"], fixed["items"] = fixed["items"], fixed.pop("additionalItems", {})
    for strict, plain in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if fixed.get(strict) is True:
            fixed[strict] = fixed.pop(plain, None)
    if isinstance(fields := fixed.get("properties"), dict):
        marked = [n for n, f in fields.items() if isinstance(f, dict) and f.get("required") is True]
        if marked and not isinstance(fixed.get("required"), list):
            fixed["required"] = marked
    return fixed
