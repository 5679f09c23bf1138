"""The smallest useful MCP server: one tool, one resource and one prompt, over stdio."""

from mcp.server import MCPServer
from mcp.types import ToolAnnotations

mcp = MCPServer("desk", log_level="WARNING")


@mcp.tool(annotations=ToolAnnotations(read_only_hint=True))  # A mark: it changes nothing.
def count_words(text: str) -> int:
    """Count the words in a text."""
    return len(text.split())


@mcp.resource("desk://hours")
def hours() -> str:
    """When the desk is open."""
    return "The desk is open from 06:00 to 22:00."


@mcp.prompt()
def delay_notice(truck: str) -> str:
    """Ask for a note to a customer about a late truck."""
    return f"Write two polite sentences telling a customer that {truck} is late."


if __name__ == "__main__":
    mcp.run()
