"""Add a lesson to the course, and build it: all of it, or nothing."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ladder.authoring import jupyter, quotes
from ladder.authoring.figures import blocks
from ladder.authoring.scaffold.drafting import draft
from ladder.authoring.scaffold.naming import Name
from ladder.course.catalog import find_lesson, lessons
from ladder.errors import UsageError
from ladder.paths import COURSE
from ladder.text import read_text, write_text

INDEXES = [Path("README.md"), Path("lab_notes/README.md")]  # Their matrix lists every lesson.


class Edits:
    """Writes files, and notes how to undo each step."""

    def __init__(self, course: Path, undo: ExitStack) -> None:
        self.course, self.undo = course, undo
        self.created: list[Path] = []
        self.extended: list[Path] = []

    def create(self, name: Path, text: str) -> None:
        path = self.course / name
        for folder in reversed(path.parents):
            if not folder.exists():
                folder.mkdir()
                self.undo.callback(_remove_if_empty, folder)
        try:
            with path.open("xb") as file:
                self.undo.callback(path.unlink, missing_ok=True)
                file.write(text.encode())
        except FileExistsError as error:
            raise UsageError(f"{path} exists. Move it, or choose another number.") from error
        self.created.append(name)

    def extend(self, name: Path, text: str) -> None:
        path = self.course / name
        if text != read_text(path):
            before = path.read_bytes()
            write_text(path, text)
            self.undo.callback(path.write_bytes, before)
            self.extended.append(name)


@contextmanager
def all_or_nothing(course: Path) -> Iterator[Edits]:
    """Any failure, Ctrl-C included, puts the course back as it was."""
    with ExitStack() as undo:
        yield Edits(course, undo)
        undo.pop_all()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def add_lesson(name: Name, with_notebook: bool) -> Edits:
    texts = draft(COURSE, name)
    with all_or_nothing(COURSE) as edits:
        for file, text in texts.new.items():
            edits.create(file, text)
        for file, text in texts.extended.items():
            edits.extend(file, text)
        _build(name, edits, with_notebook)
    return edits


def _build(name: Name, edits: Edits, with_notebook: bool) -> None:
    """Less than `ladder build` does: no other lesson runs, so a broken one does no harm."""
    lessons.cache_clear()
    lesson = find_lesson(name.number)
    note = quotes.regenerate(read_text(lesson.note), quotes.GENERATORS | blocks.GENERATORS)
    write_text(lesson.note, note)
    matrix = {"matrix": quotes.GENERATORS["matrix"]}
    for index in INDEXES:
        if (COURSE / index).exists():
            edits.extend(index, quotes.regenerate(read_text(COURSE / index), matrix))
    if with_notebook:
        edits.create(jupyter.notebook_path(lesson).relative_to(COURSE), jupyter.execute(lesson))
