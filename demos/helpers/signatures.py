"""A tool's JSON Schema in the forms that guidance needs: to read, and to enforce."""

import json
from typing import Any

Json = dict[str, Any]
DEEPEST = 8  # A schema may refer to itself.


def describe(tool: Json) -> str:
    """`get_order(order_id: integer): An order's status.` It takes half the tokens of the JSON."""
    about = " ".join((tool.get("description") or "").split())
    return f"{tool['name']}({listed(simplified(tool.get('parameters')))}): {about}"


def in_brief(tool: Json, sentences: int = 1) -> str:
    """Its name, and the start of what is said about it."""
    about = " ".join((tool.get("description") or "").split()).split(". ")[:sentences]
    return f"{tool['name']}: {'. '.join(about)[: 150 * sentences]}"


def listed(schema: Json) -> str:
    parts = []
    for name, field in schema.get("properties", {}).items():
        optional = "" if name in schema["required"] else "?"
        about = f" ({' '.join(field['description'].split())})" if "description" in field else ""
        parts.append(f"{name}{optional}: {type_of(field)}{about}")
    return ", ".join(parts)


def type_of(schema: Json) -> str:
    if "enum" in schema:
        return " | ".join(json.dumps(value, ensure_ascii=False) for value in schema["enum"])
    if "anyOf" in schema:
        return " | ".join(map(type_of, schema["anyOf"]))
    if "items" in schema:
        return f"[{type_of(schema['items'])}]"
    return f"{{{listed(schema)}}}" if "properties" in schema else schema.get("type", "any")


def simplified(schema: Any, root: Any = None, depth: int = 0) -> Json:
    """Only names, types and choices, with each `$ref` written out: every engine can enforce those.

    Bounds and patterns are left to the tool. Enforced here, they would not refuse a wrong value,
    but bend it into another one.
    """
    if not isinstance(schema, dict) or depth > DEEPEST:
        return {}
    root = root or schema

    def inner(part: Any) -> Json:
        return simplified(part, root, depth + 1)

    about = {"description": str(schema["description"])} if schema.get("description") else {}
    match schema:
        case {"$ref": str(path)}:
            target = root
            for name in path.split("/")[1:]:
                target = target.get(name) if isinstance(target, dict) else None
            return inner(target) | about
        case {"const": only}:
            return {"enum": [only]} | about
        case {"enum": [_, *_] as choices}:
            return {"enum": choices} | about
        case {"type": [_, *_] as types}:
            return {"anyOf": [inner(schema | {"type": each}) for each in types]} | about
        case {"type": "string" | "number" | "integer" | "boolean" | "null" as plain}:
            return {"type": plain} | about
        case {"type": "array"}:
            return {"type": "array", "items": inner(schema.get("items"))} | about
        case {"properties": dict(named)} if named or not schema.get("additionalProperties"):
            wanted = schema["required"] if isinstance(schema.get("required"), list) else []
            return about | {
                "type": "object",
                "properties": {name: inner(field) for name, field in named.items()},
                "required": [name for name in named if name in wanted],
                "additionalProperties": bool(schema.get("additionalProperties")),
            }
        case {"anyOf": [_, *_] as forms} | {"oneOf": [_, *_] as forms} | {"allOf": [_] as forms}:
            return {"anyOf": list(map(inner, forms))} | about
        case {"type": "object"}:
            return {"type": "object"} | about
    return about


def fields(**properties: Json) -> Json:
    """The schema of an object with just these fields. A model must write them in this order."""
    rules = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties} | rules
