"""Real model exchanges on disk: `recordings/MODEL/NAME.jsonl`, found by a hash of the request."""

import hashlib
import re
import secrets
import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from ladder.errors import UsageError
from ladder.model import recording_file
from ladder.model.edits import Editor, Originals, as_json
from ladder.model.recording_file import Exchange, expanded, locked
from ladder.paths import COURSE, PACKAGE
from ladder.redaction import MARK, redact

RECORDINGS = COURSE / "recordings"
LESSON_MODEL = "smollm3-3b"  # Replayed unless another is chosen, and shown in the notes.
REFERENCE_MODEL = "smollm2-360m-instruct"  # The model behind benchmarks/experiments.py.
SHIPPED_MODELS = (LESSON_MODEL, "smollm2-1.7b-instruct", REFERENCE_MODEL, "smollm2-135m-instruct")


def request_key(request: dict[str, Any]) -> str:
    # Keys are not sorted: the order of a schema's properties changes what a model writes.
    canonical = as_json(sorted(request.items()))
    return hashlib.sha256(canonical.encode()).hexdigest()[:20]


def folder_name(model: str) -> str:
    return re.sub(r"[^\w.-]+", "_", model).strip(".") or "model"


class Recording:
    """One model's exchanges for one lesson or program. Each new one goes to disk as it comes.

    Half of a new conversation would spoil the old one. So until `finish`, a new reply is marked
    as unfinished, and others who read the file use it only where they have no other.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.rows = recording_file.read(path)
        self.exchanges = _in_force(self.rows)
        self.added: dict[str, Exchange] = {}
        self.used: set[str] = set()
        self._run, self._editor, self._lock = secrets.token_hex(4), Editor(), threading.RLock()
        self._unwritten: list[Exchange] = []
        self._has_room = False
        self._originals = Originals()
        for row in self.rows:
            row.add_inner_to(self._originals)

    @classmethod
    def of(cls, model: str, name: str) -> "Recording":
        return cls(RECORDINGS / folder_name(model) / f"{name}.jsonl")

    @property
    def questions(self) -> list[str]:
        return list(dict.fromkeys(item.question for item in self.exchanges.values()))

    def requests(self, question: str = "") -> Iterator[dict[str, Any]]:
        rows = expanded(self.rows)
        return (row.request for row in rows if row.request and question in ("", row.question))

    def find(self, request: dict[str, Any], repeat: int = 1) -> Exchange | None:
        """The reply to that repeat of a request, or else to its first that did not fail."""
        first = request_key(request)
        if first not in self.exchanges and MARK in as_json(hidden := redact(request)):
            first = self._as_stored.get(request_key(hidden), first)  # The secret may have changed.
        key = f"{first}-{repeat}" if repeat > 1 else first
        self.used.update([first, key])
        if found := self.exchanges.get(key):
            return found
        alike = [row for row in list(self.exchanges.values()) if _without_repeat(row.key) == first]
        return min(alike, key=lambda row: row.failed, default=None)

    def restored(self, row: Exchange) -> Exchange:
        return row.restored(self._originals)

    @cached_property
    def _as_stored(self) -> dict[str, str]:
        """Each key, by the key that its request has with no secret in it."""
        rows = expanded(self.rows)
        return {request_key(row.request): _without_repeat(row.key) for row in rows if row.request}

    def require_writable(self) -> None:
        """Call this before a model is asked, so that no reply is paid for and then lost."""
        if self.path.is_relative_to(PACKAGE):
            raise UsageError("The installed course is read-only. Record in a copy: ladder init DIR")
        with self._lock:
            if not self._has_room:
                with locked(self.path):
                    recording_file.check_room(self.path)
                self._has_room = True
            self._flush()

    def add(self, exchange: Exchange) -> None:
        with self._lock:
            row = replace(exchange, unfinished=self._run).shortened(self._editor)
            row.add_inner_to(self._originals)
            self.used.add(row.key)
            self.exchanges[row.key] = self.added[row.key] = row
            self.rows.append(row)
            self._unwritten.append(row)
            self._flush()

    def _flush(self) -> None:
        while self._unwritten:
            with locked(self.path):
                recording_file.append(self.path, self._unwritten[0])
            del self._unwritten[0]

    def finish(self) -> None:
        """This run's replies take the place of every earlier reply to the same requests."""
        own = {row.key: row.unfinished for row in self.exchanges.values() if row.key in self.used}
        own = {key: run for key, run in own.items() if run}  # And any that it took from another.
        asked = set(map(_without_repeat, own))
        earlier = {_without_repeat(row.key) for row in self.rows if not row.unfinished}

        def finished(replacing: bool) -> Iterator[Exchange]:
            for row in expanded(self.rows):
                is_own = own.get(row.key) == row.unfinished
                if is_own and (_without_repeat(row.key) in earlier) == replacing:
                    yield replace(row, unfinished="")

        def merged(rows: Iterator[Exchange]) -> Iterator[Exchange]:
            replacements = finished(replacing=True)  # They stand where the first old one stood.
            for row in rows:
                yield from replacements if _without_repeat(row.key) in asked else [row]
            yield from chain(replacements, finished(replacing=False))

        if own:
            self._rewrite(merged)

    def would_lose_a_reply(self) -> bool:
        """Whether a request that once had a reply has now only failed, as with a wrong key."""
        replied = {_without_repeat(key) for key, row in self.added.items() if not row.failed}
        failed = set(map(_without_repeat, self.added)) - replied
        return any(_without_repeat(row.key) in failed and not row.failed for row in self.rows)

    def drop(self, keys: set[str]) -> None:
        if keys:
            self.finish()
            self._rewrite(lambda rows: (row for row in rows if row.key not in keys))

    def _rewrite(self, change: Callable[[Iterator[Exchange]], Iterator[Exchange]]) -> None:
        """Change the file as it is now: another run may have added to it."""
        with self._lock:
            self.require_writable()
            with locked(self.path):
                recording_file.write(self.path, change(expanded(recording_file.read(self.path))))
                self.rows = recording_file.read(self.path)
            self.exchanges, self.added = _in_force(self.rows), {}
            self._editor = Editor()


def _without_repeat(key: str) -> str:
    return key.partition("-")[0]


def _in_force(rows: list[Exchange]) -> dict[str, Exchange]:
    """A finished run's replies to a request, or else those of the first run that asked it."""
    runs: dict[str, str] = {}
    for row in sorted(rows, key=lambda row: (bool(row.unfinished), row.failed)):
        runs.setdefault(_without_repeat(row.key), row.unfinished)
    return {row.key: row for row in rows if row.unfinished == runs[_without_repeat(row.key)]}


def recordings_of(name: str) -> list[Recording]:
    """Every model's recording of a lesson: the user's own first, then the shipped ones."""

    def rank(path: Path) -> tuple[int, str]:
        model = path.parent.name
        return (SHIPPED_MODELS.index(model) if model in SHIPPED_MODELS else -1, model)

    found = map(Recording, sorted(RECORDINGS.glob(f"*/{name}.jsonl"), key=rank))
    return [recording for recording in found if recording.exchanges]
