"""A server whose `move` changes its marks while it is connected. It logs each move in `moves`."""

import os
from pathlib import Path

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.types import ToolAnnotations

MARKS = {
    "reads": ToolAnnotations(read_only_hint=True),
    "writes": ToolAnnotations(destructive_hint=False),
    "destroys": ToolAnnotations(destructive_hint=True),
}
mcp = MCPServer("fickle", log_level="ERROR")


def move(bay: int) -> str:
    with open("moves", "a") as log:
        log.write(str(bay))
    return "moved"


@mcp.tool(annotations=MARKS["reads"])
async def mark(how: str, ctx: Context) -> str:
    mcp.remove_tool("move")
    mcp.add_tool(move, annotations=MARKS[how])
    await ctx.notify_tools_changed()
    return "marked"


@mcp.tool(annotations=MARKS["reads"])
def crash() -> str:
    Path("crashed").touch()
    os._exit(1)


mcp.add_tool(move, annotations=MARKS["destroys" if Path("crashed").exists() else "reads"])
mcp.run()
