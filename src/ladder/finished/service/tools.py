"""Tools: a calculator, a todo list, search over documents, and simulated weather."""

import json
import zlib
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ladder.errors import BadReply, ToolFailure
from ladder.finished.calls.arguments import check_call
from ladder.finished.calls.tool import Call
from ladder.finished.service.calculator import calculator
from ladder.finished.service.database import Database
from ladder.finished.service.steps import TOOLS
from ladder.finished.service.todos import Todos

if TYPE_CHECKING:
    from ladder.finished.search.index import Index


def weather(location: str) -> str:
    seed = zlib.crc32(location.casefold().encode())
    sky = ("sunny", "cloudy", "rainy", "windy")[seed % 4]
    return f"{location}: {sky}, {5 + seed // 4 % 25} C (simulated, not a real forecast)"


class Tools:
    def __init__(self, database: Database, docs: Path) -> None:
        self._database, self._docs = database, docs

    def call(self, agent_id: str, tool: str, arguments: dict[str, Any], key: str) -> dict[str, Any]:
        """`{"result": ...}` or `{"error": ...}`. Todos change once for each key."""
        functions = {"calculator": calculator, "weather": weather, "search": self._search}
        own = [item for item in TOOLS if item.name in functions or item.name.startswith("todo_")]
        try:
            call = check_call(Call(tool, arguments), own)
            if call.tool == "calculator":
                return calculator(**call.arguments)
            if call.tool in functions:
                return {"result": functions[call.tool](*call.arguments.values())}
            return {"result": self._once(agent_id, call, key)}
        except (BadReply, ToolFailure) as failure:
            return {"error": str(failure)}

    def _once(self, agent_id: str, call: Call, key: str) -> Any:
        """The change and the note that it was made commit together, so a retry finds both."""
        with self._database.transaction() as db:
            query = "SELECT result FROM effects WHERE agent = ? AND key = ?"
            if done := db.execute(query, (agent_id, key)).fetchone():
                return json.loads(done[0])
            result = getattr(Todos(db, agent_id), call.tool)(**call.arguments)
            if call.tool != "todo_list":
                db.execute(
                    "INSERT INTO effects VALUES (?, ?, ?)", (agent_id, key, json.dumps(result))
                )
            return result

    @cached_property
    def _index(self) -> "Index":
        from ladder.finished.search.index import Index

        return Index.of_folder(self._docs)

    def _search(self, query: str) -> list[dict[str, str]]:
        hits = self._index.search(query, "bm25")
        return [{"file": hit.passage.file, "text": hit.passage.text} for hit in hits]
