"""One client, any servers.

Nothing in 06c's client was about logistics. Here it meets several servers at once, so it must
follow paged lists, keep same-named tools apart, and ask before anything is changed.

    python demos/06d_mcp_any_server.py "Cancel the shipment on truck 18."
    python demos/06d_mcp_any_server.py "Add 19 and 23." \\
        --server "npx -y @modelcontextprotocol/server-everything"

Capabilities: strong @2 @7 @8; moderate @1 @5; minor @4.
"""

import json
import logging
import os
import shlex
import sys
from collections.abc import Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Annotated, Any

import jsonschema
from mcp import Client, ConnectionClosedError, MCPError, RequestTimeoutError
from mcp.types import Tool
from openai import OpenAI
from referencing import Registry
from referencing.exceptions import Unresolvable

from helpers.providers import fitted, json_of
from helpers.server_address import server_address

log = logging.getLogger("lesson")
HERE = Path(__file__).resolve().parent

QUESTIONS = [
    "Are there any notices from the office?",
    "Cancel the shipment on truck 18.",
    'Count the words in "rain stopped play".',
    "Is supplier B running?",
]
SAMPLES = [HERE / "06d_mcp_depot_server.py", HERE / "06d_mcp_office_server.py"]
ATTEMPTS, MOST_PAGES = 3, 100
TYPES = ["string", "integer", "number", "boolean", "array", "object", "null"]

PROMPT = """\
Choose the one tool that does what the user asks.

Tools:
{menu}
- none(): Use this when no other tool fits the request.

Reply with JSON only: {{"tool": "NAME", "arguments": {{...}}}}"""


