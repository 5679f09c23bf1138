"""Keep a history of thoughts.

A thought is a dict with "thought_number", and perhaps "revises_thought" or "branch_from_thought".
Append it to `history`. If it names a thought that is not in the history, raise ValueError instead,
and leave the history as it was.

    ladder check 08
    ladder hint 08
"""

from typing import Any


def add_thought(history: list[dict[str, Any]], thought: dict[str, Any]) -> None:
    raise NotImplementedError  # Replace this line.
