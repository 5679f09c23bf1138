"""Keep a history of thoughts."""

from typing import Any


def add_thought(history: list[dict[str, Any]], thought: dict[str, Any]) -> None:
    numbers = {earlier["thought_number"] for earlier in history}
    for field in ("revises_thought", "branch_from_thought"):
        if thought.get(field) is not None and thought[field] not in numbers:
            raise ValueError(f"{field} names a thought that does not exist.")
    history.append(thought)
