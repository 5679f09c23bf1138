"""One agent's todo list, inside the caller's transaction."""

import sqlite3
from typing import Any

from ladder.errors import ToolFailure


class Todos:
    def __init__(self, db: sqlite3.Connection, agent_id: str) -> None:
        self._db, self._agent = db, agent_id

    def todo_add(self, text: str) -> dict[str, Any]:
        query = "SELECT coalesce(max(id), 0) + 1 FROM todos WHERE agent = ?"
        (number,) = self._db.execute(query, [self._agent]).fetchone()
        self._db.execute("INSERT INTO todos VALUES (?, ?, ?, 0, 0)", (self._agent, number, text))
        return self._find(number)

    def todo_list(self) -> list[dict[str, Any]]:
        return self._select("ORDER BY id")

    def todo_update(self, id: int, text: str | None = None, done: bool | None = None) -> Any:
        old = self._find(id)["text"]
        self._db.execute(
            "UPDATE todos SET text = coalesce(?, text), done = coalesce(?, done) "
            "WHERE agent = ? AND id = ?",
            (text, done, self._agent, id),
        )
        return self._find(id) | ({} if text in (None, old) else {"was": old})

    def todo_delete(self, id: int) -> dict[str, Any]:
        """The row stays, emptied, so that its number is never given to another todo."""
        todo = self._find(id)
        query = "UPDATE todos SET deleted = 1, text = '' WHERE agent = ? AND id = ?"
        self._db.execute(query, (self._agent, id))
        return todo | {"deleted": True}

    def _find(self, number: int) -> dict[str, Any]:
        if found := self._select("AND id = ?", number):
            return found[0]
        raise ToolFailure(f"There is no todo {number}. List the todos to see their numbers.")

    def _select(self, clause: str, *values: int) -> list[dict[str, Any]]:
        query = f"SELECT id, text, done FROM todos WHERE agent = ? AND NOT deleted {clause}"
        rows = self._db.execute(query, (self._agent, *values))
        return [{"id": number, "text": text, "done": bool(done)} for number, text, done in rows]
