"""Write a context trimmer."""

from collections.abc import Callable
from typing import Any

Message = dict[str, Any]

REMOVED = "(This result was removed to save space.)"


def trim(messages: list[Message], budget: int, count: Callable[[Message], int]) -> list[Message]:
    def fits(conversation: list[Message]) -> bool:
        return sum(map(count, conversation)) <= budget

    starts = [index for index, message in enumerate(messages) if message["role"] == "user"]
    system = messages[: starts[0]]
    for start in starts:  # A cut just before a user message never parts a call from its result.
        kept = system + messages[start:]
        if fits(kept):
            return kept

    for index, message in enumerate(kept):  # Only the system prompt and the newest turn are left.
        shorter = message | {"content": REMOVED}  # A new dict, with the same tool_call_id.
        if message["role"] == "tool" and count(shorter) < count(message):
            kept[index] = shorter
            if fits(kept):
                return kept
    raise ValueError(f"The newest turn cannot be made to fit in {budget} tokens.")
