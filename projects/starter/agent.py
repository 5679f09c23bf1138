"""An agent over server.py. The model proposes each call; this code validates and executes it."""

import argparse
import asyncio
import json
import sys
from pathlib import Path
from typing import Any, TextIO

from mcp import Client, ConnectionClosedError, MCPError, StdioServerParameters
from mcp.types import Tool
from openai import OpenAIError
from providers import fitted, load_env, message_of
from replay import Model, NoModel, open_model

HERE = Path(__file__).resolve().parent
SERVER = StdioServerParameters(command=sys.executable, args=[str(HERE / "server.py")])
MOST_STEPS = 8

QUESTION = "Where is the spare key?"
PROMPT = """\
You answer from the user's notes. Reply with a tool call, and nothing else, until a tool result \
holds the fact that the user asked for. Never guess an id or a fact."""

FAILED = "Failed: "
NOT_APPROVED = FAILED + "The user did not approve this call."


def show(text: str, file: TextIO | None = None) -> None:
    """A terminal obeys control characters, so any that a model or a tool wrote are replaced."""
    shown = "".join(c if c.isprintable() or c == "\n" else "?" for c in text)
    file = file or sys.stderr
    encoding = file.encoding or "utf-8"  # A console's code page may lack a character.
    print(shown.encode(encoding, "backslashreplace").decode(encoding), file=file)


def as_function(tool: Tool) -> Any:
    """An MCP tool in the shape that the model's API wants. The schema goes across as it is."""
    about = {"name": tool.name, "description": tool.description or ""}
    return {"type": "function", "function": about | {"parameters": tool.input_schema}}


def propose(model: Model, messages: list[Any], tools: dict[str, Tool]) -> dict[str, Any]:
    """The model's next message: tool calls, or words."""
    request = fitted(
        model=model.name,
        messages=messages,
        tools=[as_function(tool) for tool in tools.values()],
        temperature=0,
    )
    return message_of(model.client.chat.completions.create(**request))


def validate(name: str, given: str, tools: dict[str, Tool]) -> dict[str, Any]:
    """The call's arguments, or a ValueError. The server checks their types and values."""
    if name not in tools:
        raise ValueError(f"There is no tool named {name}. Tools: {', '.join(tools)}.")
    try:
        arguments = json.loads(given or "{}")
    except ValueError as error:
        raise ValueError(f"The arguments are not JSON: {error}.") from error
    known = tools[name].input_schema.get("properties", {})
    if not isinstance(arguments, dict) or arguments.keys() - known:  # A server drops the rest.
        raise ValueError(f"{name} takes a JSON object with only: {', '.join(known) or 'nothing'}.")
    return arguments


def approved(tool: Tool) -> bool:
    """Ask, unless the server says that the tool only reads. Anything but yes means no."""
    if tool.annotations and tool.annotations.read_only_hint:
        return True
    show(f"Approval: {tool.name} may change something. Run it? [y/N]")
    return sys.stdin.readline().strip().lower() in ("y", "yes")


async def call_tool(client: Client, name: str, arguments: dict[str, Any]) -> str:
    """The result as text. A failure is a result too: the model reads it, and may try again."""
    try:
        result = await client.call_tool(name, arguments)
    except ConnectionClosedError:  # With the server gone, there is nothing left to try.
        raise
    except (MCPError, RuntimeError) as error:  # A refusal, a time-out, or a result off its schema.
        return f"{FAILED}{error}"
    text = "\n".join(b.text if b.type == "text" else f"[{b.type}]" for b in result.content)
    if result.is_error:
        return FAILED + text
    value = text if result.structured_content is None else result.structured_content
    if isinstance(value, dict) and list(value) == ["result"]:  # How the SDK wraps a plain value.
        value = value["result"]
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


async def execute(client: Client, tools: dict[str, Tool], proposed: Any) -> str:
    """One proposed call is validated, approved and run."""
    name, given = proposed["function"]["name"], proposed["function"]["arguments"]
    show(f"Model wrote: tool call {name} {given}")
    try:
        arguments = validate(name, given, tools)
    except ValueError as fault:
        return f"{FAILED}{fault}"
    return await call_tool(client, name, arguments) if approved(tools[name]) else NOT_APPROVED


def conclude(messages: list[Any]) -> tuple[str, str]:
    """The last message holds no call. It is an answer only if a tool has supplied some fact."""
    words = messages[-1].get("content", "").strip()
    if not words:
        return "gave_up", "The model's reply was empty, or cut off."
    if "<tool_call>" in words or '"arguments"' in words:
        return "gave_up", f"The model wrote a call as text, so it did not run: {words}"
    if all(m["content"].startswith(FAILED) for m in messages if m["role"] == "tool"):
        return "declined", f"No tool gave a result. The model said: {words}"
    return "answered", words


async def agent(
    model: Model, client: Client, tools: dict[str, Tool], messages: list[Any]
) -> tuple[str, str]:
    """The loop. `messages` is all that the model remembers, and it grows with every step."""
    for _ in range(MOST_STEPS):
        reply = propose(model, messages, tools)
        messages.append(reply)
        if not reply.get("tool_calls"):
            return conclude(messages)
        for proposed in reply["tool_calls"]:
            result = await execute(client, tools, proposed)
            if result == NOT_APPROVED:  # Stop here, so that the model cannot look for a way round.
                return "declined", "A call was not approved, so it did not run."
            show(f"Sent back: {result}")
            messages.append({"role": "tool", "tool_call_id": proposed["id"], "content": result})
    return "gave_up", f"No answer in {MOST_STEPS} steps."


async def answer(question: str, model: Model, server: Any = SERVER) -> tuple[str, str]:
    """A status (answered, declined, gave_up or error), and the answer or the reason for none."""
    messages = [{"role": "system", "content": PROMPT}, {"role": "user", "content": question}]
    async with Client(server, read_timeout_seconds=20) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        try:
            return await agent(model, client, tools, messages)
        except (NoModel, OpenAIError) as error:
            return "error", str(error)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("question", nargs="?", default=QUESTION)
    parser.add_argument("--record", action="store_true", help="save a live model's replies")
    flags = parser.parse_args()
    load_env(HERE / ".env")
    try:
        model = open_model(flags.record)
        show(f"Model: {model.name}, {model.source}\nQuestion: {flags.question}")
        status, words = asyncio.run(answer(flags.question, model))
    except* NoModel as errors:
        status, words = "error", str(errors.exceptions[0])
    except* MCPError:  # `except*` finds it inside the groups that the MCP client wraps it in.
        status, words = "error", "The server stopped, or did not reply. Try: python server.py"
    show(f"{status}: {words}", sys.stdout)
    sys.exit(0 if status in ("answered", "declined") else 1)
