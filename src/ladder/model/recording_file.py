"""A recording on disk: a header, then a line for each exchange. See docs/learn/models.md."""

import hashlib
import json
import os
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ladder.errors import LadderError
from ladder.model.edits import Edit, Editor, Originals, applied, as_json
from ladder.model.failures import broken_off
from ladder.model.streams import tokens_of
from ladder.text import read_text, write_text

FORMAT = 2
HEADER = as_json({"format": FORMAT}) + "\n"
OPTIONAL = ("edit", "http", "unfinished", "inner")  # Format 1 has none of these fields.
LOCK_SECONDS = 5
ROOM = 1_000_000  # Bytes that must be free before a model is asked.


@dataclass
class Inner:
    """What a guided model was really sent, and what it wrote."""

    request: dict[str, Any] | None  # None if `edit` holds it, or if it was not kept.
    response: dict[str, Any]
    seconds: float
    key: str = ""  # Of the request, for edits to refer to.
    edit: Edit | None = None

    def shortened(self, editor: Editor) -> "Inner":
        if not self.request:
            return self
        key = hashlib.sha256((text := as_json(self.request)).encode()).hexdigest()[:20]
        edit = editor.edit(key, text, is_inner=True)
        return replace(self, key=key, request=None if edit else self.request, edit=edit)

    def restored(self, originals: Originals) -> "Inner":
        text = self.edit and originals.text(self.key)
        return replace(self, request=json.loads(text) if text else self.request, edit=None)


@dataclass(frozen=True)
class Exchange:
    key: str
    question: str
    model: str
    engine: str
    date: str
    seconds: float
    request: dict[str, Any] | None  # None if `edit` holds it, or if the key must stand for it.
    response: dict[str, Any]
    edit: Edit | None = None
    http: dict[str, Any] | None = None  # A status and headers. The reply is then never mended.
    unfinished: str = ""  # Names the run that got this reply, until that run has ended well.
    inner: list[Inner] = field(default_factory=list)  # If the model was guided.

    @property
    def failed(self) -> bool:
        """An error may also come with 200 OK, or at the end of a stream."""
        ends = self.response.get("chunks", [self.response])[-2:]
        return bool(self.http and self.http["status"] >= 400) or any(
            end.get("error") or end.get("type") in ("error", "response.failed") or broken_off(end)
            for end in ends
        )

    @property
    def tokens(self) -> int:
        return tokens_of(self.response)

    def line(self) -> str:
        fields = {k: v for k, v in vars(self).items() if v or k not in OPTIONAL}
        if self.inner:
            fields["inner"] = [
                {k: v for k, v in vars(each).items() if v or k not in ("key", "edit")}
                for each in self.inner
            ]
        return as_json(fields) + "\n"

    def shortened(self, editor: Editor) -> "Exchange":
        edit = self.request and editor.edit(self.key, as_json(self.request))
        row = replace(self, inner=[each.shortened(editor) for each in self.inner])
        return replace(row, request=None, edit=edit) if edit else row

    def add_inner_to(self, originals: Originals) -> None:
        for each in self.inner:
            if each.key:
                originals.add(each.key, each.edit or as_json(each.request))

    def restored(self, originals: Originals) -> "Exchange":
        """With each inner request whole."""
        return replace(self, inner=[each.restored(originals) for each in self.inner])


def expanded(rows: list[Exchange]) -> Iterator[Exchange]:
    """Each with its whole request. They come one at a time: together they may be huge."""
    wanted = Counter(row.edit["base"] for row in rows if row.edit)
    texts: dict[str, str] = {}
    originals = Originals()
    for row in rows:
        row.add_inner_to(originals)
        text = as_json(row.request) if row.request and wanted[row.key] else ""
        if row.edit:
            base = row.edit["base"]
            text = applied(row.edit, texts[base]) if base in texts else ""  # Its line may be gone.
            row = replace(row, request=json.loads(text) if text else None, edit=None)
            wanted[base] -= 1
            if not wanted[base]:
                texts.pop(base, None)
        if text and wanted[row.key]:
            texts[row.key] = text
        yield row.restored(originals)


def read(path: Path) -> list[Exchange]:
    if not (path.exists() and (text := read_text(path)).strip()):
        return []
    *lines, last = text.split("\n")
    try:
        header, *rows = (json.loads(line) for line in lines or [last] if line.strip())
        if header["format"] not in range(1, FORMAT + 1):
            raise LadderError(
                f"{path} has recording format {header['format']}, and this version reads "
                f"up to format {FORMAT}. Upgrade agent-ladder."
            )
        if lines and last.strip() and not (header["format"] > 1 and _is_torn(last)):
            rows.append(json.loads(last))
        return [
            Exchange(**row | {"inner": [Inner(**each) for each in row.get("inner", [])]})
            for row in rows
        ]
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise LadderError(
            f"{path} is damaged, or is no recording ({error}). Restore it, or delete it and "
            "record again."
        ) from error


def _is_torn(line: str) -> bool:
    """A crash or a full disk may leave half of the last line."""
    try:
        json.loads(line)
    except ValueError:
        return True
    return False


def write(path: Path, rows: Iterable[Exchange]) -> None:
    editor = Editor()
    write_text(path, HEADER + "".join(row.shortened(editor).line() for row in rows))


def append(path: Path, row: Exchange) -> None:
    if not _can_be_added_to(path):
        write(path, expanded(read(path)))
    with path.open("ab") as file:
        file.write(row.line().encode())
        file.flush()
        os.fsync(file.fileno())


def _can_be_added_to(path: Path) -> bool:
    """Not if it is new or of format 1, nor if an editor or a crash has changed how it ends."""
    if not path.exists():
        return False
    with path.open("rb") as file:
        if file.read(len(HEADER)) != HEADER.encode():
            return False
        file.seek(-1, os.SEEK_END)
        return file.read() == b"\n"


def check_room(path: Path) -> None:
    if path.exists():
        path.open("ab").close()
    with tempfile.TemporaryFile(dir=path.parent) as probe:
        probe.write(bytes(ROOM))
        probe.flush()
        os.fsync(probe.fileno())


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold the file against other runs. Whatever keeps it from being written is explained."""
    from filelock import SoftFileLock, Timeout

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with SoftFileLock(f"{path}.lock", timeout=LOCK_SECONDS):
            yield
    except Timeout as error:
        raise LadderError(
            f"{path}.lock locks the recording. If no other run is recording there, delete it."
        ) from error
    except OSError as error:
        raise LadderError(
            f"Cannot write {path}: {error.strerror}. Make room there, or record somewhere else."
        ) from error
