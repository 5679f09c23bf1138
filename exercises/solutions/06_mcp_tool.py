"""Write an MCP tool."""

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError


def make_server() -> MCPServer:
    server = MCPServer("pallets")

    @server.tool()
    def pallets_needed(boxes: int, per_pallet: int) -> int:
        """How many pallets it takes to hold some boxes."""
        if per_pallet < 1:
            raise ToolError("per_pallet must be at least 1.")
        return -(-boxes // per_pallet)

    return server
