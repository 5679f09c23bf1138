"""Read every document below a folder. Whatever is skipped gets a warning that names it."""

import os
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from ladder.errors import UsageError
from ladder.finished.search.cache import Cache, digest
from ladder.finished.search.cached_reader import CachedReader
from ladder.finished.search.listing import list_documents
from ladder.finished.search.passages import Document, Passage, suffix_of
from ladder.finished.search.readers.blocks import Empty, Unreadable, some
from ladder.finished.search.readers.kinds import OtherKind, largest
from ladder.text import size_text, well_formed

MOST_TEXT = 500_000_000  # Characters in the whole folder. The index takes some ten bytes for each.
TICK = 2  # Seconds: the step of the coarsest clock that a disk has.
FEW = 10  # Up to this many files that are no documents are named one by one.


Stamp = tuple[int, ...]


class File(NamedTuple):
    stamp: Stamp | None
    key: str  # In the cache. Empty if the file could not be opened.
    found: Document | ValueError  # Or why it is skipped.


class Folder:
    """Its passages. It remembers each file, so that a refresh costs only those that changed."""

    def __init__(self, path: Path, include_ignored: bool = False) -> None:
        _require_folder(path)
        self.root, self.include_ignored = path.resolve(), include_ignored
        self.files: dict[str, File] = {}

    @property
    def passages(self) -> list[Passage]:
        documents = (file.found for file in self.files.values() if isinstance(file.found, Document))
        return [passage for document in documents for passage in document.passages]

    def refresh(
        self,
        cache: Cache,
        notice: Callable[[str], None],
        progress: Callable[[str, int, int], None] = lambda *_: None,
    ) -> bool:
        """True if anything has changed."""
        _require_folder(self.root)  # It may have gone while a server ran.
        names = list_documents(self.root, notice, self.include_ignored)
        files: dict[str, File] = {}
        size, started = 0, time.monotonic()
        with closing(CachedReader(cache)) as reader:
            for done, name in enumerate(names):
                if time.monotonic() - started > 5:
                    progress("Reading files", done, len(names))
                files[name] = file = self._read(name, reader)
                size += file.found.size if isinstance(file.found, Document) else 0
                if size > MOST_TEXT:
                    limit = f"{MOST_TEXT:,} characters"
                    raise UsageError(f"{self.root} holds over {limit}. Search a folder inside it.")
            changed = _keys(files) != _keys(self.files)
            if changed or not files:
                reader.keep_only({file.key for file in files.values()})
        self.files = files
        _report(files, notice)
        return changed

    def _read(self, name: str, reader: CachedReader) -> File:
        before, stamp, key = self.files.get(name), _stamp(self.root / name), ""
        if before and stamp and stamp == before.stamp:
            return before
        try:
            data = _contents(self.root, name)
            key = digest(suffix_of(name), data)  # Not the name, so that a renamed file is known.
            if before and key == before.key:
                return before._replace(stamp=stamp)
            return File(stamp, key, reader.read(key, well_formed(name), data))
        except ValueError as reason:  # A copy of it, since its traceback would hold the file.
            return File(stamp, key, type(reason)(str(reason)))


def _require_folder(path: Path) -> None:
    if not path.is_dir():
        raise UsageError(f"{path} is not a folder. Check the path.")


def _keys(files: dict[str, File]) -> dict[str, str]:
    return {name: file.key for name, file in files.items()}


def _stamp(path: Path) -> Stamp | None:
    """What any edit alters, or None if only the content can tell.

    A program can put the modified time back, but not `st_ctime`. On Windows, though, that is the
    time of creation. And two edits within one tick of the disk's clock get the same times.
    """
    try:
        status = path.stat()
    except OSError:
        return None
    if os.name == "nt" or time.time() - status.st_ctime < TICK:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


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


def _report(files: dict[str, File], notice: Callable[[str], None]) -> None:
    """Every document is named. Photographs or empty files, if there are many, share one line."""
    skipped: dict[str, ValueError] = {}
    for name, file in files.items():
        if isinstance(file.found, ValueError):
            skipped[name] = file.found
        else:
            for gap in file.found.gaps:
                notice(f"In {name}, {gap}.")
    for kind, label in ((OtherKind, "files of kinds that are not read"), (Empty, "empty files")):
        names = [name for name, reason in skipped.items() if isinstance(reason, kind)]
        if len(names) > FEW:
            counts = Counter(suffix_of(name) or "other" for name in names).most_common()
            kinds = some([f"{count:,} {suffix}" for suffix, count in counts])
            notice(f"Skipped {len(names):,} {label} ({kinds}): {some(names, 3)}.")
            skipped = {name: why for name, why in skipped.items() if not isinstance(why, kind)}
    for name, reason in skipped.items():
        notice(f"Skipped {name}: {reason}.")
