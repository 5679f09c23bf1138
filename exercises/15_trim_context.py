"""Write a context trimmer. Do this after lesson 11b.

`messages` is a conversation, as dicts: perhaps a system prompt, and then one turn or more. A turn
is a user message and all that follows it, up to the next user message. `count(message)` gives one
message's tokens. Return a conversation, in the same order, whose tokens add up to `budget` or less.
Lose no more than you must:

1. Drop whole turns, oldest first, until it fits. Part of a turn could hold a tool result without
   its call, which a provider refuses. Never drop the system prompt or the newest turn.
2. If it is still too long, replace the content of the newest turn's tool results with REMOVED,
   oldest first, until it fits. Skip a result if that would not make it smaller.
3. If it is too long even then, raise ValueError.

Change neither the caller's list nor the dicts in it: the caller keeps the full history.

    ladder check 15
    ladder hint 15
"""

from collections.abc import Callable
from typing import Any

Message = dict[str, Any]

REMOVED = "(This result was removed to save space.)"


def trim(messages: list[Message], budget: int, count: Callable[[Message], int]) -> list[Message]:
    raise NotImplementedError  # Replace this line.
