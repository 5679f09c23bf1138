"""Mend a server's replies before the SDK validates them: one fault would cost a whole list."""

from typing import Any

from mcp import types
from mcp.client import MCPMessage, SendNext
from pydantic import TypeAdapter, ValidationError

from ladder.finished.calls.odd_schemas import mended
from ladder.text import as_text

BLOCK: TypeAdapter[types.ContentBlock] = TypeAdapter(types.ContentBlock)


async def mend_replies(message: MCPMessage, call_next: SendNext) -> dict[str, Any]:
    """Client middleware."""
    reply = await call_next(message)
    if message.method == "tools/list" and isinstance(reply.get("tools"), list):
        return reply | {"tools": [_tool(t) if isinstance(t, dict) else t for t in reply["tools"]]}
    if message.method == "tools/call" and reply.get("resultType", "complete") == "complete":
        return _result(reply)
    return reply


def _tool(listed: dict[str, Any]) -> dict[str, Any]:
    schema = listed.get("inputSchema")
    fixed = mended(schema if isinstance(schema, dict) else {}) | {"type": "object"}
    return listed | {"inputSchema": fixed, "outputSchema": None}  # Results are not validated.


def _result(reply: dict[str, Any]) -> dict[str, Any]:
    content = reply.get("content")
    if content is None:
        known = {"content", "structuredContent", "isError", "resultType", "_meta"}
        content = [value for key, value in reply.items() if key not in known]
    return reply | {"content": list(map(_block, content if type(content) is list else [content]))}


def _block(block: Any) -> Any:
    """A kind that the SDK does not know is passed on as its JSON."""
    if isinstance(block, dict) and block.get("type") in ("image", "audio"):
        block = block | {"mimeType": block.get("mimeType") or "application/octet-stream"}
    try:
        BLOCK.validate_python(block)
    except ValidationError:
        return {"type": "text", "text": as_text(block)}
    return block
