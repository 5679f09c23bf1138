"""What was worked out from a folder, kept by content so that only changed files are read again."""

import hashlib
import os
import sqlite3
from collections.abc import Callable, Collection
from contextlib import closing
from pathlib import Path

from platformdirs import user_cache_path

VERSION = 1  # Part of the file's name: raise it when passages or terms are made differently.


def digest(*parts: bytes | str) -> str:
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(part.encode(errors="surrogatepass") if isinstance(part, str) else part)
        hashed.update(b"\0")
    return hashed.hexdigest()[:32]


def cache_file(folder: Path) -> Path:
    home = Path(os.environ.get("LADDER_CACHE") or user_cache_path("agent-ladder"))
    return home / f"index-{VERSION}-{digest(str(folder.resolve()))}.db"


class Cache:
    """Bytes by kind and key. It is only a cache: if it cannot be used, searching goes on."""

    def __init__(self, path: Path | None, notice: Callable[[str], None]) -> None:
        self.path, self.notice = path, notice

    def load(self, kind: str) -> dict[str, bytes]:
        rows = self._use(lambda db: db.execute("SELECT key, data FROM kept WHERE kind = ?", [kind]))
        return dict(rows)

    def update(self, kind: str, new: dict[str, bytes], gone: Collection[str] = ()) -> None:
        def write(db: sqlite3.Connection) -> sqlite3.Cursor:
            db.executemany("DELETE FROM kept WHERE kind = ? AND key = ?", ((kind, k) for k in gone))
            rows = ((kind, *item) for item in new.items())
            return db.executemany("REPLACE INTO kept VALUES (?, ?, ?)", rows)

        if new or gone:
            self._use(write)

    def _use(
        self, action: Callable[[sqlite3.Connection], sqlite3.Cursor]
    ) -> list[tuple[str, bytes]]:
        if self.path is None:
            return []
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            with closing(sqlite3.connect(self.path, timeout=30)) as db, db:
                db.execute("CREATE TABLE IF NOT EXISTS kept (kind, key, data, UNIQUE (kind, key))")
                return action(db).fetchall()
        except (OSError, sqlite3.Error) as error:
            self.notice(f"The index cache cannot be used ({error}), so everything is read afresh.")
            if (
                type(error) is sqlite3.DatabaseError
            ):  # Damaged, so the next search starts a new one.
                self.path.unlink(missing_ok=True)
            self.path = None
            return []
