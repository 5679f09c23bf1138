"""What `--chat` does: read questions from the terminal, and keep one conversation going."""

import logging
import sys
from collections.abc import Awaitable, Callable, Iterator
from itertools import chain
from typing import Any

from openai import OpenAIError

from .providers import cause_of

log = logging.getLogger("lesson")

# Takes the conversation and a question. Adds the question and its own steps to that conversation.
Agent = Callable[[list[Any], str], Awaitable[tuple[str, Any]]]


async def chat_with(agent: Agent, messages: list[Any], first: str = "") -> tuple[str, Any]:
    """Put each question to the agent, and give the last outcome. Only whole turns are kept."""
    status, words = "declined", "No question was asked."
    for question in chain([first] if first else [], typed_questions()):
        turn = list(messages)
        try:
            status, words = await agent(turn, question)
        except OpenAIError as error:  # One failed request need not end the chat.
            status, words = "error", cause_of(error)
        if turn[-1]["role"] == "tool":  # Some providers want the model's words after a result.
            turn.append({"role": "assistant", "content": words})
        if turn[-1]["role"] == "assistant" and turn[-1].get("content"):
            messages = turn
        log.info("Answer: %(answer)s", {"status": status, "answer": words})
    return status, words


def typed_questions() -> Iterator[str]:
    """Each line that the user types, until `exit`, `quit` or the end of the input."""
    while True:
        print("You> ", end="", file=sys.stderr, flush=True)
        line = sys.stdin.readline()
        if not line or line.strip().lower() in ("exit", "quit"):
            return
        if line.strip():
            log.info("Question: %(question)s", {"question": line.strip()})
            yield line.strip()
