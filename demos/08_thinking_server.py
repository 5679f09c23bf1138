"""Sequential thinking as an MCP server over stdio.

`sequential_thinking` takes snake_case fields. `sequentialthinking` is the same tool under the
reference server's name and camelCase fields. A `conversation_id` keeps histories apart.
"""

from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic.alias_generators import to_camel, to_snake

from helpers.thought_tree import Step, Thought, draw, think

mcp = MCPServer("thinking", log_level="WARNING")
histories: dict[str, list[Thought]] = {}
READS = ToolAnnotations(read_only_hint=True)
ADDS = ToolAnnotations(read_only_hint=False, destructive_hint=False)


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
    return record(**locals())  # On a function's first line, `locals()` is its parameters.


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
    summary = record(**{to_snake(name): value for name, value in locals().items()})
    return {to_camel(name): value for name, value in summary.items()}


def record(conversation_id: str, **fields: Any) -> dict[str, Any]:
    history = histories.setdefault(conversation_id, [])
    try:
        summary = think(history, fields)
    except ValueError as fault:
        raise ToolError(str(fault)) from fault  # Only a ToolError's message reaches the client.
    draw(history)
    return summary


@mcp.tool(annotations=READS)
def get_history(conversation_id: str = "default") -> list[dict[str, Any]]:
    """The thoughts of one conversation, in order."""
    return [item.model_dump(exclude_none=True) for item in histories.get(conversation_id, [])]


if __name__ == "__main__":
    mcp.run()
