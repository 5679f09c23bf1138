"""Elicitation: a server's own question to the user. The model never answers it."""

import json
from typing import Any

from mcp.types import ElicitRequestParams, ElicitRequestURLParams, ElicitResult

from ladder.display.terminal import at_a_terminal, confirm, read_line, warn
from ladder.errors import BadReply
from ladder.finished.calls.arguments import check_arguments
from ladder.finished.calls.odd_schemas import mended
from ladder.finished.calls.schemas import alternatives, type_name
from ladder.finished.calls.tool import Schema
from ladder.run import Run

BOOLEANS = {"y": True, "yes": True, "n": False, "no": False}


def fill_in(run: Run, server: str, params: ElicitRequestParams) -> ElicitResult:
    if not at_a_terminal():
        run.notice(f"{server} asked the user, but there is no terminal: {params.message}")
        return ElicitResult(action="cancel")
    warn(f"The server {server} asks: {params.message}")
    if isinstance(params, ElicitRequestURLParams):
        done = confirm(f"It wants you to visit {params.url}\nHave you done so?")
        return ElicitResult(action="accept" if done else "decline")
    schema = mended(params.requested_schema)
    if not schema.get("properties"):
        return ElicitResult(action="accept" if confirm("Agree?") else "decline", content={})
    warn("(Ctrl-D declines.)")
    content: dict[str, Any] = {}
    try:
        for name in schema["properties"]:
            content |= _field(name, schema)
    except EOFError:
        return ElicitResult(action="decline")
    return ElicitResult(action="accept", content=content)


def _field(name: str, form: Schema) -> dict[str, Any]:
    """Ask until the value is valid. Nothing, for an optional field that is left empty."""
    field = alternatives(form["properties"][name], form)[0]
    about = f" ({field['description']})" if field.get("description") else ""
    kind = type_name(form["properties"][name], form).replace("boolean", "yes or no")
    default = f" [{json.dumps(field['default'])}]" if field.get("default") is not None else ""
    alone = form | {"required": [name]}
    while (
        typed := read_line(f"  {field.get('title', name)}{about}, {kind}{default}: ")
    ) is not None:
        if not typed and (default or name not in form.get("required", [])):
            return {name: field["default"]} if default else {}
        value: Any = typed
        if field.get("type") == "boolean":
            value = BOOLEANS.get(typed.lower(), typed)
        elif field.get("type") == "array":
            value = [part.strip() for part in typed.split(",")]
        try:
            return check_arguments({name: value} if typed else {}, alone)
        except BadReply as fault:
            warn(f"  {fault}")
    raise EOFError
