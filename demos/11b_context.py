"""A conversation that outgrows the window.

Every request holds the whole conversation, and a model can read only so much. The same six
questions are asked five times, with one way of making room each time. Each way loses something.

    python demos/11b_context.py
    python demos/11b_context.py --method summary
    python demos/11b_context.py "What is in order 1002? | Who ordered it?" --method drop

Capabilities: strong @2 @7 @8; moderate @6; minor @1 @5.
"""

import json
import logging
import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from mcp import Client, StdioServerParameters
from mcp.types import Tool
from openai import OpenAI, omit

from helpers.loop_from_06f import FAILED, PROMPT, as_function, conclude, execute, list_tools
from helpers.providers import fitted, message_of

log = logging.getLogger("lesson")
HERE = Path(__file__).resolve().parent

QUESTIONS = ["the sample conversation"]
CONVERSATION = {  # Each question, and a fact that its answer must hold.
    "I am at gate 7 today. What item is in order 1008?": "batteries",
    "How many orders does customer C-41 have?": "23",
    "Where is shipment S-775?": "Yilan",
    "Where is Blue Heron based?": "Tainan",
    "How many spokes did customer C-41 order?": "900",
    "Which gate am I at?": "7",
}
SERVER = StdioServerParameters(command=sys.executable, args=[str(HERE / "06e_orders_server.py")])
MOST_STEPS = 5
WINDOW = 1400  # Tokens. Far below any real model's, so that six questions are enough to fill it.
LARGE = 300  # Characters in a result.
Method = Literal["keep", "drop", "summary", "reference", "tools"]

SUMMARISE = (
    "Summarise this conversation in two sentences. Keep what the user said about themselves."
)
READ_RESULT = Tool(
    name="read_result",
    description="Find a word, such as an item, in the stored rest of a long result.",
    input_schema={"type": "object", "properties": {"word": {"type": "string"}}},
)


@dataclass
class Memory:
    system: str
    turns: list[list[Any]] = field(default_factory=list)  # Each starts with the user's question.
    summary: str = ""
    stored: list[str] = field(default_factory=list)
    counted: list[int] = field(
        default_factory=list
    )  # Each request's tokens, by the model's server.

    def messages(self) -> list[Any]:
        earlier = [
            {"role": "user", "content": "What have we said so far?"},
            {"role": "assistant", "content": self.summary},
        ]
        kept = [message for turn in self.turns for message in turn]
        return [
            {"role": "system", "content": self.system},
            *(earlier if self.summary else []),
            *kept,
        ]


def estimate_tokens(messages: list[Any], functions: list[Any]) -> int:
    """Only the model's server knows the true count, and it tells you afterwards."""
    return round(len(json.dumps([messages, functions])) / 3.5)


def complete(memory: Memory, messages: list[Any], functions: list[Any]) -> dict[str, Any]:
    request = fitted(
        model=os.environ["OPENAI_MODEL"], messages=messages, tools=functions or omit, temperature=0
    )
    response = OpenAI().chat.completions.create(**request)
    memory.counted.append(response.usage and response.usage.prompt_tokens or 0)
    return message_of(response)


def forget_oldest_turn(memory: Memory, summarise: bool) -> None:
    """A whole turn goes at once: a result without its call makes a provider refuse the request."""
    turn = memory.turns.pop(0)
    log.info("Dropped: %s", turn[0]["content"])
    if summarise:
        said = [
            f"{m['role']}: {m['content']}" for m in turn if m["role"] != "tool" and m.get("content")
        ]
        text = "\n".join([memory.summary, *said, "", SUMMARISE]).strip()
        reply = complete(memory, [{"role": "user", "content": text}], [])
        memory.summary = reply.get("content", "").strip() or memory.summary
        log.info("Summary: %s", memory.summary)


def by_reference(memory: Memory, result: str) -> str:
    """A large result stays with the code. The model gets its opening, and a way to the rest."""
    if len(result) <= LARGE:
        return result
    memory.stored.append(result)
    log.info("Stored: a result of %d characters", len(result))
    return f"{result[:LARGE]}... (the rest is stored)"