async def list_all_tools(client: Client) -> list[Tool]:
    """`list_tools` gives one page. Any cursor, even an empty one, means that there are more."""
    if client.server_capabilities.tools is None:
        return []
    tools, cursor = [], None
    for _ in range(MOST_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if (cursor := page.next_cursor) is None:
            return tools
    raise ConnectionError(f"A server's list of tools had not ended after {MOST_PAGES} pages.")


async def discover(clients: list[Client]) -> dict[str, tuple[Client, Tool]]:
    """The name that the model sees, and the client and tool that it stands for."""
    found = [(client, tool) for client in clients for tool in await list_all_tools(client)]
    names = ["none", *(tool.name for _, tool in found)]
    routes = {}
    for client, tool in found:
        prefix = f"server{clients.index(client) + 1}__" if names.count(tool.name) > 1 else ""
        routes[prefix + tool.name] = client, tool
    return routes


def describe(name: str, tool: Tool) -> str:
    """One line of the menu. An argument's schema is shown whole if it says more than its type."""
    arguments = []
    for key, field in tool.input_schema.get("properties", {}).items():
        is_simple = isinstance(field, dict) and field.keys() - {"title"} == {"type"}
        arguments.append(f"{key}: {field['type'] if is_simple else json.dumps(field)}")
    return f"- {name}({', '.join(arguments)}): {tool.description}"


def reply_schema(tools: dict[str, Tool]) -> dict[str, Any]:
    """Other people's schemas may hold anything, so this keeps only names and simple types."""

    def closed(properties: dict[str, Any], required: list[str]) -> dict[str, Any]:
        rules = {"required": required, "additionalProperties": False}
        return {"type": "object", "properties": properties} | rules

    def simple_type(field: Any) -> Any:
        kind = field.get("type") if isinstance(field, dict) else None
        return kind if kind in TYPES else TYPES

    def call(name: str, schema: dict[str, Any]) -> dict[str, Any]:
        fields = {
            key: {"type": simple_type(field)} for key, field in schema.get("properties", {}).items()
        }
        arguments = closed(fields, [key for key in schema.get("required", []) if key in fields])
        return closed({"tool": {"enum": [name]}, "arguments": arguments}, ["tool", "arguments"])

    calls = [call(name, tool.input_schema) for name, tool in tools.items()]
    return closed({"call": {"anyOf": [*calls, call("none", {})]}}, ["call"])


def validate(text: str, tools: dict[str, Tool]) -> dict[str, Any]:
    """A known tool with arguments that fit it, or a ValueError."""
    reply = json.loads(text)
    match reply.get("call", reply) if isinstance(reply, dict) else reply:
        case {"tool": "none"}:
            return {"tool": "none", "arguments": {}}
        case {"tool": str(name), "arguments": dict(arguments)} if name in tools:
            schema = tools[name].input_schema
            if schema.get("properties"):  # Refuse an unknown argument, unless the schema allows it.
                schema = {"additionalProperties": False} | schema
            try:  # With an empty registry, a `$ref` in a stranger's schema fetches nothing.
                jsonschema.validate(arguments, schema, registry=Registry())
            except jsonschema.ValidationError as error:
                raise ValueError(f"The arguments of {name} are wrong: {error.message}.") from error
            except (jsonschema.SchemaError, Unresolvable):
                log.warning("Notice: the schema of %s is unusable, so its server must check.", name)
            return {"tool": name, "arguments": arguments}
    raise ValueError(f'Give "arguments", and a "tool" that is one of: {", ".join(tools)}.')


def choose(question: str, tools: dict[str, Tool]) -> dict[str, Any] | None:
    menu = "\n".join(describe(name, tool) for name, tool in tools.items())
    messages: list[Any] = [
        {"role": "system", "content": PROMPT.format(menu=menu)},
        {"role": "user", "content": question},
    ]
    for _ in range(ATTEMPTS):
        request = fitted(
            model=os.environ["OPENAI_MODEL"],
            messages=messages,
            response_format={
                "type": "json_schema",
                "json_schema": {"name": "call", "schema": reply_schema(tools)},
            },
            temperature=0,
        )
        response = OpenAI().chat.completions.create(**request)
        text = json_of(response) or "(nothing)"
        log.info("Model wrote: %s", text)
        try:
            return validate(text, tools)
        except ValueError as fault:
            log.error("Code refused: %s", fault)
            messages.append({"role": "assistant", "content": text})
            messages.append({"role": "user", "content": f"{fault} Reply with one JSON call only."})
    return None


def approved(call: dict[str, Any], tool: Tool) -> bool:
    """Ask, unless the server says that the tool only reads. Anything but yes means no."""
    if tool.annotations and tool.annotations.read_only_hint:
        return True
    log.warning("Approval: %s may change something. Run it? [y/N]", json.dumps(call))
    return sys.stdin.readline().strip().lower() in ("y", "yes")


async def execute(call: dict[str, Any], client: Client, tool: Tool) -> tuple[str, Any]:
    try:
        result = await client.call_tool(tool.name, call["arguments"])  # By the server's own name.
    except MCPError as error:  # A refusal in the protocol, a time-out or a crash.
        log.info("Tool error: %(error)s", call | {"error": str(error)})
        if isinstance(error, ConnectionClosedError | RequestTimeoutError):
            raise ConnectionError(f"The server with {tool.name!r} did not answer.") from error
        return "declined", str(error)
    text = "\n".join(b.text if b.type == "text" else f"[{b.type}]" for b in result.content)
    if result.is_error:
        log.info("Tool error: %(error)s", call | {"error": text})
        return "declined", text
    value = text if result.structured_content is None else result.structured_content
    if isinstance(value, dict) and list(value) == ["result"]:  # How the SDK wraps a plain value.
        value = value["result"]
    log.info("Tool result: %(result)s", call | {"result": value})
    return "answered", value


async def answer(
    question: str,
    *,
    server: Annotated[Sequence[str], "a server's command or URL; repeat for more"] = (),
    yes: Annotated[bool, "run every tool without asking"] = False,
) -> tuple[str, Any]:
    seconds = float(os.environ.get("MCP_SECONDS", 20))
    async with AsyncExitStack() as stack:  # One `async with` for any number of clients.
        clients: list[Client] = []
        for text in server or [shlex.quote(path.as_posix()) for path in SAMPLES]:
            client = Client(server_address(text), read_timeout_seconds=seconds)
            try:
                clients.append(await stack.enter_async_context(client))
            except Exception as error:
                raise ConnectionError(f"Cannot connect to server {len(clients) + 1}.") from error
        routes = await discover(clients)
        log.info("Discovered: %s", ", ".join(routes))

        call = choose(question, {name: tool for name, (_, tool) in routes.items()})
        if call is None:
            return "gave_up", f"No usable reply in {ATTEMPTS} attempts."
        if call["tool"] == "none":
            return "declined", "None of the servers' tools can do that."
        log.info("Code checked: %(tool)s with %(arguments)s is a valid call", call)

        client, tool = routes[call["tool"]]
        if not (yes or approved(call, tool)):
            return "declined", "The call was not approved, so it did not run. --yes approves all."
        return await execute(call, client, tool)


if __name__ == "__main__":
    from ladder import main  # The course: replay, flags, --json and --trace.

    main(answer, QUESTIONS)
