"""Write an MCP tool.

Give the server a tool `pallets_needed(boxes: int, per_pallet: int) -> int` with a description.
A part-filled pallet counts. If per_pallet is below 1, the client must get an error whose message
names `per_pallet`.

    ladder check 06
    ladder hint 06
"""

from mcp.server import MCPServer


def make_server() -> MCPServer:
    server = MCPServer("pallets")
    raise NotImplementedError  # Replace this line with the tool.
    return server
