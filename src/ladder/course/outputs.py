"""Write a command's output. A file is replaced only if it is still just as the command wrote it.

A digest of each output is noted in the user's data folder. `kind` says what the output is, such
as "heat map". It is part of the digest, so that one kind of output never replaces another.
"""

import hashlib
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ladder.errors import UsageError
from ladder.paths import user_folder
from ladder.text import write_text

NOTES = "outputs-format-1.txt"  # One digest a line.


def require_replaceable(path: Path, kind: str, text: str | None = None) -> None:
    """Call this before costly work. If `text` is known, a file that holds it already may go too."""
    _require_known(path, kind, _noted() | {_digest(kind, (text or "").encode())})


def write_output(path: Path, kind: str, text: str) -> None:
    require_replaceable(path, kind, text)
    try:
        write_text(path, text)
    except OSError as error:
        raise UsageError(
            f"Cannot write {path}: {error.strerror}. Close it, or choose another name."
        ) from error
    _note([_digest(kind, text.encode())])


def copy_outputs(source: Path, folder: Path, kind: str) -> None:
    """Copy all of `source` into `folder`, or none of it. Other files there are left alone."""
    files = (path for path in source.rglob("*") if path.is_file())
    digests = {path.relative_to(source): _digest(kind, path.read_bytes()) for path in files}
    known = _noted().union(digests.values())
    for name in digests:
        _require_known(folder / name, kind, known)
    _note(digests.values())
    shutil.copytree(source, folder, dirs_exist_ok=True)


def _require_known(path: Path, kind: str, known: set[str]) -> None:
    if os.path.lexists(path) and not (path.is_file() and _digest(kind, path.read_bytes()) in known):
        raise UsageError(
            f"{path} was left as it is: it is no {kind} that was written on this computer, or it "
            "has been changed since. Choose another name, or move or delete it."
        )


def _digest(kind: str, data: bytes) -> str:
    return hashlib.sha256(f"{kind}\n".encode() + data).hexdigest()


def _noted() -> set[str]:
    try:
        return set((user_folder() / NOTES).read_text("ascii", "replace").split())
    except OSError:
        return set()


def _note(digests: Iterable[str]) -> None:
    lines = "".join(f"{digest}\n" for digest in set(digests) - _noted())
    with suppress(OSError):  # Without its note, the output is only kept from being replaced.
        user_folder().mkdir(parents=True, exist_ok=True)
        with (user_folder() / NOTES).open("a", encoding="ascii") as file:
            file.write(lines)
