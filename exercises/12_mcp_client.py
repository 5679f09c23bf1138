"""Write an MCP client that can use any server's tool. Do this after lessons 06b and 06d.

`client` is already connected. Find the tool called `name`, check `arguments`, and call it once.
Return a status and a text, as one of these pairs:

- ("refused", why), with no call made, if the server lists no such tool. Name the tools it has.
- ("refused", why), with no call made, if the arguments break the tool's input schema, or if one
  of them is not among the schema's properties (a server would drop it silently). Name the
  argument or value at fault.
- ("error", the server's message) if the call fails. There are two ways: the result is marked as
  an error, or `call_tool` raises `MCPError`.
- ("ok", text) otherwise, where the text holds all the result's text blocks, one to a line. A
  result may have other blocks, such as images, or none at all.

The list of tools comes in pages, and ends only when the next cursor is None. A faulty server's
list never ends, so stop after MOST_PAGES pages and go on with the tools that you have.

    ladder check 12
    ladder hint 12
"""

from typing import Any

from mcp import Client

MOST_PAGES = 20


async def use_tool(client: Client, name: str, arguments: dict[str, Any]) -> tuple[str, str]:
    raise NotImplementedError  # Replace this line.
