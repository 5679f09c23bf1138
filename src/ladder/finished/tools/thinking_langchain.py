"""Sequential thinking as a LangChain tool. Needs the `langchain` extra."""

from typing import Any

from pydantic import Field

from ladder.errors import ToolFailure
from ladder.extras import require
from ladder.finished.tools.thinking import SequentialThinking, Thought

require("langchain")

from langchain_core.runnables import RunnableConfig  # noqa: E402
from langchain_core.tools import BaseTool, ToolException  # noqa: E402


class SequentialThinkingTool(BaseTool):
    """Each `thread_id` in the call's config is a conversation of its own."""

    name: str = "sequential_thinking"
    description: str = "Record one numbered thought. It may revise or branch from an earlier one."
    args_schema: dict[str, Any] = Thought.model_json_schema(by_alias=False)
    handle_tool_error: bool = True
    thinking: SequentialThinking = Field(default_factory=SequentialThinking, exclude=True)

    def _run(self, config: RunnableConfig, **fields: Any) -> dict[str, Any]:
        conversation = str(config.get("configurable", {}).get("thread_id", "default"))
        try:
            return self.thinking.think(conversation, **fields).model_dump()
        except ToolFailure as failure:
            raise ToolException(str(failure)) from failure
