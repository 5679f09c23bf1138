"""A conversation that outgrows the window.

    keep       send it all, while it fits
    drop       forget the oldest turn
    summary    drop it, but keep its gist
    reference  store large results aside
    tools      offer only two tools

New since 06f: the loop makes room before each request, since a model can read only so much.
The same six questions are asked with each method above, and each loses something.

    python demos/11b_context.py
    python demos/11b_context.py --method summary
    python demos/11b_context.py "What is in order 1002? | Who ordered it?" --method drop

Capabilities: strong @2 @7 @8; moderate @6; minor @1 @5.
"""

import json
import logging
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from mcp import Client
from mcp.types import Tool
from openai import OpenAI, omit

from helpers.chat_history import READ_RESULT, History, read_result
from helpers.loop_from_06f import as_function, conclude, execute
from helpers.providers import fitted, message_of
from helpers.scored_chat import CONVERSATION, compare
from helpers.server_address import server_address

log = logging.getLogger("lesson")
HERE = Path(__file__).resolve().parent

QUESTIONS = ["the sample conversation"]
SERVER = server_address(HERE / "06e_orders_server.py")
MOST_STEPS = 5
WINDOW = 1400  # Tokens. Far below any real model's, so that six questions are enough to fill it.
LARGE = 300  # Characters in a result.
Method = Literal["keep", "drop", "summary", "reference", "tools"]
SUMMARISE = (
    "Summarise this conversation in two sentences. Keep what the user said about themselves."
)


async def agent(
    client: Client, tools: dict[str, Tool], history: History, question: str, method: Method
) -> tuple[str, str]:
    """06f's loop. Every method but `keep` drops a turn if it must."""
    turn = [{"role": "user", "content": question}]
    history.turns.append(turn)
    if method == "tools":
        tools = relevant(tools, question)
    if method == "reference":
        tools = tools | {READ_RESULT.name: READ_RESULT}
    functions = [as_function(tool) for tool in tools.values()]
    for _ in range(MOST_STEPS):
        while (size := estimate_tokens(history.messages(), functions)) > WINDOW:  # New: make room.
            if method == "keep" or len(history.turns) == 1:
                return "gave_up", f"About {size} tokens do not fit in a window of {WINDOW}."
            forget_oldest_turn(history, summarise=method == "summary")
        reply = complete(history, history.messages(), functions)
        turn.append(reply)
        if not reply.get("tool_calls"):
            return conclude(history.messages())
        for call in reply["tool_calls"]:
            if method == "reference" and call["function"]["name"] == READ_RESULT.name:
                result = read_result(history, call["function"]["arguments"], LARGE)
            else:
                result = await execute(client, tools, call)
            result = by_reference(history, result) if method == "reference" else result
            turn.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    return "gave_up", f"No answer in {MOST_STEPS} steps."


def estimate_tokens(messages: list[Any], functions: list[Any]) -> int:
    """Only the model's server knows the true count, and it tells you afterwards."""
    return round(len(json.dumps([messages, functions])) / 3.5)


def forget_oldest_turn(history: History, summarise: bool) -> None:
    """A whole turn goes at once: a result without its call makes a provider refuse the request."""
    turn = history.turns.pop(0)
    log.info("Dropped: %s", turn[0]["content"])
    if summarise:
        spoken = [m for m in turn if m["role"] != "tool" and m.get("content")]
        lines = [f"{m['role']}: {m['content']}" for m in spoken]
        text = "\n".join([history.summary, *lines, "", SUMMARISE]).strip()
        reply = complete(history, [{"role": "user", "content": text}], [])
        history.summary = reply.get("content", "").strip() or history.summary
        log.info("Summary: %s", history.summary)


def by_reference(history: History, result: str) -> str:
    """A large result stays with the code. The model gets its opening, and a way to the rest."""
    if len(result) <= LARGE:
        return result
    history.stored.append(result)
    log.info("Stored: a result of %d characters", len(result))
    return f"{result[:LARGE]}... (the rest is stored)"


def relevant(tools: dict[str, Tool], question: str) -> dict[str, Tool]:
    """The two tools whose name and description share the most words with the question."""

    def words(text: str) -> set[str]:
        return set(re.findall(r"[a-z]{4,}", text.lower()))

    def shared(name: str) -> int:
        return len(words(question) & words(f"{name} {tools[name].description}"))

    best = sorted(tools, key=shared, reverse=True)[:2]
    log.info("Offered: %s", ", ".join(best))
    return {name: tools[name] for name in best}


def complete(history: History, messages: list[Any], functions: list[Any]) -> dict[str, Any]:
    """06f's `propose`, which also notes the request's true size."""
    model = os.environ["OPENAI_MODEL"]
    request = fitted(model=model, messages=messages, tools=functions or omit, temperature=0)
    unguided = {"Tool-Guidance": "off"}  # Or the count would include the guidance's examples.
    response = OpenAI().chat.completions.create(**request, extra_headers=unguided)
    tokens = response.usage.prompt_tokens if response.usage else None
    history.counted.append(tokens or 0)  # Not every server counts.
    return message_of(response)


async def answer(
    question: str,
    *,
    method: Annotated[Sequence[Method], "try only this way; repeat for more"] = (),
) -> tuple[str, Any]:
    own = [part.strip() for part in question.split("|") if part.strip()]
    questions = list(CONVERSATION) if question == QUESTIONS[0] else own
    seconds = float(os.environ.get("MCP_SECONDS", 20))
    async with Client(SERVER, read_timeout_seconds=seconds) as client:
        return "answered", await compare(agent, client, questions, method or get_args(Method))


if __name__ == "__main__":
    from ladder import main  # The course: replay, flags, --json and --trace.

    main(answer, QUESTIONS)
