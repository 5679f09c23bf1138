"""Tools: a calculator, a todo list, search over documents, and simulated weather."""

from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ladder.errors import BadReply
from ladder.finished.calls.arguments import check_call
from ladder.finished.calls.tool import Call
from ladder.finished.service.steps import TOOLS
from ladder.helpers import agent_database, agent_todos, agent_tools

if TYPE_CHECKING:
    from ladder.finished.search.index import Index

# The executor does these three itself.
OWN = [tool for tool in TOOLS if tool.name not in ("remember", "recall", "reason")]


class Tools:
    def __init__(self, database: agent_database.Database, docs: Path) -> None:
        self._database, self._docs = database, docs

    def call(self, agent_id: str, tool: str, arguments: dict[str, Any], key: str) -> dict[str, Any]:
        """`{"result": ...}` or `{"error": ...}`. Todos change once for each key."""
        try:
            call = check_call(Call(tool, arguments), OWN)
            match call.tool:
                case "calculator":
                    return agent_tools.calculation(**call.arguments)
                case "weather":
                    return {"result": agent_tools.weather(**call.arguments)}
                case "search":
                    return {"result": self._search(**call.arguments)}
            todos = agent_todos.Todos(self._database, agent_id)
            use = partial(getattr(todos, call.tool), **call.arguments)
            return {"result": use() if call.tool == "todo_list" else todos.once(key, use)}
        except (BadReply, ValueError) as failure:
            return {"error": str(failure)}

    @cached_property
    def _index(self) -> "Index":
        from ladder.finished.search.index import Index

        return Index.of_folder(self._docs)

    def _search(self, query: str) -> list[dict[str, str]]:
        hits = self._index.search(query, "bm25")
        return [{"file": hit.passage.file, "text": hit.passage.text} for hit in hits]
