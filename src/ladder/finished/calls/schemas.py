"""Read the JSON Schemas that servers publish, and rewrite them for prompts and strict mode."""

import json
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from ladder.finished.calls.odd_schemas import mended
from ladder.finished.calls.tool import Schema, Tool, object_schema

if TYPE_CHECKING:
    from openai.types.chat import ChatCompletionFunctionToolParam
    from openai.types.shared_params import ResponseFormatJSONSchema

DEEPEST = 4  # Levels of a tool's own nesting that are spelled out. OpenAI allows ten in all.
SCALARS = ("string", "number", "integer", "boolean", "null")
SIMPLE_PATTERN = re.compile(r"\^[\w\[\]+*-]+\$")  # Servers differ on any richer syntax.


def alternatives(schema: Any, root: Schema, hops: int = 0) -> list[Schema]:
    """The plain forms that a schema allows: no `$ref`, `allOf`, union or list of types."""
    if not isinstance(schema, dict) or hops > 8:
        return [{}]
    for keyword in ("$ref", "allOf", "anyOf", "oneOf"):
        if keyword in schema:
            rest = {key: value for key, value in schema.items() if key != keyword}
            if keyword == "$ref":
                options = [_merge(_follow(schema["$ref"], root), rest)]
            elif keyword == "allOf":
                parts = (alternatives(part, root, hops + 1)[0] for part in schema["allOf"])
                options = [_merge(*parts, rest)]
            else:
                options = [_merge(rest, option) for option in schema[keyword]]
            return [form for option in options for form in alternatives(option, root, hops + 1)]
    if isinstance(schema.get("type"), list):
        return [schema | {"type": name} for name in schema["type"]]
    return [{"type": "object"} | schema if "properties" in schema else schema]


def _follow(reference: str, root: Schema) -> Any:
    """Only references within the schema are followed. Nothing is ever fetched."""
    target: Any = root if reference.startswith("#") else {}
    for part in unquote(reference).split("/")[1:]:
        if isinstance(target, list):
            target = {str(index): item for index, item in enumerate(target)}
        name = part.replace("~1", "/").replace("~0", "~")
        target = target.get(name, {}) if isinstance(target, dict) else {}
    return target if reference.startswith(("#/$defs/", "#/definitions/")) else mended(target)


def _merge(*schemas: Any) -> Schema:
    merged: Schema = {}
    for schema in (item for item in schemas if isinstance(item, dict)):
        properties = merged.get("properties", {}) | schema.get("properties", {})
        required = merged.get("required", []) + schema.get("required", [])
        merged |= schema | ({"properties": properties, "required": required} if properties else {})
    return merged


def parameters(tool: Tool) -> dict[str, Schema]:
    forms = alternatives(tool.schema, tool.schema)
    return dict(_merge(*forms).get("properties", {}))


def strict_arguments(tool: Tool) -> Schema:
    """A tool's arguments under OpenAI's strict rules. `check_arguments` undoes the changes.

    An optional property becomes "or null". What the rules cannot say (free-form objects,
    recursion) becomes a string of JSON.
    """
    required = alternatives(tool.schema, tool.schema)[0].get("required", [])
    return _strict_object({"properties": parameters(tool), "required": required}, tool.schema, 0)


def _strict_object(schema: Schema, root: Schema, depth: int) -> Schema:
    properties = {}
    for name, value in schema["properties"].items():
        forms = alternatives(value, root)
        optional = [] if name in schema.get("required", []) else [{"type": "null"}]
        properties[name] = _strict_union([*forms, *optional], root, depth + 1)
    return object_schema(**properties)


def _strict_union(forms: list[Schema], root: Schema, depth: int) -> Schema:
    strict = [_strict_form(form, root, depth) for form in forms]
    unique = [form for index, form in enumerate(strict) if form not in strict[:index]]
    return unique[0] if len(unique) == 1 else {"anyOf": unique}


