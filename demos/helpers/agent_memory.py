"""Lesson 09b's memory: one agent's part of an `agent.db`, the file that the full service uses."""

import json
import sqlite3
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

FORMAT, OWNER = 1, 0x4C414444  # Kept in the file's header, so that no other file is ever changed.
SHORT_TERM_ENTRIES = 50
TABLES = f"""
BEGIN;
CREATE TABLE IF NOT EXISTS agents (id TEXT PRIMARY KEY, name TEXT, created TEXT, latest_plan TEXT);
CREATE TABLE IF NOT EXISTS short_term (agent TEXT, n INTEGER, entry TEXT, PRIMARY KEY (agent, n));
CREATE TABLE IF NOT EXISTS long_term (agent TEXT, key TEXT, value TEXT, PRIMARY KEY (agent, key));
CREATE TABLE IF NOT EXISTS plans (agent TEXT, id TEXT, plan TEXT, PRIMARY KEY (agent, id));
CREATE TABLE IF NOT EXISTS todos (
    agent TEXT, id INTEGER, text TEXT, done INTEGER, deleted INTEGER, PRIMARY KEY (agent, id));
CREATE TABLE IF NOT EXISTS effects (agent TEXT, key TEXT, result TEXT, PRIMARY KEY (agent, key));
PRAGMA user_version = {FORMAT};
PRAGMA application_id = {OWNER};
COMMIT;
"""
# With these, a change that has been stored survives a power cut. The last is for macOS.
DURABLE = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;"


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


class Memory:
    """Changes are stored, all or none, when a `with memory.db:` block ends."""

    def __init__(self, folder: Path, agent: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.db, self.agent = sqlite3.connect(folder / "agent.db", timeout=10), agent
        header = self.db.execute("SELECT * FROM pragma_user_version, pragma_application_id")
        if header.fetchone() != (FORMAT, OWNER):
            if self.db.execute("SELECT 1 FROM sqlite_master").fetchall():
                self.db.close()
                raise sqlite3.DatabaseError("it is another program's file, or a newer version's")
            self.db.executescript(TABLES)
        self.db.executescript(DURABLE)
        with self.db:
            self.db.execute("INSERT OR IGNORE INTO agents VALUES (?1, ?1, ?2, '')", (agent, now()))

    def rows(self, query: str, *values: Any) -> list[Any]:
        """In the query, ?1 is the agent. Values are always bound, never pasted into the SQL."""
        return self.db.execute(query, (self.agent, *values)).fetchall()

    def note(self, entry: dict[str, Any]) -> None:
        """Add to short-term memory, which forgets its oldest entries."""
        [(n,)] = self.rows("SELECT coalesce(max(n), 0) + 1 FROM short_term WHERE agent = ?1")
        self.rows(
            "INSERT INTO short_term VALUES (?1, ?2, ?3)", n, json.dumps(entry | {"time": now()})
        )
        self.rows("DELETE FROM short_term WHERE agent = ?1 AND n <= ?2", n - SHORT_TERM_ENTRIES)

    def short_term(self) -> list[dict[str, Any]]:
        rows = self.rows("SELECT entry FROM short_term WHERE agent = ?1 ORDER BY n")
        return [json.loads(entry) for (entry,) in rows]

    def remember(self, key: str, value: Any) -> None:
        self.rows("REPLACE INTO long_term VALUES (?1, ?2, ?3)", key, json.dumps(value))

    def long_term(self) -> dict[str, Any]:
        rows = self.rows("SELECT key, value FROM long_term WHERE agent = ?1")
        return {key: json.loads(value) for key, value in rows}

    def clear(self) -> None:
        self.rows("DELETE FROM short_term WHERE agent = ?1")
        self.rows("DELETE FROM long_term WHERE agent = ?1")

    def save_plan(self, plan: dict[str, Any]) -> None:
        self.rows("REPLACE INTO plans VALUES (?1, ?2, ?3)", plan["id"], json.dumps(plan))
        self.rows("UPDATE agents SET latest_plan = ?2 WHERE id = ?1", plan["id"])
