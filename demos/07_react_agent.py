"""A ReAct agent over HTTP.

One call becomes a loop. The model writes a Thought and an Action, code runs the action and adds
the Observation, and so on until a Final Answer. The client knows no tool until it connects.

    python demos/07_react_agent.py "Add 100 and 44, then find the square root."
    python demos/07_react_agent.py --server http://127.0.0.1:8000/mcp --chat

Capabilities: strong @2 @8 @9; moderate @1 @7; minor @4 @5 @6.
"""

import json
import logging
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

import jsonschema
from mcp import Client, ConnectionClosedError, MCPError, RequestTimeoutError
from mcp.types import CallToolResult, TextContent, Tool
from openai import OpenAI, OpenAIError
from referencing import Registry

from helpers.loop_from_06f import approved
from helpers.providers import cause_of, fitted, text_of
from helpers.server_address import server_address

log = logging.getLogger("lesson")
HERE = Path(__file__).resolve().parent

QUESTIONS = [
    "Calculate (5 + 3) * 2",
    "What is 5 + 7?",
    "What is 10 factorial?",
    "What is the square root of 144?",
    "Calculate 2 to the 8th power, then add 10.",
    "Calculate 5 factorial, then divide by 10.",
    "What is 2 tetrated to 3?",
    "What is the double factorial of 7?",
    "Add 100 and 44, then find the square root.",
]
MOST_STEPS, MOST_REFUSALS, MOST_CHARACTERS = 8, 3, 24_000

PROMPT = """\
Answer by calling tools, one at a time. Never work out a result yourself.

Tools:
{menu}

To call a tool, write Thought, Action and Action Input, then wait for the Observation.
When an Observation answers the question, write Thought and Final Answer.

Examples:
Question: How long is the side of a square of area 49?
Thought: I need the square root of 49.
Action: sqrt
Action Input: {{"a": 49}}
Observation: 7
Thought: Every step is done.
Final Answer: 7

Question: Work out (4! - 4) / 10
Thought: First I need the factorial of 4.
Action: factorial
Action Input: {{"n": 4}}
Observation: 24
Thought: Next I need 24 - 4.
Action: subtract
Action Input: {{"a": 24, "b": 4}}
Observation: 20
Thought: Next I need 20 / 10.
Action: divide
Action Input: {{"a": 20, "b": 10}}
Observation: 2
Thought: Every step is done.
Final Answer: 2"""

# Models like to put a label in **bold**, and JSON in backticks.
ACTION = re.compile(r"Action[*:\s`]+([\w.-]+)[*\s`]+Action Input[*:\s`]+(?:json\s+)?")
FINAL = re.compile(r"Final Answer\**:[*\s]*(\S.*?)(?:\n(?:Observation|Question):|$)", re.DOTALL)
NUMBER = re.compile(r"(?:(?<![\w)])-)?\d+(?:\.\d+)?(?:e[+-]?\d{1,3})?")  # 7, -2.5 or 1e+20.


def describe(tool: Tool) -> str:
    fields = tool.input_schema.get("properties", {}).items()
    takes = ", ".join(
        f"{name}: {f.get('type', 'any')}" for name, f in fields if isinstance(f, dict)
    )
    return f"- {tool.name}: {tool.description} Takes {takes or 'nothing'}"


def propose(messages: list[Any]) -> str:
    """The model's next turn, or "" if it was cut off."""
    request = fitted(
        model=os.environ["OPENAI_MODEL"], messages=messages, stop=["\nObservation:"], temperature=0
    )
    response = OpenAI().chat.completions.create(**request)
    text = text_of(response).strip()
    log.info("Model wrote: %s", text)
    return "" if response.choices[0].finish_reason == "length" else text


def read_action(text: str, tools: dict[str, Tool]) -> tuple[dict[str, Any], str]:
    """The first call, checked, and the turn as the history keeps it. What followed was made up."""
    if not (action := ACTION.search(text)):
        raise ValueError(
            "Write `Action:` with a tool's name and `Action Input:`, or `Final Answer:`."
        )
    if (name := action[1]) not in tools:
        raise ValueError(f"There is no tool named {name}. Tools: {', '.join(tools)}.")
    try:
        arguments, _ = json.JSONDecoder().raw_decode(text, action.end())
        schema = {"additionalProperties": False} | tools[name].input_schema
        jsonschema.validate(arguments, schema, registry=Registry())
    except json.JSONDecodeError as error:
        raise ValueError("Action Input must be a JSON object.") from error
    except jsonschema.ValidationError as error:
        raise ValueError(f"The arguments of {name} are wrong: {error.message}.") from error
    except jsonschema.SchemaError:
        log.warning("Notice: the schema of %s is unusable, so its server must check.", name)
    turn = f"{text[: action.start()]}Action: {name}\nAction Input: {json.dumps(arguments)}"
    return {"tool": name, "arguments": arguments}, turn


