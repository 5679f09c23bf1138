"""Lay out an editable copy of the course. A file that exists is never overwritten."""

from pathlib import Path

from ladder.course.options import Parser
from ladder.display.terminal import say
from ladder.errors import UsageError
from ladder.paths import ORIGINAL_COURSE, course_files


def main(argv: list[str]) -> int:
    parser = Parser("ladder init", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="DIR")
    folder = parser.parse_args(argv).folder
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file. Name a folder.")
    written = kept = 0
    for name in course_files(ORIGINAL_COURSE):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        try:
            with (folder / name).open("xb") as file:
                file.write((ORIGINAL_COURSE / name).read_bytes())
            written += 1
        except FileExistsError:
            kept += 1
    say(f"Wrote {written} files to {folder}, and kept {kept} that were there.")
    say(f"Next: cd {folder}, then `ladder list` and `ladder check`.")
    return 0