def read_result(memory: Memory, given: str) -> str:
    """The stored records, each from `{` to `}`, that hold the word."""
    log.info("Model wrote: tool call read_result %s", given)
    try:
        word = json.loads(given)["word"].casefold()
    except (ValueError, LookupError, TypeError, AttributeError):
        return FAILED + 'Give one argument, "word".'
    records = re.findall(r"\{[^{}]*\}", "".join(memory.stored))
    found = " ".join(record for record in records if word in record.casefold())[:LARGE]
    log.info("Read back: %s", found or "nothing")
    return found or f"{FAILED}No stored record holds {word!r}."


def relevant(tools: dict[str, Tool], question: str) -> dict[str, Tool]:
    """The two tools whose name and description share the most words with the question."""

    def words(text: str) -> set[str]:
        return set(re.findall(r"[a-z]{4,}", text.lower()))

    def shared(name: str) -> int:
        return len(words(question) & words(f"{name} {tools[name].description}"))

    best = sorted(tools, key=shared, reverse=True)[:2]
    log.info("Offered: %s", ", ".join(best))
    return {name: tools[name] for name in best}


async def agent(
    client: Client, tools: dict[str, Tool], memory: Memory, question: str, method: Method
) -> tuple[str, str]:
    """06f's loop, which now makes room before each request."""
    memory.turns.append(turn := [{"role": "user", "content": question}])
    if method == "tools":
        tools = relevant(tools, question)
    if method == "reference":
        tools = tools | {READ_RESULT.name: READ_RESULT}
    functions = [as_function(tool) for tool in tools.values()]
    for _ in range(MOST_STEPS):
        while (size := estimate_tokens(memory.messages(), functions)) > WINDOW:
            if method == "keep" or len(memory.turns) == 1:
                return "gave_up", f"About {size} tokens do not fit in a window of {WINDOW}."
            forget_oldest_turn(memory, summarise=method == "summary")
        turn.append(reply := complete(memory, memory.messages(), functions))
        if not reply.get("tool_calls"):
            return conclude(memory.messages())
        for proposed in reply["tool_calls"]:
            if method == "reference" and proposed["function"]["name"] == READ_RESULT.name:
                result = read_result(memory, proposed["function"]["arguments"])
            else:
                result = await execute(client, tools, proposed)
            result = by_reference(memory, result) if method == "reference" else result
            turn.append({"role": "tool", "tool_call_id": proposed["id"], "content": result})
    return "gave_up", f"No answer in {MOST_STEPS} steps."


async def converse(questions: list[str], method: Method) -> dict[str, Any]:
    """One whole conversation, and what it cost. Only the sample's answers can be marked."""
    async with Client(SERVER, read_timeout_seconds=float(os.getenv("MCP_SECONDS", 20))) as client:
        listed = await list_tools(client)
        tools = {n: t for n, t in listed.items() if t.annotations and t.annotations.read_only_hint}
        memory = Memory(f"{client.instructions}\n\n{PROMPT}")
        marks = ""
        for question in questions:
            log.info("User: %s", question)
            status, words = await agent(client, tools, memory, question, method)
            log.info("Agent: %s", words)
            if memory.turns[-1][-1]["role"] != "assistant" or status == "gave_up":
                memory.turns.pop()  # An unfinished turn would spoil the next request.
            fact = CONVERSATION.get(question)
            right = fact and status != "gave_up" and re.search(rf"\b{fact}\b", words, re.IGNORECASE)
            marks += "?" if not fact else "+" if right else "-"
    return {"marks": marks, "largest": max(memory.counted, default=0), "all": sum(memory.counted)}


async def answer(
    question: str,
    *,
    method: Annotated[Sequence[Method], "try only this way; repeat for more"] = (),
) -> tuple[str, Any]:
    own = [part.strip() for part in question.split("|") if part.strip()]
    questions = list(CONVERSATION) if question == QUESTIONS[0] else own
    lines = ["method     answers  largest request  tokens read in all"]
    for name in method or get_args(Method):
        log.info("Method: %s", name)
        row = await converse(questions, name)
        lines.append(f"{name:<11}{row['marks']:<9}{row['largest']:>15}{row['all']:>20}")
    return "answered", "\n".join(lines)


if __name__ == "__main__":
    from ladder import main  # The course: replay, flags, --json and --trace.

    main(answer, QUESTIONS)
