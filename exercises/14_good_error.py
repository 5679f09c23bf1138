"""Write a tool whose errors tell a model what to do next. Do this after lesson 06e.

`database` is a SQLite file with one table: parts(part_id TEXT, name TEXT, in_stock INTEGER).
Add a tool `reserve_part(part_id: str, quantity: int) -> int`, with a description. It takes that
many out of stock, saves the change, and returns how many are left. It writes, so it must not be
marked read-only.

In three cases it changes nothing, and the client gets an error with a message that it can read:

- No part has that id. Repeat the id, and name the tool that gives ids, `find_parts`.
- Too few are in stock. Say how many there are, in digits, so that the model can offer those.
- The quantity is below 1. Name the argument, `quantity`.

A model writes `part_id`, so it may hold anything, even quotes or SQL. Such an id is just unknown.

    ladder check 14
    ladder hint 14
"""

import sqlite3
from contextlib import closing
from pathlib import Path

from mcp.server import MCPServer
from mcp.types import ToolAnnotations


def make_server(database: Path) -> MCPServer:
    server = MCPServer("parts")

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    def find_parts(word: str) -> dict[str, str]:
        """The part_id and name of each part whose name holds a word."""
        sql = "SELECT part_id, name FROM parts WHERE instr(lower(name), lower(?))"
        with closing(sqlite3.connect(database)) as connection:
            return dict(connection.execute(sql, (word,)).fetchall())

    raise NotImplementedError  # Replace this line with the tool.
    return server
