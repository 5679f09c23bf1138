"""List the files below a folder, without what tools have put there."""

import os
from collections.abc import Callable
from pathlib import Path

from ladder.errors import UsageError
from ladder.finished.search.readers.blocks import some

MOST_FILES = 200_000
HIDDEN = (".", "~$", "__MACOSX", "Thumbs.db", "desktop.ini")  # `~$` marks Office's lock files.
TOOL_FOLDERS = {"node_modules", "bower_components", "site-packages", "__pycache__"}
TOOL_MARKS = ("pyvenv.cfg", "CACHEDIR.TAG", "conda-meta")  # In an environment, or in a cache.
GENERATED = (".min.js", ".min.css", "package-lock.json", "pnpm-lock.yaml")


def list_documents(root: Path, notice: Callable[[str], None]) -> list[str]:
    """Names in the same order on every system. Links and closed folders are listed, not entered."""
    if not root.is_dir():
        raise UsageError(f"{root} is not a folder. Check the path.")
    closed: list[OSError] = []
    names: list[str] = []
    left_out: list[str] = []
    for folder, subfolders, files in os.walk(root, onerror=closed.append):
        here = Path(folder)
        prefix = "".join(f"{part}/" for part in here.relative_to(root).parts)
        visible = [name for name in subfolders if not name.startswith(HIDDEN)]
        subfolders.clear()
        for name in visible:
            if name in TOOL_FOLDERS or any(os.path.exists(here / name / m) for m in TOOL_MARKS):
                left_out.append(f"{prefix}{name}/")
            else:
                (files if os.path.islink(here / name) else subfolders).append(name)
        for name in files:
            if not name.startswith(HIDDEN):
                (left_out if name.endswith(GENERATED) else names).append(prefix + name)
        if len(names) > MOST_FILES:
            raise UsageError(f"{root} holds over {MOST_FILES:,} files. Search a folder inside it.")
    if left_out:
        notice(f"Left out as installed or generated: {some(sorted(left_out), 5)}.")
    return sorted(names + [Path(error.filename).relative_to(root).as_posix() for error in closed])
