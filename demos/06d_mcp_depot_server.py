"""One of lesson 06d's two sample servers. It has a destructive tool."""

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

mcp = MCPServer("depot", log_level="WARNING")

SHIPMENTS = {12: "delayed in Taipei because of flooding", 18: "on schedule in Taipei"}


@mcp.tool(annotations=ToolAnnotations(read_only_hint=True))
def read_notices() -> str:
    """Today's notices from the depot."""
    return "Gate 2 is closed until noon."


@mcp.tool(annotations=ToolAnnotations(read_only_hint=True))
def read_shipment_status(truck: int) -> str:
    """Where a truck is, and whether it is on time."""
    if truck not in SHIPMENTS:
        raise ToolError(f"Truck {truck} was not found.")
    return f"Truck {truck} is {SHIPMENTS[truck]}."


@mcp.tool(annotations=ToolAnnotations(destructive_hint=True))
def cancel_shipment(truck: int) -> str:
    """Cancel a truck's shipment."""
    if not SHIPMENTS.pop(truck, None):
        raise ToolError(f"Truck {truck} was not found.")
    return f"Truck {truck} is cancelled (simulated: it is back when this server restarts)."


if __name__ == "__main__":
    mcp.run()
