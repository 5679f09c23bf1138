"""Read every document below a folder. Whatever is skipped gets a warning that names it."""

import json
import os
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from ladder.errors import UsageError
from ladder.finished.search.cache import Cache, digest
from ladder.finished.search.listing import list_documents
from ladder.finished.search.passages import Document, Passage, read_document, suffix_of
from ladder.finished.search.readers.blocks import Empty, Unreadable, some
from ladder.finished.search.readers.kinds import OtherKind, largest, reader_for
from ladder.finished.search.worker import Worker
from ladder.text import size_text, well_formed

MOST_TEXT = 500_000_000  # Characters in the whole folder. The index takes some ten bytes for each.
SMALL_TEXT = 20_000  # Bytes. Plain text this short is not worth a second process.
FEW = 10  # Up to this many files that are no documents are named one by one.


def read_folder(
    folder: Path,
    cache: Cache,
    notice: Callable[[str], None],
    progress: Callable[[str, int, int], None] = lambda *_: None,
) -> list[Passage]:
    names, root = list_documents(folder, notice), folder.resolve()
    passages: list[Passage] = []
    skipped: dict[str, ValueError] = {}
    size, started = 0, time.monotonic()
    with closing(CachedReader(cache)) as reader:
        for done, name in enumerate(names):
            if time.monotonic() - started > 5:
                progress("Reading files", done, len(names))
            try:
                document = reader.read(well_formed(name), _contents(root, name))
            except ValueError as reason:
                skipped[name] = type(reason)(str(reason))  # Its traceback would hold the file.
                continue
            for gap in document.gaps:
                notice(f"In {name}, {gap}.")
            passages += document.passages
            size += sum(len(found.text) + len(found.heading) for found in document.passages)
            if size > MOST_TEXT:
                limit = f"{MOST_TEXT:,} characters"
                raise UsageError(f"{folder} holds over {limit}. Search a folder inside it.")
        reader.forget_the_rest()
    _report(skipped, notice)
    return passages


class CachedReader:
    """Refusals are kept too, so that a file that ran into a limit does so only once."""

    def __init__(self, cache: Cache) -> None:
        self.cache, self.worker = cache, Worker()
        self.known = cache.load("passages")
        self.new: dict[str, bytes] = {}

    def read(self, name: str, data: bytes) -> Document:
        if kept := self.known.pop(key := digest(name, data), None):
            if isinstance(stored := json.loads(kept), str):
                raise Unreadable(stored)
            return Document([Passage(name, *fields) for fields in stored[0]], stored[1])
        small = len(data) < SMALL_TEXT and reader_for(suffix_of(name)) in ("prose", "source")
        try:
            document = read_document(name, data) if small else self.worker.read(name, data)
        except Unreadable as reason:
            if not isinstance(reason, Empty):
                self.new[key] = json.dumps(str(reason)).encode()
            raise
        rows = [list(vars(passage).values())[1:] for passage in document.passages]
        self.new[key] = json.dumps([rows, document.gaps]).encode()
        return document

    def forget_the_rest(self) -> None:
        self.cache.update("passages", {}, gone=self.known)

    def close(self) -> None:
        """Even after Ctrl-C, what was read is kept."""
        self.worker.close()
        self.cache.update("passages", self.new)


def _contents(root: Path, name: str) -> bytes:
    path = Path(os.path.realpath(root / name))
    if not path.is_relative_to(root):
        raise Unreadable("it is a link that leads out of the folder")
    try:
        if path.is_dir():
            raise Unreadable("it is a link to a folder, or a folder that cannot be opened")
        if path.stat().st_size > (limit := largest(suffix_of(name))):
            raise Unreadable(f"it is larger than the limit of {size_text(limit)}; split it")
        if not path.is_file():  # Opening a pipe would block, and a device may never end.
            raise Unreadable("it is not a regular file")
        return path.read_bytes()
    except OSError as error:
        raise Unreadable(f"it cannot be read: {error.strerror}") from error


def _report(skipped: dict[str, ValueError], notice: Callable[[str], None]) -> None:
    """Every document is named. Photographs or empty files, if there are many, share one line."""
    for kind, label in ((OtherKind, "files of kinds that are not read"), (Empty, "empty files")):
        names = [name for name, reason in skipped.items() if isinstance(reason, kind)]
        if len(names) > FEW:
            counts = Counter(suffix_of(name) or "other" for name in names).most_common()
            kinds = some([f"{count:,} {suffix}" for suffix, count in counts])
            notice(f"Skipped {len(names):,} {label} ({kinds}): {some(names, 3)}.")
            skipped = {name: why for name, why in skipped.items() if not isinstance(why, kind)}
    for name, reason in skipped.items():
        notice(f"Skipped {name}: {reason}.")
