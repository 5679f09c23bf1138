"""Lesson 08's tool: what a thought holds, how one joins a history, and how that is drawn.

The lesson, its server and the package's `SequentialThinking` all use this file.
"""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel
from rich.console import Console
from rich.text import Text
from rich.tree import Tree

# A field is named in snake_case or in camelCase. Any other name is refused.
NAMING = ConfigDict(
    alias_generator=to_camel, validate_by_name=True, loc_by_alias=False, extra="forbid"
)


class Step(BaseModel, frozen=True):
    model_config = NAMING

    description: str
    expected_outcome: str
    recommended_tools: list[str] = []


class Thought(BaseModel, frozen=True):
    model_config = NAMING

    thought: str = Field(pattern=r"\S")
    thought_number: int = Field(ge=1)
    total_thoughts: int = Field(ge=1)
    next_thought_needed: bool
    is_revision: bool | None = None
    revises_thought: int | None = None
    branch_from_thought: int | None = None
    branch_id: str | None = None
    needs_more_thoughts: bool | None = None
    current_step: Step | None = None


def think(history: list[Thought], fields: Any) -> dict[str, Any]:
    """The tool. It adds one thought, or raises ValueError and leaves the history as it was."""
    try:
        new = Thought.model_validate(fields)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}." for e in error.errors())
        raise ValueError(" ".join(faults)) from error
    check_references(new, history)
    history.append(new)
    return {
        "thought_number": new.thought_number,
        "total_thoughts": max(new.total_thoughts, new.thought_number),
        "next_thought_needed": new.next_thought_needed,
        "branches": branch_ids(history),
        "thought_history_length": len(history),
    }


def check_references(new: Thought, history: list[Thought]) -> None:
    """A revision or a new branch must name a thought that exists."""
    known = [item.thought_number for item in history]
    for target in (new.revises_thought, new.branch_from_thought):
        if target is not None and target not in known:
            raise ValueError(f"It refers to {target}, but no such thought exists. So far: {known}.")
    if new.is_revision and not new.revises_thought:
        raise ValueError("A revision must name an earlier thought in revises_thought.")
    if new.branch_id and new.branch_id not in branch_ids(history) and not new.branch_from_thought:
        raise ValueError("A new branch must name an earlier thought in branch_from_thought.")


def branch_ids(history: list[Thought]) -> list[str]:
    return list(dict.fromkeys(item.branch_id for item in history if item.branch_id))


def draw(history: list[Thought]) -> None:
    """A revision hangs under the thought that it revises, and a branch under its starting point."""
    root = Tree("Thoughts")
    nodes: dict[int | None, Tree] = {}
    branches: dict[str, Tree] = {}
    for item in history:
        parent = nodes.get(item.branch_from_thought, root)
        if item.branch_id:
            if item.branch_id not in branches:
                branches[item.branch_id] = parent.add(as_text(f"branch {item.branch_id}"))
            parent = branches[item.branch_id]
        mark = " (revision)" if item.revises_thought else ""
        line = as_text(f"{item.thought_number}{mark}. {item.thought}")
        node = nodes[item.thought_number] = nodes.get(item.revises_thought, parent).add(line)
        if step := item.current_step:
            tools = ", ".join(step.recommended_tools) or "none"
            node.add(as_text(f"{step.description} -> {step.expected_outcome} (tools: {tools})"))
    Console(stderr=True, force_jupyter=False).print(root)  # A server's stdout is the protocol's.


def as_text(words: str) -> Text:
    """Neither `rich` markup nor a terminal's control characters take effect."""
    return Text("".join(c if c.isprintable() else ascii(c)[1:-1] for c in words))
