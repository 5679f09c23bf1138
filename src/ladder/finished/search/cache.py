"""What was worked out from a folder, kept by content so that only changed files are read again."""

import hashlib
import os
import sqlite3
import zlib
from collections.abc import Callable, Collection
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

VERSION = 3  # Part of the file's name: raise it when passages or terms are made differently.
TABLE = "CREATE TABLE IF NOT EXISTS kept (kind, key, data, checksum, UNIQUE (kind, key))"
# A plain error can only mean a mangled table, since our statements never change.
DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


def digest(*parts: bytes | str) -> str:
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(part.encode(errors="surrogatepass") if isinstance(part, str) else part)
        hashed.update(b"\0")
    return hashed.hexdigest()[:32]


def cache_file(folder: Path, version: int = VERSION) -> Path:
    home = Path(os.environ.get("LADDER_CACHE") or user_cache_path("agent-ladder"))
    return home / f"index-{version}-{digest(str(folder.resolve()))}.db"


def _checksum(key: bytes, data: bytes) -> int:
    return zlib.crc32(data, zlib.crc32(key))


class Cache:
    """Bytes by kind and key. It is only a cache: if it cannot be used, searching goes on."""

    def __init__(self, path: Path | None, notice: Callable[[str], None]) -> None:
        self.path, self.notice = path, notice

    @classmethod
    def of_folder(cls, folder: Path, notice: Callable[[str], None]) -> "Cache":
        for older in range(1, VERSION):
            with suppress(OSError):
                cache_file(folder, older).unlink()
        return cls(cache_file(folder), notice)

    def load(self, kind: str) -> dict[str, bytes]:
        """SQLite does not notice damage inside a value, so each has a checksum."""
        query = """SELECT rowid, CAST(ifnull(key, '') AS BLOB), CAST(ifnull(data, '') AS BLOB),
            CAST(checksum AS INTEGER) FROM kept WHERE kind = ?"""
        sound, damaged = {}, []
        for row, key, data, checksum in self._use(lambda db: db.execute(query, [kind])):
            if checksum == _checksum(key, data):
                sound[key.decode()] = data
            else:
                damaged.append([row])
        if damaged:
            self.notice("Part of the index cache was damaged, and is made again.")
            self._use(lambda db: db.executemany("DELETE FROM kept WHERE rowid = ?", damaged))
        return sound

    def update(self, kind: str, new: dict[str, bytes], gone: Collection[str] = ()) -> None:
        def write(db: sqlite3.Connection) -> sqlite3.Cursor:
            db.executemany("DELETE FROM kept WHERE kind = ? AND key = ?", ((kind, k) for k in gone))
            rows = ((kind, key, data, _checksum(key.encode(), data)) for key, data in new.items())
            return db.executemany("REPLACE INTO kept VALUES (?, ?, ?, ?)", rows)

        if new or gone:
            self._use(write)

    def _use(self, action: Callable[[sqlite3.Connection], sqlite3.Cursor]) -> list[Any]:
        if self.path is None:
            return []
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            with closing(sqlite3.connect(self.path, timeout=30)) as db, db:
                db.execute("PRAGMA secure_delete = ON")  # Text that is dropped leaves the file too.
                db.execute(TABLE)
                return action(db).fetchall()
        except (OSError, UnicodeError, sqlite3.Error) as error:
            self.notice(f"The index cache cannot be used ({error}), so everything is read afresh.")
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # The rest only refines it.
            if code in DAMAGE or isinstance(error, UnicodeError):
                with suppress(OSError):
                    self.path.unlink()  # The next search starts a new one.
            self.path = None
            return []
