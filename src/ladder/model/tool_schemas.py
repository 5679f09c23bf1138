"""When a provider refuses a tool's schema, send less of it.

First go the keywords that the refusal names. Then all but the plain shape of the arguments. Then
the tool. Only the request changes: the caller still checks arguments against the whole schema.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

Json = dict[str, Any]

# How a refusal points at a tool. Gemini puts all of them inside `tools[0]`, so it is tried first.
POSITIONS = (
    re.compile(r"function_?declarations[\[.](\d+)", re.IGNORECASE),
    re.compile(r"\btools[\[./](\d+)"),  # OpenAI's tools[3], Anthropic's tools.3.
)
TABLES = ("properties", "patternProperties", "$defs", "definitions")  # Their keys are names.
DATA = ("enum", "const", "default", "examples")  # Their values are not schemas.
UNIONS = ("anyOf", "oneOf")
SHAPE = {"type", "properties", "required", "items", "enum", "description", "allOf", *UNIONS}
SHAPE |= {"$ref", "$defs", "definitions"}  # None of these can simply be left out.
TYPES = {str: "string", bool: "boolean", int: "integer", float: "number"}
DEEPEST = 5


@dataclass(frozen=True)
class Cut:
    """How much of one tool is held back."""

    keywords: frozenset[str] = frozenset()
    plain: bool = False
    left_out: bool = False

    def apply(self, tool: Json) -> Json:
        if "parameters" not in tool.get("function", {}) or self == Cut():
            return tool
        schema = tool["function"]["parameters"]
        schema = _plain_root(schema) if self.plain else _without(schema, self.keywords)
        return tool | {"function": tool["function"] | {"parameters": schema}}

    def deeper(self, schema: Any, refusal: str) -> "Cut":
        """The next thing to try, now that `schema` was sent and refused."""
        if named := named_keywords(schema, refusal):
            return replace(self, keywords=self.keywords | named)
        if not self.plain and schema and _plain_root(schema) != schema:
            return replace(self, plain=True)
        return replace(self, left_out=True)

    def __str__(self) -> str:
        if self.left_out:
            return "left out"
        if self.plain:
            return "sent with only the names and types of its arguments"
        return f"sent without {', '.join(f'`{word}`' for word in sorted(self.keywords))}"


def name_of(tool: Json) -> str:
    return str(tool.get("function", {}).get("name", ""))


def schema_of(tool: Json) -> Any:
    return tool.get("function", {}).get("parameters", {})


def by_position(tools: list[Json], refusal: str) -> list[Json]:
    found = next(filter(None, (form.findall(refusal) for form in POSITIONS)), [])
    return [tool for at, tool in enumerate(tools) if str(at) in found and name_of(tool)]


def by_name(tools: list[Json], refusal: str) -> list[Json]:
    """The first tool whose name stands in quotes. A later name may be an argument's."""
    named = {name_of(tool): tool for tool in tools}
    quoted = re.findall(r"""['"`]([\w.-]+)(?=\\?['"`])""", refusal)
    return [named[word] for word in quoted if word in named][:1]


def named_keywords(schema: Any, refusal: str) -> set[str]:
    """The keywords that a refusal names, or whose value it quotes, as OpenAI's does a pattern."""
    words, bare = set(re.findall(r"[$\w]+", refusal)), refusal.replace("\\", "")
    found = set()
    for keyword, value in _rules(schema):
        text = value.replace("\\", "") if isinstance(value, str) else ""
        is_quoted = keyword in ("pattern", "format") and f"'{text}'" in bare
        if is_quoted or (keyword in words and keyword not in ("not", "if", "then", "else")):
            found.add(keyword)
    return found - SHAPE


def _rules(schema: Any) -> Iterator[tuple[str, Any]]:
    for part in schema if isinstance(schema, list) else ():
        yield from _rules(part)
    for keyword, value in schema.items() if isinstance(schema, dict) else ():
        yield keyword, value
        if keyword in TABLES and isinstance(value, dict):
            yield from _rules(list(value.values()))
        elif keyword not in DATA:
            yield from _rules(value)


def _without(schema: Any, keywords: Collection[str]) -> Any:
    """An argument that is itself called `pattern` or `format` stays."""
    if isinstance(schema, list):
        return [_without(part, keywords) for part in schema]
    if not isinstance(schema, dict):
        return schema
    kept = {keyword: value for keyword, value in schema.items() if keyword not in keywords}
    for keyword, value in kept.items():
        if keyword in TABLES and isinstance(value, dict):
            kept[keyword] = {name: _without(part, keywords) for name, part in value.items()}
        elif keyword not in DATA:
            kept[keyword] = _without(value, keywords)
    return kept


def _plain_root(schema: Any) -> Json:
    return _plain(_flat(schema, schema) | {"type": "object"}, schema, 0)


def _plain(schema: Any, root: Any, depth: int) -> Json:
    """What every provider takes: one type each, choices among strings, and descriptions."""
    form = _flat(schema, root)
    choices = [form["const"]] if "const" in form else _a(list, form.get("enum"))
    choices = [choice for choice in choices if choice is not None]
    kinds = form.get("type") if isinstance(form.get("type"), list) else [form.get("type")]
    implied = "object" if form["properties"] else "array" if "items" in form else "string"
    implied = TYPES.get(type(choices[0]), implied) if choices else implied
    plain: Json = {"type": next((k for k in kinds or [] if k not in (None, "null")), implied)}
    if "description" in form:
        plain["description"] = form["description"]
    if choices and all(isinstance(choice, str) for choice in choices):
        plain["enum"] = choices
    if plain["type"] == "array":
        plain["items"] = _plain(form.get("items") if depth < DEEPEST else {}, root, depth + 1)
    if plain["type"] == "object":
        fields = form["properties"] if depth < DEEPEST else {}
        plain["properties"] = {name: _plain(f, root, depth + 1) for name, f in fields.items()}
        if required := [name for name in fields if name in form["required"]]:
            plain["required"] = required
    return plain


def _flat(schema: Any, root: Any, hops: int = 0) -> Json:
    """One schema with no `$ref` or union. A union has its first form's type, and all its fields."""
    own = _a(dict, schema) if hops < DEEPEST else {}
    parts = [*_a(list, own.get("allOf")), *([_target(own["$ref"], root)] if "$ref" in own else [])]
    musts = [own, *(_flat(part, root, hops + 1) for part in parts)]
    options = [_flat(o, root, hops + 1) for union in UNIONS for o in _a(list, own.get(union))]
    options = [option for option in options if option.get("type") != "null"]
    flat: Json = {}
    for form in [*options[:1], *reversed(musts)]:
        flat |= {k: v for k, v in form.items() if k not in ("$ref", "allOf", *UNIONS)}
    if len(options) > 1:  # The first form's choices are not all that there are.
        flat = {k: v for k, v in flat.items() if k not in ("enum", "const") or k in own}
    flat["properties"] = {}
    for form in [*options, *reversed(musts)]:
        for name, field in _a(dict, form.get("properties")).items():
            known = flat["properties"].get(name)
            flat["properties"][name] = {"anyOf": [known, field]} if known else field
    needing = [*musts, *options] if len(options) == 1 else musts
    flat["required"] = [name for form in needing for name in _a(list, form.get("required"))]
    return flat


def _target(reference: Any, root: Any) -> Any:
    """Only a reference within the schema is followed."""
    start, *steps = str(reference).split("/")
    for step in steps:
        root = _a(dict, root).get(step)
    return root if start == "#" else {}


def _a(kind: type, value: Any) -> Any:
    """The value, or an empty one if it is of another kind."""
    return value if isinstance(value, kind) else kind()
