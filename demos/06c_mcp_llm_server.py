"""The logistics desk as an MCP server over stdio.

The schema gives each id's shape, but not the valid ids. If it listed them, a model asked about
truck 99 would be forced to name another truck.
"""

from typing import Annotated

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

mcp = MCPServer("logistics", log_level="WARNING")

SHIPMENTS = {
    "truck_12": "Truck 12 is delayed in Taipei because of flooding.",
    "truck_18": "Truck 18 is on schedule in Taipei.",
}
SUPPLIERS = {
    "supplier_a": "Supplier A has an outage that affects brake components.",
    "supplier_b": "Supplier B is running normally.",
}


def look_up(records: dict[str, str], key: str) -> str:
    if key not in records:  # Only a ToolError's message reaches the client.
        raise ToolError(f"{key} was not found. Known ids: {', '.join(records)}.")
    return records[key]


@mcp.tool(annotations=ToolAnnotations(read_only_hint=True))
def read_shipment_status(truck_id: Annotated[str, Field(pattern="^truck_[0-9]+$")]) -> str:
    """Where a truck is, and whether it is on time. The id of truck 5 is "truck_5"."""
    return look_up(SHIPMENTS, truck_id)


@mcp.tool(annotations=ToolAnnotations(read_only_hint=True))
def read_supplier_status(supplier_id: Annotated[str, Field(pattern="^supplier_[a-z]+$")]) -> str:
    """Whether a supplier is running. The id of supplier K is "supplier_k"."""
    return look_up(SUPPLIERS, supplier_id)


if __name__ == "__main__":
    mcp.run()
