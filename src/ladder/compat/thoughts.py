"""Draw thoughts as a tree, on stderr: an MCP server's stdout belongs to the protocol."""

from rich.console import Console
from rich.text import Text
from rich.tree import Tree

from ladder.finished.tools.thinking import Thought
from ladder.text import printable


def thought_tree(history: list[Thought]) -> Tree:
    """A revision hangs under the thought that it revises, and a branch under its starting point."""
    root = Tree("Thoughts")
    nodes: dict[int, Tree] = {}
    branches: dict[str, Tree] = {}
    for item in history:
        parent = nodes.get(item.branch_from_thought or 0, root)
        if item.branch_id:
            if item.branch_id not in branches:
                branches[item.branch_id] = parent.add(_text(f"branch {item.branch_id}", "cyan"))
            parent = branches[item.branch_id]
        mark = " (revision)" if item.revises_thought else ""
        node = nodes.get(item.revises_thought or 0, parent).add(
            _text(f"{item.thought_number}{mark}. {item.thought}")
        )
        if step := item.current_step:
            tools = ", ".join(step.recommended_tools) or "none"
            node.add(
                _text(f"{step.description} -> {step.expected_outcome} (tools: {tools})", "dim")
            )
        nodes[item.thought_number] = node
    return root


def draw_thoughts(history: list[Thought]) -> None:
    Console(stderr=True, force_jupyter=False).print(thought_tree(history))


def _text(words: str, style: str = "") -> Text:
    return Text(printable(words), style)  # Text, unlike a str, is never read as rich markup.
