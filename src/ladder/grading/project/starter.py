"""Lay out a new project from the course's starter."""

import os
import re
import shutil
from pathlib import Path

from ladder.errors import UsageError
from ladder.paths import ORIGINAL_COURSE, course_files

STARTER = Path("projects", "starter")
NAME = re.compile(r"\w([\w .-]{0,98}\w)?")
WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def lay_out(folder: Path) -> list[Path]:
    """Write the starter into a folder that is new or empty, and give the files' names."""
    is_folder = os.path.isdir(folder)  # Path.is_dir would raise for a name that is too long.
    if is_folder and any(folder.iterdir()):
        raise UsageError(f"{folder} exists and is not empty. Choose another name.")
    if not is_folder:
        if not NAME.fullmatch(folder.name) or WINDOWS_DEVICES.fullmatch(folder.name):
            raise UsageError(
                f"{folder.name!r} will not do as a folder's name on every system. "
                "Use letters, digits, - and _, as in: ladder new garden_helper"
            )
        if folder.exists() or folder.is_symlink():
            raise UsageError(f"{folder} is a file. Choose another name.")
    names = [
        name.relative_to(STARTER)
        for name in course_files(ORIGINAL_COURSE)
        if name.is_relative_to(STARTER)
    ]
    if not names:
        raise UsageError(f"The starter is missing from {ORIGINAL_COURSE}. Restore {STARTER}.")
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(ORIGINAL_COURSE / STARTER / name, folder / name)
    return names
