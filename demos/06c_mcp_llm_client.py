"""The model chooses an MCP tool.

    server --> list_tools --> menu --> model
    result <-- call_tool <-- validate <--+

    python demos/06c_mcp_llm_client.py "Where is truck 12?"

Capabilities: strong @2 @7 @8; moderate @1; minor @4 @5 @9.
"""

import json
import logging
import os
import sys
from pathlib import Path
from typing import Any

import jsonschema
from mcp import Client, StdioServerParameters
from mcp.types import Tool
from openai import OpenAI

from helpers.providers import fitted, json_of

log = logging.getLogger("lesson")
HERE = Path(__file__).resolve().parent

QUESTIONS = [
    "What is the status of supplier A?",
    "Where is truck 12?",
    "Where is truck 99?",
    "What is the capital of France?",
]
SERVER = StdioServerParameters(command=sys.executable, args=[str(HERE / "06c_mcp_llm_server.py")])
ATTEMPTS = 3

PROMPT = """\
Choose the one tool that answers the user's question.

Tools:
{menu}

Reply with JSON only: {{"call": {{"tool": "NAME", "arguments": {{...}}}}}}"""

# Without a way out, the schema would force a call for any question at all.
NO_TOOL = Tool(
    name="none",
    description="Use this when no other tool fits the question.",
    input_schema={"type": "object", "properties": {}},
)


async def answer(question: str) -> tuple[str, Any]:
    """The client knows no tool in advance: it asks the server, and lets the model choose one."""
    seconds = float(os.environ.get("MCP_SECONDS", 20))  # With no limit, the SDK waits for ever.
    async with Client(SERVER, read_timeout_seconds=seconds) as client:
        tools = (await client.list_tools()).tools
        log.info("Discovered: %s", ", ".join(tool.name for tool in tools))
        call = choose(question, [*tools, NO_TOOL])
        if call is None:
            return "gave_up", f"No usable reply in {ATTEMPTS} attempts."
        if call["tool"] == NO_TOOL.name:
            return "declined", "None of the server's tools can answer that."
        log.info("Code checked: %(tool)s with %(arguments)s is a valid call", call)
        result = await client.call_tool(call["tool"], call["arguments"])

    text = "\n".join(block.text for block in result.content if block.type == "text")
    if result.is_error:
        log.info("Tool error: %(error)s", call | {"error": text})
        return "declined", text
    value = (result.structured_content or {}).get("result", text)  # A number stays a number.
    log.info("Tool result: %(result)s", call | {"result": value})
    return "answered", value


def choose(question: str, tools: list[Tool]) -> dict[str, Any] | None:
    """The model proposes, and code validates."""
    messages = [
        {"role": "system", "content": PROMPT.format(menu=menu(tools))},
        {"role": "user", "content": question},
    ]
    for _ in range(ATTEMPTS):
        text = propose(messages, tools)
        log.info("Model wrote: %s", text)
        try:
            return validate(text, tools)
        except ValueError as fault:
            log.error("Code refused: %s", fault)
            messages.append({"role": "assistant", "content": text})
            messages.append({"role": "user", "content": f"{fault} Reply with one JSON call only."})
    return None


def menu(tools: list[Tool]) -> str:
    """All that the model learns about the tools comes from the server's own list."""
    return "\n".join(
        f"- {tool.name}({', '.join(tool.input_schema['properties'])}): {tool.description}"
        for tool in tools
    )


def propose(messages: list[Any], tools: list[Tool]) -> str:
    schema = {"name": "tool_call", "strict": True, "schema": reply_schema(tools)}
    request = fitted(
        model=os.environ["OPENAI_MODEL"],
        messages=messages,
        response_format={"type": "json_schema", "json_schema": schema},
        temperature=0,
    )
    return json_of(OpenAI().chat.completions.create(**request)) or "(nothing)"


def reply_schema(tools: list[Tool]) -> dict[str, Any]:
    """One tool's name, with that tool's arguments."""
    calls = []
    for tool in tools:
        name = {"type": "string", "enum": [tool.name]}
        calls.append(closed({"tool": name, "arguments": closed(tool.input_schema["properties"])}))
    return closed({"call": {"anyOf": calls}})  # `anyOf` may not be the outermost part.


def closed(properties: dict[str, Any]) -> dict[str, Any]:
    """The schema of an object that has exactly these properties, as strict mode demands."""
    rules = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties} | rules


def validate(text: str, tools: list[Tool]) -> dict[str, Any]:
    """A known tool with arguments that fit it, or a ValueError. A valid call can still be wrong."""
    schemas = {tool.name: tool.input_schema for tool in tools}
    try:
        reply = json.loads(text)
    except ValueError as error:
        raise ValueError(f"That is not JSON: {error}.") from error
    match reply.get("call", reply) if isinstance(reply, dict) else reply:  # With or without "call".
        case {"tool": NO_TOOL.name}:
            return {"tool": NO_TOOL.name, "arguments": {}}
        case {"tool": str(name), "arguments": arguments} if name in schemas:
            try:  # The server would silently drop an argument that it does not know.
                jsonschema.validate(arguments, schemas[name] | {"additionalProperties": False})
            except jsonschema.ValidationError as error:
                raise ValueError(f"The arguments of {name} are wrong: {error.message}.") from error
            return {"tool": name, "arguments": arguments}
    raise ValueError(f'Give "arguments", and a "tool" that is one of: {", ".join(schemas)}.')


if __name__ == "__main__":
    from ladder import main  # The course: replay, flags, --json and --trace.

    main(answer, QUESTIONS)
