"""Read what an MCP server sends back: its list of tools, and the result of a call."""

import json
import logging
from typing import Any

from mcp import Client, ConnectionClosedError
from mcp.types import CallToolResult, Tool

log = logging.getLogger("lesson")

FAILED = "Failed: "  # How a result begins, if it tells the model of a failure.


async def list_tools(client: Client) -> dict[str, Tool]:
    """Every tool, by name. A server gives its list a page at a time, as lesson 06d explains."""
    tools: dict[str, Tool] = {}
    cursor = None
    for _ in range(100):
        page = await client.list_tools(cursor=cursor)
        tools |= {tool.name: tool for tool in page.tools}
        if (cursor := page.next_cursor) is None:
            return tools
    raise ConnectionError("The server's list of tools has no end.")


def result_value(call: dict[str, Any], result: CallToolResult) -> Any:
    """Log the result, and give its plain value, or the error's text. A picture is only named."""
    text = "\n".join(b.text if b.type == "text" else f"[{b.type}]" for b in result.content)
    if result.is_error:
        log.info("Tool error: %(error)s", call | {"error": text})
        return text
    value = text if result.structured_content is None else result.structured_content
    if isinstance(value, dict) and list(value) == ["result"]:  # How the SDK wraps a plain value.
        value = value["result"]
    log.info("Tool result: %(result)s", call | {"result": value})
    return value


def result_text(call: dict[str, Any], result: CallToolResult) -> str:
    """The result, as the model is to read it."""
    value = result_value(call, result)
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return FAILED + text if result.is_error else text


def error_text(call: dict[str, Any], error: Exception) -> str:
    """What the model is told of a call that raised, unless the server has gone for good."""
    if isinstance(error, ConnectionClosedError):  # There is nothing left to try.
        raise error
    log.info("Tool error: %(error)s", call | {"error": str(error)})
    return f"{FAILED}{error}"
