"""Write an MCP client that can use any server's tool."""

from typing import Any

import jsonschema
from mcp import Client, MCPError
from mcp.types import Tool
from referencing import Registry

MOST_PAGES = 20


async def list_all_tools(client: Client) -> dict[str, Tool]:
    tools: dict[str, Tool] = {}
    cursor = None
    for _ in range(MOST_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools |= {tool.name: tool for tool in page.tools}
        cursor = page.next_cursor
        if cursor is None:  # Any other cursor, even an empty one, means that there are more.
            break
    return tools


async def use_tool(client: Client, name: str, arguments: dict[str, Any]) -> tuple[str, str]:
    tools = await list_all_tools(client)
    if name not in tools:
        return "refused", f"There is no tool named {name}. Tools: {', '.join(tools)}."
    schema = tools[name].input_schema | {"additionalProperties": False}
    try:  # With an empty registry, a `$ref` in a stranger's schema fetches nothing.
        jsonschema.validate(arguments, schema, registry=Registry())
    except jsonschema.ValidationError as error:
        return "refused", f"The arguments are wrong: {error.message}."
    try:
        result = await client.call_tool(name, arguments)
    except MCPError as error:
        return "error", str(error)
    text = "\n".join(block.text for block in result.content if block.type == "text")
    return ("error" if result.is_error else "ok"), text
