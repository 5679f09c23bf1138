"""Turn a file's bytes into passages, unless the cache has them from an earlier search."""

import json
import time
from functools import cached_property

from ladder.finished.search.cache import Cache
from ladder.finished.search.passages import Document, Passage, read_document, suffix_of
from ladder.finished.search.readers.blocks import Empty, Unreadable
from ladder.finished.search.readers.kinds import reader_for
from ladder.finished.search.worker import Worker

SMALL_TEXT = 20_000  # Bytes. Plain text this short is not worth a second process.
SAVE_EVERY = 0.5  # Seconds. A search that is killed loses no more finished work than this.


class CachedReader:
    """Refusals are kept too, so that a file that ran into a limit does so only once."""

    def __init__(self, cache: Cache) -> None:
        self.cache, self.worker = cache, Worker()
        self.unsaved: dict[str, bytes] = {}
        self.saved_at = time.monotonic()

    @cached_property
    def known(self) -> dict[str, bytes]:
        return self.cache.load("passages")

    def read(self, key: str, name: str, data: bytes) -> Document:
        if kept := self.known.get(key):
            if isinstance(stored := json.loads(kept), str):
                raise Unreadable(stored)
            rows, gaps, size = stored
            return Document([Passage(name, *fields) for fields in rows], gaps, size)
        small = len(data) < SMALL_TEXT and reader_for(suffix_of(name)) in ("prose", "source")
        try:
            document = read_document(name, data) if small else self.worker.read(name, data)
        except Unreadable as reason:
            if not isinstance(reason, Empty):
                self._keep(key, str(reason))
            raise
        rows = [list(vars(passage).values())[1:] for passage in document.passages]
        self._keep(key, [rows, document.gaps, document.size])
        return document

    def keep_only(self, keys: set[str]) -> None:
        self.cache.update("passages", {}, gone=self.known.keys() - keys)

    def close(self) -> None:
        self.worker.close()
        self._save()

    def _keep(self, key: str, value: object) -> None:
        self.unsaved[key] = json.dumps(value).encode()
        if time.monotonic() - self.saved_at >= SAVE_EVERY:
            self._save()

    def _save(self) -> None:
        self.cache.update("passages", self.unsaved)
        self.unsaved, self.saved_at = {}, time.monotonic()
