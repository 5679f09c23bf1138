"""Write a tool whose errors tell a model what to do next."""

import sqlite3
from contextlib import closing
from pathlib import Path

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations


def make_server(database: Path) -> MCPServer:
    server = MCPServer("parts")

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    def find_parts(word: str) -> dict[str, str]:
        """The part_id and name of each part whose name holds a word."""
        sql = "SELECT part_id, name FROM parts WHERE instr(lower(name), lower(?))"
        with closing(sqlite3.connect(database)) as connection:
            return dict(connection.execute(sql, (word,)).fetchall())

    @server.tool(annotations=ToolAnnotations(read_only_hint=False))
    def reserve_part(part_id: str, quantity: int) -> int:
        """Take parts out of stock, and return how many are left. find_parts gives the part_id."""
        if quantity < 1:
            raise ToolError("quantity must be at least 1.")
        with closing(sqlite3.connect(database)) as connection:
            connection.execute("BEGIN IMMEDIATE")  # No other call can write until this one ends.
            sql = "SELECT in_stock FROM parts WHERE part_id = ?"
            row = connection.execute(sql, (part_id,)).fetchone()
            if row is None:
                raise ToolError(f"There is no part {part_id}. Call find_parts to get its id.")
            in_stock: int = row[0]
            if quantity > in_stock:
                raise ToolError(f"Only {in_stock} are in stock. Ask the user if that will do.")
            left = in_stock - quantity
            connection.execute("UPDATE parts SET in_stock = ? WHERE part_id = ?", (left, part_id))
            connection.commit()
        return left

    return server
