"""List the files below a folder, without what tools have put there and what git ignores."""

import os
from collections.abc import Callable
from pathlib import Path

from ladder.errors import UsageError
from ladder.finished.search.gitignore import GitIgnore
from ladder.finished.search.readers.blocks import some

MOST_FILES = 200_000
HIDDEN = (".", "~$", "__MACOSX", "Thumbs.db", "desktop.ini")  # `~$` marks Office's lock files.
TOOL_FOLDERS = {"node_modules", "bower_components", "site-packages", "__pycache__"}
TOOL_MARKS = ("pyvenv.cfg", "CACHEDIR.TAG", "conda-meta")  # In an environment, or in a cache.
GENERATED = (".min.js", ".min.css", "package-lock.json", "pnpm-lock.yaml")


def list_documents(root: Path, notice: Callable[[str], None], include_ignored: bool) -> list[str]:
    """Names in the same order on every system. Links and closed folders are listed, not entered."""
    git, ignored = GitIgnore(root), 0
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
            if name.startswith(HIDDEN):
                continue
            if not include_ignored and git.ignores(here / name):
                ignored += 1
            else:
                (left_out if name.endswith(GENERATED) else names).append(prefix + name)
        if len(names) > MOST_FILES:
            raise UsageError(f"{root} holds over {MOST_FILES:,} files. Search a folder inside it.")
    if ignored:  # They are not named, since an MCP client passes warnings on to its model.
        count = "1 file" if ignored == 1 else f"{ignored:,} files"
        notice(f"Left out {count} that git ignores. To search such files, add --include-ignored.")
    if left_out:
        notice(f"Left out as installed or generated: {some(sorted(left_out), 5)}.")
    return sorted(names + [Path(error.filename).relative_to(root).as_posix() for error in closed])
