"""One of lesson 06d's two sample servers. Like the other, it has a tool named `read_notices`."""

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

mcp = MCPServer("office", log_level="WARNING")

SUPPLIERS = {"A": "has an outage that affects brake components", "B": "is running normally"}


@mcp.tool(annotations=ToolAnnotations(read_only_hint=True))
def read_notices() -> str:
    """Today's notices from the office."""
    return "Invoices must be in by Friday."


@mcp.tool(annotations=ToolAnnotations(read_only_hint=True))
def read_supplier_status(letter: str) -> str:
    """Whether a supplier is running. The letter of supplier K is "K"."""
    if letter.upper() not in SUPPLIERS:
        raise ToolError(f"Supplier {letter} was not found.")
    return f"Supplier {letter.upper()} {SUPPLIERS[letter.upper()]}."


@mcp.tool(annotations=ToolAnnotations(read_only_hint=True))
def count_words(text: str) -> int:
    """Count the words in a text."""
    return len(text.split())


if __name__ == "__main__":
    mcp.run()
