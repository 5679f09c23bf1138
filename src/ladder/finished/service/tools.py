"""Tools: a calculator, a todo list, search over documents, and simulated weather."""

from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ladder.errors import BadReply, ToolFailure
from ladder.finished.calls.arguments import check_call
from ladder.finished.calls.tool import Call
from ladder.finished.service.calculator import calculator
from ladder.finished.service.steps import TOOLS
from ladder.helpers import agent_database, agent_todos, agent_tools

if TYPE_CHECKING:
    from ladder.finished.search.index import Index


class Tools:
    def __init__(self, database: agent_database.Database, docs: Path) -> None:
        self._database, self._docs = database, docs

    def call(self, agent_id: str, tool: str, arguments: dict[str, Any], key: str) -> dict[str, Any]:
        """`{"result": ...}` or `{"error": ...}`. Todos change once for each key."""
        functions = {
            "calculator": calculator,
            "weather": agent_tools.weather,
            "search": self._search,
        }
        own = [item for item in TOOLS if item.name in functions or item.name.startswith("todo_")]
        try:
            call = check_call(Call(tool, arguments), own)
            if call.tool == "calculator":
                return calculator(**call.arguments)
            if call.tool in functions:
                return {"result": functions[call.tool](*call.arguments.values())}
            return {"result": self._use_todos(agent_id, call, key)}
        except (BadReply, ToolFailure) as failure:
            return {"error": str(failure)}

    def _use_todos(self, agent_id: str, call: Call, key: str) -> Any:
        todos = agent_todos.Todos(self._database, agent_id)
        use = partial(getattr(todos, call.tool), **call.arguments)
        try:
            return use() if call.tool == "todo_list" else todos.once(key, use)
        except ValueError as error:
            raise ToolFailure(str(error)) from error

    @cached_property
    def _index(self) -> "Index":
        from ladder.finished.search.index import Index

        return Index.of_folder(self._docs)

    def _search(self, query: str) -> list[dict[str, str]]:
        hits = self._index.search(query, "bm25")
        return [{"file": hit.passage.file, "text": hit.passage.text} for hit in hits]
