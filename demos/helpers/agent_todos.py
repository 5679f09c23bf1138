"""One agent's todo list, for lesson 09b and the service. An unknown number is a ValueError."""

import json
from collections.abc import Callable
from typing import Any

from .agent_database import Database

Todo = dict[str, Any]  # {"id": ..., "text": ..., "done": ...}


class Todos:
    def __init__(self, database: Database, agent_id: str) -> None:
        self._database, self._agent = database, agent_id

    def todo_add(self, text: str) -> Todo:
        with self._database.transaction() as db:
            query = "SELECT coalesce(max(id), 0) + 1 FROM todos WHERE agent = ?"
            (number,) = db.execute(query, [self._agent]).fetchone()
            db.execute("INSERT INTO todos VALUES (?, ?, ?, 0, 0)", (self._agent, number, text))
            return self._find(number)

    def todo_list(self) -> list[Todo]:
        return self._select("ORDER BY id")

    def todo_update(self, id: int, text: str | None = None, done: bool | None = None) -> Todo:
        """If the text is replaced, the old one is given as `was`."""
        with self._database.transaction() as db:
            old = self._find(id)["text"]
            text = text or old
            query = "UPDATE todos SET text = ?, done = coalesce(?, done) WHERE agent = ? AND id = ?"
            db.execute(query, (text, done, self._agent, id))
            return self._find(id) | ({} if text == old else {"was": old})

    def todo_delete(self, id: int) -> Todo:
        """The row stays, emptied, so that its number is never given to another todo."""
        with self._database.transaction() as db:
            todo = self._find(id)
            query = "UPDATE todos SET deleted = 1, text = '' WHERE agent = ? AND id = ?"
            db.execute(query, (self._agent, id))
            return todo | {"deleted": True}

    def once(self, key: str, change: Callable[[], Any]) -> Any:
        """Make a change, unless one was made under this key: then give that one's result.

        The change and the note that it was made are stored together, so a retry finds both.
        """
        with self._database.transaction() as db:
            query = "SELECT result FROM effects WHERE agent = ? AND key = ?"
            if done := db.execute(query, (self._agent, key)).fetchone():
                return json.loads(done[0])
            row = (self._agent, key, json.dumps(result := change()))
            db.execute("INSERT INTO effects VALUES (?, ?, ?)", row)
            return result

    def _find(self, number: int) -> Todo:
        if number < 2**63 and (found := self._select("AND id = ?", number)):  # SQLite's limit.
            return found[0]
        raise ValueError(f"There is no todo {number}. List the todos to see their numbers.")

    def _select(self, clause: str, *values: int) -> list[Todo]:
        with self._database.transaction() as db:
            query = f"SELECT id, text, done FROM todos WHERE agent = ? AND NOT deleted {clause}"
            rows = db.execute(query, (self._agent, *values))
            return [{"id": number, "text": text, "done": bool(done)} for number, text, done in rows]
