"""What the desks' servers share. All their data is invented, and was written by a model."""

from collections.abc import Callable
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

Row = dict[str, Any]
Tools = list[Callable[..., Any]]


def row(table: dict[Any, Row], key: Any, complaint: str) -> Row:
    if key not in table:
        raise ToolError(complaint.format(key))
    return table[key]


def server(name: str, reads: Tools, writes: Tools) -> MCPServer:
    mcp = MCPServer(name, log_level="ERROR")
    for tool in [*reads, *writes]:
        mcp.add_tool(tool, annotations=ToolAnnotations(read_only_hint=tool in reads))
    return mcp