def numbers(text: str) -> set[Decimal]:
    text = re.sub(r"(?<=\d),(?=\d{3})", "", text).replace("\N{MINUS SIGN}", "-")
    return set(map(Decimal, NUMBER.findall(text)))


def check_answer(final: str, question: str, results: list[Any]) -> Any:
    """The answer must give a tool's result. The question's numbers may stand beside it."""
    stated, returned = numbers(final), numbers(str(results))
    if invented := stated - returned - numbers(question):
        raise ValueError(f"No tool returned {min(invented)}. Call a tool, or copy an Observation.")
    if (stated or returned) and not stated & returned:
        raise ValueError("No tool returned that. Call a tool, or copy an Observation.")
    bare = final.strip(".* ").replace(",", "").removesuffix(".0")
    return next((result for result in results if str(result) == bare), final)  # "007" stays text.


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


async def react(
    question: str, client: Client, tools: dict[str, Tool], messages: list[Any], yes: bool = False
) -> tuple[str, Any]:
    """The loop. `messages` grows, and a chat's next question starts from it."""
    messages.append({"role": "user", "content": f"Question: {question}"})
    results: list[Any] = []
    previous, refusals = None, 0
    for _ in range(MOST_STEPS):
        if len(json.dumps(messages)) > MOST_CHARACTERS:
            return "gave_up", "The conversation has outgrown the context. Start a new one."
        turn = propose(messages)
        try:
            if (final := FINAL.search(turn)) and not re.search(r"Action\**:", turn):
                value = check_answer(final[1].strip(), question, results)
                messages.append({"role": "assistant", "content": turn[: final.end(1)]})
                return "answered", value
            call, turn = read_action(turn, tools)
            if call == previous:
                raise ValueError("That is a repeated call. Use its result.")
        except ValueError as fault:
            log.error("Code refused: %s", fault)
            observation, refusals = f"Error: {fault}", refusals + 1
            if refusals == MOST_REFUSALS:
                return "gave_up", f"{refusals} replies in a row were refused."
        else:
            if not (yes or approved(call, tools[call["tool"]])):
                return "declined", "A call was not approved, so it did not run. --yes approves all."
            observation, previous, refusals = await observe(client, call, results), call, 0
        messages.append({"role": "assistant", "content": turn or "(an unusable reply)"})
        messages.append({"role": "user", "content": f"Observation: {observation[:5000]}"})
    return "gave_up", f"No answer in {MOST_STEPS} steps."


@contextmanager
def own_server() -> Iterator[str]:
    """Start the math server on a free port, give its URL, and stop it afterwards."""
    command = [sys.executable, str(HERE / "07_react_server.py"), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            if not (url := re.search(r"http://\S+", process.stdout.readline())):
                raise ConnectionError("The math server did not start. Run it alone to see why.")
            yield url[0]
        finally:
            process.kill()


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
    server: Annotated[str, "a running server's URL; without it the lesson starts its own"] = "",
    chat: Annotated[bool, "keep the conversation going"] = False,
    yes: Annotated[bool, "run every tool without asking"] = False,
) -> tuple[str, Any]:
    seconds = float(os.environ.get("MCP_SECONDS", 20))
    with nullcontext(server) if server else own_server() as address:
        async with Client(server_address(address), read_timeout_seconds=seconds) as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            log.info("Discovered: %s", ", ".join(tools))

            menu = "\n".join(map(describe, tools.values()))
            messages = [{"role": "system", "content": PROMPT.format(menu=menu)}]
            if not chat:
                return await react(question, client, tools, messages, yes)

            status, value = "declined", "No question was asked."
            for asked in chain([question] if question else [], typed_questions()):
                before = list(messages)
                try:
                    status, value = await react(asked, client, tools, messages, yes)
                except OpenAIError as error:  # One failed request need not end the chat.
                    status, value, messages = "error", cause_of(error), before
                log.info("Answer: %(answer)s", {"status": status, "answer": value})
            return status, value


if __name__ == "__main__":
    from ladder import main  # The course: replay, flags, --json and --trace.

    main(answer, QUESTIONS)
