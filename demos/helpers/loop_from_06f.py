"""The parts of lesson 06f that later lessons use unchanged. Each of them has its own loop."""

import json
import logging
import sys
from typing import Any

from mcp import Client, ConnectionClosedError, MCPError
from mcp.types import Tool

log = logging.getLogger("lesson")

PROMPT = """\
Reply with a tool call, and nothing else, until a tool result holds the fact that the user asked \
for. A question often takes two calls: the first gives an id, and the second looks that id up. \
Never guess an id or a fact."""

FAILED = "Failed: "
NOT_APPROVED = FAILED + "The user did not approve this call."


async def list_tools(client: Client) -> dict[str, Tool]:
    tools: dict[str, Tool] = {}
    cursor = None
    for _ in range(100):  # A server gives its list a page at a time.
        page = await client.list_tools(cursor=cursor)
        tools |= {tool.name: tool for tool in page.tools}
        if (cursor := page.next_cursor) is None:
            return tools
    raise ConnectionError("The server's list of tools has no end.")


def as_function(tool: Tool) -> Any:
    """An MCP tool in the shape that the model's API wants. The schema goes across as it is."""
    about = {"name": tool.name, "description": tool.description or ""}
    return {"type": "function", "function": about | {"parameters": tool.input_schema}}


def validate(name: str, given: str, tools: dict[str, Tool]) -> dict[str, Any]:
    """The call's arguments, or a ValueError. The server checks their types and values."""
    if name not in tools:
        raise ValueError(f"There is no tool named {name}. Tools: {', '.join(tools)}.")
    try:
        arguments = json.loads(given or "{}")
    except ValueError as error:
        raise ValueError(f"The arguments are not JSON: {error}.") from error
    if not isinstance(arguments, dict):
        raise ValueError("The arguments must be a JSON object.")
    schema = tools[name].input_schema
    known = schema.get("properties")
    if known and not schema.get("additionalProperties") and arguments.keys() - known:
        raise ValueError(f"{name} takes only: {', '.join(known)}.")  # A server drops the rest.
    return arguments


def approved(call: dict[str, Any], tool: Tool) -> bool:
    """Ask, unless the server says that the tool only reads. Anything but yes means no."""
    if tool.annotations and tool.annotations.read_only_hint:
        return True
    log.warning("Approval: %s may change something. Run it? [y/N]", json.dumps(call))
    return sys.stdin.readline().strip().lower() in ("y", "yes")


async def call_tool(client: Client, call: dict[str, Any]) -> str:
    """The result as text. A failure is a result too: the model reads it, and may try again."""
    try:
        result = await client.call_tool(call["tool"], call["arguments"])
    except ConnectionClosedError:  # With the server gone, there is nothing left to try.
        raise
    except (MCPError, RuntimeError) as error:  # A refusal, a time-out, or a result off its schema.
        log.info("Tool error: %(error)s", call | {"error": str(error)})
        return f"{FAILED}{error}"
    text = "\n".join(b.text if b.type == "text" else f"[{b.type}]" for b in result.content)
    if result.is_error:
        log.info("Tool error: %(error)s", call | {"error": text})
        return FAILED + text
    value = text if result.structured_content is None else result.structured_content
    if isinstance(value, dict) and list(value) == ["result"]:  # How the SDK wraps a plain value.
        value = value["result"]
    log.info("Tool result: %(result)s", call | {"result": value})
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


async def execute(client: Client, tools: dict[str, Tool], proposed: Any, yes: bool = False) -> str:
    """One proposed call is validated, approved and run."""
    name, given = proposed["function"]["name"], proposed["function"]["arguments"]
    log.info("Model wrote: tool call %s %s", name, given)
    try:
        call = {"tool": name, "arguments": validate(name, given, tools)}
    except ValueError as fault:
        log.error("Code refused: %s", fault)
        return f"{FAILED}{fault}"
    if not (yes or approved(call, tools[name])):
        return NOT_APPROVED
    return await call_tool(client, call)


def conclude(messages: list[Any]) -> tuple[str, str]:
    """The last message holds no call. It is an answer only if a tool has supplied some fact."""
    words = messages[-1].get("content", "").strip()
    if not words:
        return "gave_up", "The model's reply was empty, or cut off."
    if "<tool_call>" in words or '"arguments"' in words:
        return "gave_up", f"The model wrote a call as text, so it did not run: {words}"
    if all(m["content"].startswith(FAILED) for m in messages if m["role"] == "tool"):
        return "declined", f"No tool gave a result. The model said: {words}"
    return "answered", words
