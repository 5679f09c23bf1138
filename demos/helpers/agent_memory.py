"""Memory, for lesson 09b and the service: each agent's log, keyed values and plans.

Values are always bound to a query's `?`, and never pasted into the SQL.
"""

import datetime
import json
import sqlite3
from typing import Any, Literal

from .agent_database import Database

SHORT_TERM_ENTRIES = 50
Json = dict[str, Any]


def now() -> str:
    return datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds")


class UnknownAgent(Exception):
    """No agent was registered under that id."""


class Memory:
    def __init__(self, database: Database) -> None:
        self.database = database

    def register(self, agent_id: str, name: str) -> Json:
        """Create an agent. One that exists keeps its name and all that it remembers."""
        with self.database.transaction() as db:
            db.execute("INSERT OR IGNORE INTO agents VALUES (?, ?, ?, '')", (agent_id, name, now()))
            name, created, _ = _agent(db, agent_id)
        return {"agent_name": name, "initialization_time": created}

    def add(self, agent_id: str, entry: Json | None = None, values: Json | None = None) -> None:
        """Append an entry to short-term memory, and set long-term values by key."""
        with self.database.transaction() as db:
            _agent(db, agent_id)
            _add(db, agent_id, entry, values)

    def get(self, agent_id: str) -> Json:
        """All of an agent's short-term and long-term memory."""
        with self.database.transaction() as db:
            _agent(db, agent_id)
            log = db.execute("SELECT entry FROM short_term WHERE agent = ? ORDER BY n", [agent_id])
            values = db.execute("SELECT key, value FROM long_term WHERE agent = ?", [agent_id])
            return {
                "short_term": [json.loads(entry) for (entry,) in log],
                "long_term": {key: json.loads(value) for key, value in values},
            }

    def recall(self, agent_id: str, key: str) -> Json:
        """`{"value": ...}`, or `{}` if nothing is stored under the key."""
        with self.database.transaction() as db:
            query = "SELECT value FROM long_term WHERE agent = ? AND key = ?"
            row = db.execute(query, (agent_id, key)).fetchone()
        return {"value": json.loads(row[0])} if row else {}

    def clear(self, agent_id: str, kind: Literal["short_term", "long_term", "all"] = "all") -> None:
        """Forget one kind of memory, or both. Todos and plans stay."""
        with self.database.transaction() as db:
            _agent(db, agent_id)
            for table in ("short_term", "long_term"):
                if kind in (table, "all"):
                    db.execute(f"DELETE FROM {table} WHERE agent = ?", [agent_id])

    def load_plan(self, agent_id: str, plan_id: str | None = None) -> Json:
        """A plan and its progress (by default the latest), or `{}`."""
        with self.database.transaction() as db:
            *_, latest = _agent(db, agent_id)
            query = "SELECT plan FROM plans WHERE agent = ? AND id = ?"
            row = db.execute(query, (agent_id, plan_id or latest)).fetchone()
        return dict(json.loads(row[0])) if row else {}

    def save_plan(
        self, agent_id: str, plan: Json, entry: Json | None = None, values: Json | None = None
    ) -> None:
        """Store a plan's progress together with what it adds to memory, in one transaction."""
        with self.database.transaction() as db:
            _agent(db, agent_id)
            db.execute(
                "REPLACE INTO plans VALUES (?, ?, ?)", (agent_id, plan["id"], json.dumps(plan))
            )
            db.execute("UPDATE agents SET latest_plan = ? WHERE id = ?", (plan["id"], agent_id))
            _add(db, agent_id, entry, values)


def _agent(db: sqlite3.Connection, agent_id: str) -> tuple[str, ...]:
    query = "SELECT name, created, latest_plan FROM agents WHERE id = ?"
    if row := db.execute(query, [agent_id]).fetchone():
        return tuple(row)
    raise UnknownAgent(f"Unknown agent {agent_id!r}. Initialize it first.")


def _add(db: sqlite3.Connection, agent_id: str, entry: Json | None, values: Json | None) -> None:
    if entry:
        query = "SELECT coalesce(max(n), 0) + 1 FROM short_term WHERE agent = ?"
        (number,) = db.execute(query, [agent_id]).fetchone()
        stamped = json.dumps(entry | {"time": now()})
        db.execute("INSERT INTO short_term VALUES (?, ?, ?)", (agent_id, number, stamped))
        oldest = number - SHORT_TERM_ENTRIES
        db.execute("DELETE FROM short_term WHERE agent = ? AND n <= ?", (agent_id, oldest))
    rows = [(agent_id, key, json.dumps(value)) for key, value in (values or {}).items()]
    db.executemany("REPLACE INTO long_term VALUES (?, ?, ?)", rows)
