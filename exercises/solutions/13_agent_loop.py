"""Write the agent loop, with its limits."""

import json
from collections.abc import Callable
from typing import Any

from mcp import Client, MCPError
from mcp.types import Tool
from openai import OpenAI

Approve = Callable[[str, dict[str, Any]], bool]

NOT_APPROVED = "Error: the user did not approve this call."


def offer(tool: Tool) -> Any:
    """An MCP tool, in the form that the model's API takes."""
    about = {"name": tool.name, "description": tool.description or ""}
    return {"type": "function", "function": about | {"parameters": tool.input_schema}}


async def execute(call: Any, tools: dict[str, Tool], client: Client, approve: Approve) -> str:
    """What to tell the model about one call. A fault is a result too."""
    name = call.function.name
    if name not in tools:
        return f"Error: there is no tool named {name}. Tools: {', '.join(tools)}."
    try:
        arguments = json.loads(call.function.arguments)
    except json.JSONDecodeError:
        arguments = None
    if not isinstance(arguments, dict):
        return "Error: the arguments must be a JSON object."
    marks = tools[name].annotations
    only_reads = marks and marks.read_only_hint  # A tool with no marks might do anything.
    if not only_reads and not approve(name, arguments):
        return NOT_APPROVED
    try:
        result = await client.call_tool(name, arguments)
    except MCPError as error:
        return f"Error: {error}"
    text = "\n".join(block.text for block in result.content if block.type == "text")
    return f"Error: {text}" if result.is_error else text or "(no text)"


async def run_agent(
    llm: OpenAI, model: str, client: Client, messages: list[Any], max_steps: int, approve: Approve
) -> str | None:
    tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    offered = [offer(tool) for tool in tools.values()]
    for _ in range(max_steps):
        response = llm.chat.completions.create(model=model, messages=messages, tools=offered)
        reply = response.choices[0].message
        if not reply.tool_calls:
            return reply.content or ""
        messages.append(reply)  # As it came: some providers need their own fields back.
        results = []
        for call in reply.tool_calls:
            told = await execute(call, tools, client, approve)
            messages.append({"role": "tool", "tool_call_id": call.id, "content": told})
            results.append(told)
        if NOT_APPROVED in results:
            return None
    return None
