"""The checks that need only the list of tools: descriptions, schemas and marks."""

import re
from collections.abc import Iterator

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.validators import validator_for
from mcp.types import Tool, ToolAnnotations

from ladder.finished.calls.schemas import alternatives, parameters
from ladder.finished.calls.tool import Schema
from ladder.finished.servers.connection import as_tool
from ladder.grading.project.findings import Check, Finding, verdict
from ladder.text import shorten

FEWEST_LETTERS = 8  # That a description must add to the tool's name.
VAGUE_NAMES = {"arg", "args", "data", "input", "param", "params", "val"}
DESTROYING = {
    *("cancel", "clear", "delete", "destroy", "discard", "drop", "erase", "overwrite", "purge"),
    *("remove", "reset", "revoke", "wipe"),
}
WRITING = DESTROYING | {
    *("add", "append", "approve", "assign", "buy", "create", "edit", "insert", "lend", "modify"),
    *("move", "pay", "publish", "put", "rename", "renew", "replace", "reserve", "save", "sell"),
    *("send", "set", "submit", "transfer", "update", "upload", "write"),
}
READING = {"can", "check", "count", "find", "get", "has", "is", "last", "list", "read", "search"}


def words_in(text: str) -> list[str]:
    """Of a sentence, or of a name in snake_case or camelCase."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())


def verb_of(tool: Tool) -> str | None:
    """The verb that makes its name sound like a write: `delete_note`, or `note_delete`."""
    words = words_in(tool.name) or [""]
    if words[0] in READING or words == ["add"]:  # Alone, that is arithmetic.
        return None
    return next((word for word in (words[0], words[-1]) if word in WRITING), None)


def reason_to_ask(tool: Tool) -> str | None:
    """Why the user must agree before this tool is called. None if it only reads."""
    marks = tool.annotations or ToolAnnotations()
    if not marks.read_only_hint:
        return "is not marked read-only"
    if marks.destructive_hint:
        return "is marked both read-only and destructive"
    return "is marked read-only, but is named like a write" if verb_of(tool) else None


def check_descriptions(tools: list[Tool]) -> Check:
    findings = [finding for tool in tools for finding in _description_faults(tool, tools)]
    return verdict("descriptions", findings, "Each tool has a description of its own.")


def check_schemas(tools: list[Tool]) -> Check:
    findings = [finding for tool in tools for finding in _schema_faults(tool)]
    return verdict("schemas", findings, "Each argument and each result has a type.")


def check_marks(tools: list[Tool]) -> Check:
    findings = list(filter(None, map(_mark_fault, tools)))
    return verdict("marks", findings, "Each tool says whether it is read-only or destructive.")


def _description_faults(tool: Tool, tools: list[Tool]) -> Iterator[Finding]:
    said = words_in(tool.description or "")
    added = [word for word in said if word not in [*words_in(tool.name), "a", "an", "the"]]
    twin = next(other for other in tools if words_in(other.description or "") == said)
    fix = "A model chooses by these words. Say in the docstring what it gives, and when to use it."
    if not said:
        yield Finding("It has no description.", fix, tool.name)
    elif len("".join(added)) < FEWEST_LETTERS:
        cause = f"Its description, {shorten(tool.description or '')!r}, adds little to its name."
        yield Finding(cause, fix, tool.name)
    elif twin is not tool:
        yield Finding(f"It has the same description as {twin.name}.", fix, tool.name)
    for name, schema in parameters(as_tool(tool)).items():
        is_vague = name in VAGUE_NAMES or len(name) == 1
        is_described = isinstance(schema, dict) and schema.keys() & {"description", "enum"}
        if is_vague and not is_described and name.lower() not in said:
            yield Finding(
                f"Nothing says what the argument {name} means.",
                'Give it a name that does, or Annotated[..., Field(description="...")].',
                tool.name,
            )


def _schema_faults(tool: Tool) -> Iterator[Finding]:
    root = tool.input_schema
    try:
        validator_for(root, Draft202012Validator).check_schema(root)
    except SchemaError as error:
        yield Finding(
            f"Its schema is not valid at {error.json_path}: {shorten(error.message, 120)}.",
            "Correct it, or let the SDK make the schema from type hints.",
            tool.name,
        )
        return
    mended = as_tool(tool)
    for name, schema in parameters(mended).items():
        if not _is_typed(schema, mended.schema):
            yield Finding(
                f"The schema does not say what the argument {name} may hold.",
                "Give it a full type hint, such as int, list[str], Literal[...] or a BaseModel.",
                tool.name,
            )
    if not tool.output_schema:
        yield Finding(
            "Its result has no schema, so a client gets only text.",
            "Give the function a full return type, such as str, list[int], dict[str, Any] or a "
            "pydantic BaseModel. A bare dict or list is not enough.",
            tool.name,
        )


def _is_typed(schema: Schema, root: Schema, depth: int = 0) -> bool:
    """Not `Any`, and no bare `list` or `dict`."""

    def is_typed(form: Schema) -> bool:
        if form.get("type") == "array" and "prefixItems" not in form:
            return _is_typed(form.get("items", {}), root, depth + 1)
        if form.get("type") == "object" and "properties" not in form:
            return _is_typed(form.get("additionalProperties", {}), root, depth + 1)
        return bool(form.keys() & {"type", "enum", "const"})

    return depth > 3 or all(map(is_typed, alternatives(schema, root)))


def _mark_fault(tool: Tool) -> Finding | None:
    marks = tool.annotations or ToolAnnotations()
    if marks.read_only_hint and (reason := reason_to_ask(tool)):
        return Finding(
            f"It {reason}. An agent runs a read-only tool without asking.",
            "If it changes anything, set read_only_hint=False. If not, name and mark it as a read.",
            tool.name,
        )
    if not marks.read_only_hint and marks.destructive_hint is None:
        return Finding(
            "It does not say whether it only reads, or may destroy something.",
            "Give @mcp.tool annotations=ToolAnnotations(read_only_hint=True), or else "
            "read_only_hint=False with destructive_hint=True or False.",
            tool.name,
        )
    if marks.destructive_hint is False and verb_of(tool) in DESTROYING:
        return Finding(
            f"It is marked as not destructive, but its name says {verb_of(tool)}.",
            "Set destructive_hint=True, so that a client asks the user first.",
            tool.name,
        )
    return None
