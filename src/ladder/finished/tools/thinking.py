"""Sequential thinking as an object: lesson 08's tool, with a history for each conversation."""

from collections.abc import Callable
from typing import Any, TypeAlias

from pydantic import BaseModel

from ladder.errors import ToolFailure
from ladder.helpers import thought_tree

Thought: TypeAlias = thought_tree.Thought
Watcher = Callable[[list[Thought]], None]


class Summary(BaseModel):
    model_config = thought_tree.NAMING

    thought_number: int
    total_thoughts: int
    next_thought_needed: bool
    branches: list[str]
    thought_history_length: int


class SequentialThinking:
    """Holds numbered thoughts, their revisions and their branches. It does no thinking itself.

    `watch` is given a conversation's history after each thought. The default draws it as a tree on
    stderr, and None shows nothing.
    """

    def __init__(self, watch: Watcher | None = thought_tree.draw) -> None:
        self._watch = watch
        self._conversations: dict[str, list[Thought]] = {}

    def think(self, conversation: str = "default", /, **fields: Any) -> Summary:
        """Add one thought, or raise ToolFailure and leave the history as it was."""
        history = self._conversations.setdefault(conversation, [])
        try:
            summary = thought_tree.think(history, fields)
        except ValueError as fault:
            raise ToolFailure(str(fault)) from fault
        if self._watch:
            self._watch(list(history))
        return Summary(**summary)

    def get_history(self, conversation: str = "default") -> list[Thought]:
        return list(self._conversations.get(conversation, []))
