"""The agent loop.

The model is offered an MCP server's tools as native tools. Code runs each call that it makes and
sends the result back, until it answers in words. A step limit and your approval keep it in bounds.

    python demos/06f_mcp_agent_loop.py
    python demos/06f_mcp_agent_loop.py "Cancel order 1004."
    python demos/06f_mcp_agent_loop.py --chat --server "python my_server.py"

Capabilities: strong @2 @7 @8 @9; moderate @1 @6; minor @4 @5.
"""

import json
import logging
import os
import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

from mcp import Client, ConnectionClosedError, MCPError, StdioServerParameters
from mcp.types import Tool
from openai import OpenAI, OpenAIError

from helpers.providers import cause_of, fitted, message_of
from helpers.server_address import server_address

log = logging.getLogger("lesson")
HERE = Path(__file__).resolve().parent

QUESTIONS = [
    "Look up order 1003, and tell me where it is now.",
    "Cancel order 1004.",
    "When will order 1003 arrive?",
    "Why is order 1006 late?",
    "Where is order 9999?",
]
SERVER = StdioServerParameters(command=sys.executable, args=[str(HERE / "06e_orders_server.py")])
MOST_STEPS = 8

PROMPT = """\
Reply with a tool call, and nothing else, until a tool result holds the fact that the user asked \
for. A question often takes two calls: the first gives an id, and the second looks that id up. \
Never guess an id or a fact."""

FAILED = "Failed: "
NOT_APPROVED = FAILED + "The user did not approve this call."


async def list_tools(client: Client) -> dict[str, Tool]:
    tools: dict[str, Tool] = {}
    cursor = None
    for _ in range(100):  # A server gives its list a page at a time.
        page = await client.list_tools(cursor=cursor)
        tools |= {tool.name: tool for tool in page.tools}
        if (cursor := page.next_cursor) is None:
            return tools
    raise ConnectionError("The server's list of tools has no end.")


def as_function(tool: Tool) -> Any:
    """An MCP tool in the shape that the model's API wants. The schema goes across as it is."""
    about = {"name": tool.name, "description": tool.description or ""}
    return {"type": "function", "function": about | {"parameters": tool.input_schema}}


def propose(messages: list[Any], tools: dict[str, Tool]) -> dict[str, Any]:
    """The model's next message: tool calls, or words."""
    request = fitted(
        model=os.environ["OPENAI_MODEL"],
        messages=messages,
        tools=[as_function(tool) for tool in tools.values()],
        temperature=0,
    )
    response = OpenAI().chat.completions.create(**request)
    return message_of(response)


def validate(name: str, given: str, tools: dict[str, Tool]) -> dict[str, Any]:
    """The call's arguments, or a ValueError. The server checks their types and values."""
    if name not in tools:
        raise ValueError(f"There is no tool named {name}. Tools: {', '.join(tools)}.")
    try:
        arguments = json.loads(given or "{}")
    except ValueError as error:
        raise ValueError(f"The arguments are not JSON: {error}.") from error
    if not isinstance(arguments, dict):
        raise ValueError("The arguments must be a JSON object.")
    schema = tools[name].input_schema
    known = schema.get("properties")
    if known and not schema.get("additionalProperties") and arguments.keys() - known:
        raise ValueError(f"{name} takes only: {', '.join(known)}.")  # A server drops the rest.
    return arguments


def approved(call: dict[str, Any], tool: Tool) -> bool:
    """Ask, unless the server says that the tool only reads. Anything but yes means no."""
    if tool.annotations and tool.annotations.read_only_hint:
        return True
    log.warning("Approval: %s may change something. Run it? [y/N]", json.dumps(call))
    return sys.stdin.readline().strip().lower() in ("y", "yes")


