"""Files confined to one folder: the finished form of lesson 03's sandbox."""

import os
import stat
from pathlib import Path, PureWindowsPath

from ladder.errors import ToolFailure, UsageError
from ladder.text import decode, shorten

LARGEST_FILE = 100_000  # Bytes. What is read goes to a person or into a prompt.


def confine(root: Path, name: str) -> Path:
    """The real path of `name`, which must lie inside `root` once links are followed."""
    portable = PureWindowsPath(name)  # Splits on both kinds of slash, on every system.
    if not name or "\0" in name or portable.anchor or ".." in portable.parts:
        raise ToolFailure(f"{shorten(name)!r} is refused: give a name inside the folder.")
    path = Path(os.path.realpath(root.joinpath(*portable.parts)))
    if not path.is_relative_to(root.resolve()):
        raise ToolFailure(f"{shorten(name)!r} is refused: it leads outside the folder.")
    return path


def read_bytes(path: Path, limit: int) -> bytes:
    """A regular file's bytes. Opening a pipe would block, and a device may never end."""
    name = shorten(path.name)
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise ToolFailure(f"{name} is not a regular file.")
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise ToolFailure(f"{name} cannot be read: {error.strerror}.") from error
    if len(data) > limit:
        raise ToolFailure(f"{name} is larger than the limit of {limit:,} bytes.")
    return data


def read_small_text(path: Path, limit: int = LARGEST_FILE) -> str:
    try:
        return decode(read_bytes(path, limit))
    except ValueError as error:
        raise ToolFailure(f"{path.name} cannot be read: {error}.") from error


def list_files(root: Path) -> list[str]:
    """Names below `root`, in the same order on every system. Hidden ones are left out."""
    if not root.is_dir():
        raise UsageError(f"{root} is not a folder. Check the path.")
    closed: list[OSError] = []
    paths = []
    for folder, subfolders, files in os.walk(root, onerror=closed.append):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        links = [name for name in subfolders if Path(folder, name).is_symlink()]  # Not entered.
        paths += [Path(folder, name) for name in files + links if not name.startswith(".")]
    paths += [Path(error.filename) for error in closed]
    return sorted(path.relative_to(root).as_posix() for path in paths)
