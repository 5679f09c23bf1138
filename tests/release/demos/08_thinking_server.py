"""Sequential thinking as an MCP server over stdio.

`sequential_thinking` takes snake_case fields. `sequentialthinking` is the same tool under the
reference server's name and camelCase fields. A `conversation_id` keeps histories apart.
"""

import inspect
from collections.abc import Callable
from typing import Any

from mcp.server import MCPServer
from pydantic.alias_generators import to_camel

from ladder.display.thoughts import draw_thoughts
from ladder.tools.serving import readable
from ladder.tools.thinking import SequentialThinking, Thought

mcp = MCPServer("thinking", log_level="WARNING")
thinking = SequentialThinking(watch=draw_thoughts)
ABOUT = "Record one numbered thought. It may revise or branch from an earlier one."


def thinking_tool(spell: Callable[[str], str]) -> Callable[..., Any]:
    """A function with one parameter for each field of Thought, so that they are listed once."""

    def tool(**fields: Any) -> dict[str, Any]:
        summary = thinking.think(fields.pop(spell("conversation_id")), **fields)
        return {spell(name): value for name, value in summary}

    def parameter(name: str, kind: Any, default: Any) -> inspect.Parameter:
        keyword = inspect.Parameter.KEYWORD_ONLY
        return inspect.Parameter(spell(name), keyword, annotation=kind, default=default)

    parameters = [
        parameter(name, field.annotation, inspect.Parameter.empty if field.is_required() else None)
        for name, field in Thought.model_fields.items()
    ]
    parameters.append(parameter("conversation_id", str, "default"))
    vars(tool)["__signature__"] = inspect.Signature(parameters, return_annotation=dict[str, Any])
    return readable(tool)


mcp.add_tool(thinking_tool(str), "sequential_thinking", description=ABOUT)
mcp.add_tool(thinking_tool(to_camel), "sequentialthinking", description=ABOUT)


@mcp.tool()
def get_history(conversation_id: str = "default") -> list[dict[str, Any]]:
    """The thoughts of one conversation, in order."""
    return [item.model_dump(exclude_none=True) for item in thinking.get_history(conversation_id)]


if __name__ == "__main__":
    mcp.run()
