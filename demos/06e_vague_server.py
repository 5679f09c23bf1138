"""What not to copy: 06e's order desk with the same code beneath, and names that say nothing."""

from importlib import import_module
from pathlib import Path
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver import Context

desk = import_module("06e_orders_server")  # `import` cannot take a name that starts with a digit.
mcp = MCPServer("db", lifespan=desk.scratch_database, log_level="WARNING")


@mcp.tool(annotations=desk.READS)
def get(id: int, ctx: Context[Path]) -> Any:
    """Gets a record."""
    return desk.get_order(id, ctx)


@mcp.tool(annotations=desk.READS)
def fetch(key: str, ctx: Context[Path]) -> Any:
    """Fetches the details."""
    return desk.get_shipment(key, ctx)


@mcp.tool(annotations=desk.READS)
def search(q: str, ctx: Context[Path]) -> Any:
    """Searches the database."""
    return desk.find_customer(q, ctx)


@mcp.tool(annotations=desk.READS)
def items(key: str, ctx: Context[Path], n: int = 1) -> Any:
    """Returns the items."""
    return desk.list_orders(key, ctx, n)


@mcp.tool(annotations=desk.READS)
async def check(ctx: Context[Path]) -> Any:
    """Runs the check."""
    return await desk.find_late_orders(ctx)


@mcp.tool(annotations=desk.DESTROYS)
def update(id: int, ctx: Context[Path]) -> Any:
    """Updates the status."""
    return desk.cancel_order(id, desk.Fee(accepted=False), ctx)


if __name__ == "__main__":
    mcp.run()
