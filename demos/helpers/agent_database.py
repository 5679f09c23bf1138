"""`agent.db`: the SQLite file behind an agent's memory and todos, in lesson 09b and the service.

Several threads and processes may share one. A file that is not ours is never changed.
"""

import re
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path, PurePath

VERSION, APPLICATION_ID = 1, 0x4C414444  # In the file's header: its format, and "LADD".
WAIT = 10.0  # Seconds, for another program to unlock the file.
NOT_DAMAGE = tuple(
    f"SQLITE_{name}" for name in ("BUSY", "LOCKED", "CANTOPEN", "PERM", "READONLY", "IOERR", "FULL")
)
TABLES = {
    "agents": "id TEXT PRIMARY KEY, name TEXT, created TEXT, latest_plan TEXT",
    "short_term": "agent TEXT, n INTEGER, entry TEXT, PRIMARY KEY (agent, n)",
    "long_term": "agent TEXT, key TEXT, value TEXT, PRIMARY KEY (agent, key)",
    "plans": "agent TEXT, id TEXT, plan TEXT, PRIMARY KEY (agent, id)",
    "todos": "agent TEXT, id INTEGER, text TEXT, done INTEGER, deleted INTEGER, "
    "PRIMARY KEY (agent, id)",
    "effects": "agent TEXT, key TEXT, result TEXT, PRIMARY KEY (agent, key)",
}


class UnusableDatabase(Exception):
    """The file is locked, full, damaged, newer or someone else's. The message says which."""


class Database:
    def __init__(self, folder: Path) -> None:
        self.path = folder.resolve() / "agent.db"
        self._lock = threading.RLock()
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if self.path.exists():
                _inspect(self.path)
            self._db = sqlite3.connect(
                self.path, timeout=WAIT, isolation_level=None, check_same_thread=False
            )
            self._db.execute("PRAGMA synchronous = FULL")  # A commit survives a power cut.
            self._db.execute("PRAGMA fullfsync = ON")  # On macOS, that takes this too.
            self._create()
        except (OSError, sqlite3.OperationalError) as error:
            raise UnusableDatabase(f"Cannot open {self.path}: {_cause(error)}") from error

    def _create(self) -> None:
        with self.transaction() as db:
            if db.execute("PRAGMA user_version").fetchone()[0] == 0:
                for table, columns in TABLES.items():
                    db.execute(f"CREATE TABLE {table} ({columns})")
                db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                db.execute(f"PRAGMA user_version = {VERSION}")
        # Another process that is starting on the same file may be making this very change.
        with suppress(sqlite3.OperationalError):
            self._db.execute("PRAGMA journal_mode = WAL")

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All of it is stored, or none. One that begins inside another is part of that one."""
        try:
            with self._lock:
                if self._db.in_transaction:
                    yield self._db
                else:
                    with self._db:  # Commits at the end, or rolls back after an exception.
                        self._db.execute("BEGIN IMMEDIATE")
                        yield self._db
        except sqlite3.DatabaseError as error:
            raise UnusableDatabase(f"The database cannot be used: {_cause(error)}") from error

    def check_health(self) -> None:
        """Raises UnusableDatabase unless a write goes through. Reading works on a full disk."""
        with self.transaction() as db:
            db.execute(f"PRAGMA user_version = {VERSION}")

    def close(self) -> None:
        with self._lock:
            self._db.close()


def _cause(error: Exception) -> str:
    if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
        return "another program has locked it. Close that program, or let it finish."
    return f"{error}. Check the folder's rights and free space, or try another --data."


def read_only_uri(path: PurePath) -> str:
    """SQLite allows no host in a URI, so a Windows share's name has to be part of the path."""
    return re.sub(r"^file://(?!/)", "file:////", path.as_uri()) + "?mode=ro"


def _inspect(path: Path) -> None:
    """Look without writing. `immutable` even avoids side files, but would not see a log."""
    has_log = any(Path(f"{path}{suffix}").exists() for suffix in ("-wal", "-journal"))
    uri = read_only_uri(path) + ("" if has_log else "&immutable=1")
    advice = "It was left untouched."
    try:
        with closing(sqlite3.connect(uri, uri=True, timeout=WAIT, isolation_level=None)) as db:
            db.execute("BEGIN")
            version, owner, health = (
                db.execute(f"PRAGMA {name}").fetchone()[0]
                for name in ("user_version", "application_id", "quick_check")
            )
            tables = {row[0] for row in db.execute("SELECT name FROM sqlite_master")}
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname == "SQLITE_READONLY_ROLLBACK":
            return  # Killed while it was first being created. Opening it rolls that back.
        if error.sqlite_errorname.startswith(NOT_DAMAGE):
            raise
        version, owner, health, tables = 0, 0, str(error), set()
    if version > VERSION:
        raise UnusableDatabase(
            f"{path} is newer (format {version}) than this version reads (format {VERSION}). "
            f"{advice} Upgrade the course."
        )
    ours = (version, owner) == (VERSION, APPLICATION_ID) and tables >= TABLES.keys()
    if health != "ok" or not (ours or (version == 0 and not tables)):
        cause = "it is not an agent's database" if health == "ok" else health.splitlines()[-1]
        raise UnusableDatabase(
            f"{path} is damaged: {cause}. {advice} Restore a backup, or choose another --data."
        )
