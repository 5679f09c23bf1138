"""What a thought holds, and how a history of them is drawn. Lesson 08 and its server share this."""

from pydantic import BaseModel, Field
from rich.console import Console
from rich.text import Text
from rich.tree import Tree


class Step(BaseModel, extra="forbid", validate_by_name=True):
    description: str
    expected_outcome: str = Field(validation_alias="expectedOutcome")
    recommended_tools: list[str] = Field([], validation_alias="recommendedTools")


class Thought(BaseModel, extra="forbid"):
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
