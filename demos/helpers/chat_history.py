"""What lesson 11b keeps of a conversation, and the tool that searches its stored results."""

import json
import logging
import re
from dataclasses import dataclass, field
from typing import Any

from mcp.types import Tool

from .mcp_replies import FAILED

log = logging.getLogger("lesson")

READ_RESULT = Tool(
    name="read_result",
    description="Find a word, such as an item, in the stored rest of a long result.",
    input_schema={"type": "object", "properties": {"word": {"type": "string"}}},
)


@dataclass
class History:
    system: str
    turns: list[list[Any]] = field(default_factory=list)  # Each starts with the user's question.
    summary: str = ""  # Of the turns that were dropped.
    stored: list[str] = field(default_factory=list)  # Results that were too large to show.
    counted: list[int] = field(default_factory=list)  # Each request's true size, in tokens.

    def messages(self) -> list[Any]:
        """What the model is sent: the system message, any summary, and the turns that are left."""
        messages = [{"role": "system", "content": self.system}]
        if self.summary:
            messages.append({"role": "user", "content": "What have we said so far?"})
            messages.append({"role": "assistant", "content": self.summary})
        return messages + [message for turn in self.turns for message in turn]


def read_result(history: History, given: str, most: int) -> str:
    """The stored records, each from `{` to `}`, that hold the word: `most` characters of them."""
    log.info("Model wrote: tool call read_result %s", given)
    try:
        word = json.loads(given)["word"].casefold()
    except (ValueError, LookupError, TypeError, AttributeError):
        return FAILED + 'Give one argument, "word".'
    records = re.findall(r"\{[^{}]*\}", "".join(history.stored))
    found = " ".join(record for record in records if word in record.casefold())[:most]
    log.info("Read back: %s", found or "nothing")
    return found or f"{FAILED}No stored record holds {word!r}."