async def call_tool(client: Client, call: dict[str, Any]) -> str:
    """The result as text. A failure is a result too: the model reads it, and may try again."""
    try:
        result = await client.call_tool(call["tool"], call["arguments"])
    except ConnectionClosedError:  # With the server gone, there is nothing left to try.
        raise
    except (MCPError, RuntimeError) as error:  # A refusal, a time-out, or a result off its schema.
        log.info("Tool error: %(error)s", call | {"error": str(error)})
        return f"{FAILED}{error}"
    text = "\n".join(b.text if b.type == "text" else f"[{b.type}]" for b in result.content)
    if result.is_error:
        log.info("Tool error: %(error)s", call | {"error": text})
        return FAILED + text
    value = text if result.structured_content is None else result.structured_content
    if isinstance(value, dict) and list(value) == ["result"]:  # How the SDK wraps a plain value.
        value = value["result"]
    log.info("Tool result: %(result)s", call | {"result": value})
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


async def execute(client: Client, tools: dict[str, Tool], proposed: Any, yes: bool = False) -> str:
    """One proposed call is validated, approved and run."""
    name, given = proposed["function"]["name"], proposed["function"]["arguments"]
    log.info("Model wrote: tool call %s %s", name, given)
    try:
        call = {"tool": name, "arguments": validate(name, given, tools)}
    except ValueError as fault:
        log.error("Code refused: %s", fault)
        return f"{FAILED}{fault}"
    if not (yes or approved(call, tools[name])):
        return NOT_APPROVED
    return await call_tool(client, call)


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
    client: Client, tools: dict[str, Tool], messages: list[Any], yes: bool = False
) -> tuple[str, str]:
    """The loop. `messages` is all that the model remembers, and it grows with every step."""
    for _ in range(MOST_STEPS):
        reply = propose(messages, tools)
        messages.append(reply)
        if not reply.get("tool_calls"):
            return conclude(messages)
        refused = False
        for proposed in reply["tool_calls"]:
            result = await execute(client, tools, proposed, yes)
            messages.append({"role": "tool", "tool_call_id": proposed["id"], "content": result})
            refused = refused or result == NOT_APPROVED
        if refused:  # Stop here, so that the model cannot look for a way round.
            return "declined", "A call was not approved, so it did not run. --yes approves all."
    return "gave_up", f"No answer in {MOST_STEPS} steps."


def typed_questions() -> Iterator[str]:
    while True:
        print("You> ", end="", file=sys.stderr, flush=True)
        line = sys.stdin.readline()
        if not line or line.strip().lower() in ("exit", "quit"):
            return
        if line.strip():
            log.info("Question: %(question)s", {"question": line.strip()})
            yield line.strip()


async def answer(
    question: str,
    *,
    server: Annotated[str, "another server's command or URL"] = "",
    chat: Annotated[bool, "keep the conversation going"] = False,
    yes: Annotated[bool, "run every tool without asking"] = False,
) -> tuple[str, Any]:
    address = server_address(server) if server.strip() else SERVER
    seconds = float(os.environ.get("MCP_SECONDS", 20))  # With no limit, the SDK waits for ever.
    async with Client(address, read_timeout_seconds=seconds) as client:
        tools = await list_tools(client)
        log.info("Discovered: %s", ", ".join(tools))
        system = f"{client.instructions or ''}\n\n{PROMPT}".strip()
        messages: list[Any] = [{"role": "system", "content": system}]
        if not chat:
            messages.append({"role": "user", "content": question})
            return await agent(client, tools, messages, yes)

        status, words = "declined", "No question was asked."
        for asked in chain([question] if question else [], typed_questions()):
            turn = [*messages, {"role": "user", "content": asked}]
            try:
                status, words = await agent(client, tools, turn, yes)
            except OpenAIError as error:  # One failed request need not end the chat.
                status, words = "error", cause_of(error)
            if turn[-1]["role"] == "tool":  # Some providers want the model's words after a result.
                turn.append({"role": "assistant", "content": words})
            if turn[-1]["role"] == "assistant" and turn[-1].get("content"):
                messages = turn
            log.info("Answer: %(answer)s", {"status": status, "answer": words})
        return status, words


if __name__ == "__main__":
    from ladder import main  # The course: replay, flags, --json and --trace.

    main(answer, QUESTIONS)