def _strict_form(form: Schema, root: Schema, depth: int) -> Schema:
    kind = form.get("type")
    choices = [form["const"]] if "const" in form else form.get("enum", [])
    about = {"description": form["description"]} if "description" in form else {}
    if 0 < len(choices) <= 100 and all(isinstance(choice, str) for choice in choices):
        return {"type": "string", "enum": choices} | about
    if kind == "string" and SIMPLE_PATTERN.fullmatch(form.get("pattern", "")):
        return {"type": kind, "pattern": form["pattern"]} | about
    if kind in SCALARS:
        return {"type": kind} | about
    if kind == "array" and depth < DEEPEST:
        items = _strict_union(alternatives(form.get("items"), root), root, depth + 1)
        return {"type": "array", "items": items} | about
    if form.get("properties") and not form.get("additionalProperties") and depth < DEEPEST:
        return _strict_object(form, root, depth) | about
    if kind is None:
        return {"type": ["string", "number", "boolean"]} | about
    return {"type": "string", "description": f"An {kind} written as JSON."}


def json_format(name: str, schema: Schema) -> "ResponseFormatJSONSchema":
    """The `response_format` that asks for a reply matching a strict schema."""
    return {"type": "json_schema", "json_schema": {"name": name, "strict": True, "schema": schema}}


def without_unset(arguments: dict[str, Any], tool: Tool) -> dict[str, Any]:
    """Under strict rules null means "not given", so it must not override a default."""
    fields = parameters(tool)
    return {
        name: value
        for name, value in arguments.items()
        if value is not None
        or alternatives(fields.get(name), tool.schema)[0].get("default") is None
    }


def call_schema(tool: Tool) -> Schema:
    name = {"type": "string", "enum": [tool.name]}
    return object_schema(tool=name, arguments=strict_arguments(tool))


def call_format(tools: Sequence[Tool]) -> "ResponseFormatJSONSchema":
    """Ask for one call to one of these tools. A union may not be the root, hence `call`."""
    return json_format("tool_call", object_schema(call={"anyOf": [call_schema(t) for t in tools]}))


def native_tool(tool: Tool) -> "ChatCompletionFunctionToolParam":
    """A tool for the API's own `tools` parameter, with its server's own schema."""
    return {
        "type": "function",
        "function": {
            "name": tool.name,
            "description": tool.description,
            "parameters": tool.schema | _what_apis_require(tool.schema),
        },
    }


def _what_apis_require(schema: Schema) -> Schema:
    return {"type": "object", "properties": schema.get("properties", {})}


def describe(tools: Sequence[Tool], as_functions: bool = True) -> str:
    """One line a tool, for a prompt: `- add(a: number, b: number): Add two numbers.`

    Models copy that function syntax, so a protocol with another one turns it off.
    """
    lines = []
    for tool in tools:
        fields = _fields(alternatives(tool.schema, tool.schema)[0], tool.schema, 0)
        about = " ".join(tool.description.split())
        plain = f"- {tool.name}: {about} Takes {fields or 'nothing'}"
        lines.append(f"- {tool.name}({fields}): {about}" if as_functions else plain)
    return "\n".join(lines)


def _fields(form: Schema, root: Schema, depth: int) -> str:
    fields = []
    for name, value in form.get("properties", {}).items():
        mark = "" if name in form.get("required", []) else "?"
        about = value.get("description") if isinstance(value, dict) else None
        note = f" ({' '.join(about.split())})" if about else ""
        fields.append(f"{name}{mark}: {type_name(value, root, depth + 1)}{note}")
    return ", ".join(fields)


def type_name(schema: Any, root: Schema, depth: int = 0) -> str:
    names = []
    for form in alternatives(schema, root):
        if "enum" in form:
            names += [json.dumps(choice, ensure_ascii=False) for choice in form["enum"]]
        elif "const" in form:
            names.append(json.dumps(form["const"], ensure_ascii=False))
        elif form.get("type") == "array" and depth < DEEPEST:
            names.append(f"list of {type_name(form.get('items'), root, depth + 1)}")
        elif form.get("properties") and depth < DEEPEST:
            names.append("{" + _fields(form, root, depth) + "}")
        else:
            names.append(form.get("type", "any"))
    if "number" in names:
        names = [name for name in names if name != "integer"]
    return " or ".join(dict.fromkeys(names))
