"""An MCP tool as lesson 07's model meets it, in plain text: its line, its input and its result."""

import json
import logging
from typing import Any

import jsonschema
from mcp import Client, ConnectionClosedError, MCPError, RequestTimeoutError
from mcp.types import CallToolResult, TextContent, Tool
from referencing import Registry

log = logging.getLogger("lesson")


def describe(tool: Tool) -> str:
    fields = tool.input_schema.get("properties", {}).items()
    takes = ", ".join(
        f"{name}: {f.get('type', 'any')}" for name, f in fields if isinstance(f, dict)
    )
    return f"- {tool.name}: {tool.description} Takes {takes or 'nothing'}"


def read_arguments(text: str, tool: Tool) -> Any:
    """The JSON that the text begins with, if it fits the tool's schema. Otherwise a ValueError."""
    try:
        arguments, _ = json.JSONDecoder().raw_decode(text)
        schema = {"additionalProperties": False} | tool.input_schema
        jsonschema.validate(arguments, schema, registry=Registry())  # It fetches no `$ref`.
    except json.JSONDecodeError as error:
        raise ValueError("Action Input must be a JSON object.") from error
    except jsonschema.ValidationError as error:
        raise ValueError(f"The arguments of {tool.name} are wrong: {error.message}.") from error
    except jsonschema.SchemaError:
        log.warning("Notice: the schema of %s is unusable, so its server must check.", tool.name)
    return arguments


async def observe(client: Client, call: dict[str, Any], results: list[Any]) -> str:
    """Run the call, and keep its result. A failure is an observation too."""
    try:
        reply = await client.call_tool(call["tool"], call["arguments"])
    except MCPError as error:  # Some servers refuse a call this way, instead of with `is_error`.
        if isinstance(error, ConnectionClosedError | RequestTimeoutError):
            raise
        reply = CallToolResult(content=[TextContent(text=str(error))], is_error=True)
    text = "\n".join(block.text for block in reply.content if block.type == "text")
    if reply.is_error:
        log.info("Tool error: %(error)s", call | {"error": text})
        return text
    results.append((reply.structured_content or {}).get("result", text))
    log.info("Tool result: %(result)s", call | {"result": results[-1]})
    return text
