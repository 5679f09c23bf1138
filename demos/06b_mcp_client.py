"""An MCP client with no model.

    client --> list_tools --> names and schemas
      |
      +------> call_tool ---> result

The SDK's client starts a server, asks what tools it has, and calls one. You must name the tool and
its arguments exactly: MCP carries calls, and understands nothing.

    python demos/06b_mcp_client.py "read_shipment_status truck_id=truck_18"
    python demos/06b_mcp_client.py "Where is truck 12?"

Capabilities: none.
"""

import logging
import os
import sys
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters
from mcp.types import Tool

log = logging.getLogger("lesson")
HERE = Path(__file__).resolve().parent

QUESTIONS = [
    "read_supplier_status supplier_id=supplier_a",
    "read_shipment_status truck_id=truck_18",
    "Where is truck 12?",
]
SERVER = StdioServerParameters(command=sys.executable, args=[str(HERE / "06c_mcp_llm_server.py")])


async def discover_and_call(client: Client, command: str) -> tuple[str, Any]:
    """Ask the server what tools it has, and call the one that the command names."""
    tools = (await client.list_tools()).tools
    log.info("Discovered: %s", "\n".join(map(describe, tools)))
    try:
        call = parse(command, tools)
    except ValueError as fault:
        return "declined", f"MCP alone cannot interpret that. {fault}"
    log.info("Code checked: %(tool)s with %(arguments)s is a valid call", call)

    result = await client.call_tool(call["tool"], call["arguments"])
    text = "\n".join(block.text for block in result.content if block.type == "text")
    if result.is_error:  # A tool's failure raises nothing here, so look at the flag.
        log.info("Tool error: %(error)s", call | {"error": text})
        return "declined", text
    value = (result.structured_content or {}).get("result", text)  # A number stays a number.
    log.info("Tool result: %(result)s", call | {"result": value})
    return "answered", value


def describe(tool: Tool) -> str:
    return f"- {tool.name}({', '.join(tool.input_schema['properties'])}): {tool.description}"


def parse(command: str, tools: list[Tool]) -> dict[str, Any]:
    """The call that `tool name=value name=value` stands for. Raises ValueError if it is none."""
    name, *pairs = command.split()
    known = {tool.name: tool.input_schema["properties"] for tool in tools}
    if name not in known:
        raise ValueError(f"There is no tool named {name}. Tools: {', '.join(known)}.")
    arguments = dict(pair.split("=", 1) for pair in pairs if "=" in pair)
    if len(arguments) != len(pairs):
        raise ValueError("Write the call as: tool name=value, with each name once.")
    if unknown := [key for key in arguments if key not in known[name]]:
        raise ValueError(f"Unknown arguments: {', '.join(unknown)}.")  # A server just drops them.
    return {"tool": name, "arguments": arguments}


async def answer(question: str) -> tuple[str, Any]:
    seconds = float(os.environ.get("MCP_SECONDS", 20))  # With no limit, the SDK waits for ever.
    async with Client(SERVER, read_timeout_seconds=seconds) as client:
        return await discover_and_call(client, question)


if __name__ == "__main__":
    from ladder import main  # The course: replay, flags, --json and --trace.

    main(answer, QUESTIONS)
