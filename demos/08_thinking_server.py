"""Sequential thinking as an MCP server over stdio.

`sequential_thinking` takes snake_case fields. `sequentialthinking` is the same tool under the
reference server's name and camelCase fields. A `conversation_id` keeps histories apart.
"""

from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import ValidationError
from pydantic.alias_generators import to_camel, to_snake

from helpers.thought_tree import Step, Thought, draw

mcp = MCPServer("thinking", log_level="WARNING")
histories: dict[str, list[Thought]] = {}
READS = ToolAnnotations(read_only_hint=True)
ADDS = ToolAnnotations(read_only_hint=False, destructive_hint=False)


def branches(history: list[Thought]) -> list[str]:
    return list(dict.fromkeys(item.branch_id for item in history if item.branch_id))


def check_references(new: Thought, history: list[Thought]) -> None:
    known = [item.thought_number for item in history]
    for target in (new.revises_thought, new.branch_from_thought):
        if target is not None and target not in known:
            raise ToolError(f"It refers to {target}, but no such thought exists. So far: {known}.")
    if new.is_revision and not new.revises_thought:
        raise ToolError("A revision must name an earlier thought in revises_thought.")
    if new.branch_id and new.branch_id not in branches(history) and not new.branch_from_thought:
        raise ToolError("A new branch must name an earlier thought in branch_from_thought.")


def think(conversation_id: str, **fields: Any) -> dict[str, Any]:
    try:
        new = Thought(**fields)
    except ValidationError as error:
        raise ToolError(" ".join(f"{e['loc'][0]}: {e['msg']}." for e in error.errors())) from error
    history = histories.setdefault(conversation_id, [])
    check_references(new, history)
    history.append(new)
    draw(history)
    return {
        "thought_number": new.thought_number,
        "total_thoughts": max(new.total_thoughts, new.thought_number),
        "next_thought_needed": new.next_thought_needed,
        "branches": branches(history),
        "thought_history_length": len(history),
    }


@mcp.tool(annotations=ADDS)
def sequential_thinking(
    thought: str,
    thought_number: int,
    total_thoughts: int,
    next_thought_needed: bool,
    is_revision: bool | None = None,
    revises_thought: int | None = None,
    branch_from_thought: int | None = None,
    branch_id: str | None = None,
    needs_more_thoughts: bool | None = None,
    current_step: Step | None = None,
    conversation_id: str = "default",
) -> dict[str, Any]:
    """Record one numbered thought. It may revise or branch from an earlier one."""
    return think(**locals())  # On a function's first line, `locals()` is its parameters.


@mcp.tool(annotations=ADDS)
def sequentialthinking(
    thought: str,
    thoughtNumber: int,
    totalThoughts: int,
    nextThoughtNeeded: bool,
    isRevision: bool | None = None,
    revisesThought: int | None = None,
    branchFromThought: int | None = None,
    branchId: str | None = None,
    needsMoreThoughts: bool | None = None,
    currentStep: Step | None = None,
    conversationId: str = "default",
) -> dict[str, Any]:
    """Record one numbered thought. It may revise or branch from an earlier one."""
    summary = think(**{to_snake(name): value for name, value in locals().items()})
    return {to_camel(name): value for name, value in summary.items()}


@mcp.tool(annotations=READS)
def get_history(conversation_id: str = "default") -> list[dict[str, Any]]:
    """The thoughts of one conversation, in order."""
    return [item.model_dump(exclude_none=True) for item in histories.get(conversation_id, [])]


if __name__ == "__main__":
    mcp.run()
