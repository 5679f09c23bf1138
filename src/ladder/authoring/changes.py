"""Each lesson's change that needs no model. The note, the notebook and a test all read it here."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from ladder.course.catalog import Lesson
from ladder.errors import LadderError
from ladder.paths import COURSE
from ladder.text import read_text


@dataclass(frozen=True)
class Change:
    file: str  # Relative to the course.
    before: str
    after: str
    effect: str  # What the lesson prints with the change, and does not print without it.
    arguments: list[str] = field(default_factory=list)

    def applied(self, course: Path = COURSE) -> str:
        """The file's text with the change made."""
        text = read_text(course / self.file)
        if text.count(self.before) != 1:
            raise LadderError(
                f"{self.file} must hold {self.before!r} once. Update lab_notes/changes.toml."
            )
        return text.replace(self.before, self.after)

    def diff(self) -> str:
        old, new = self.before.split("\n"), self.after.split("\n")
        removed = [f"- {line}" for line in old if line not in new]
        return "\n".join([*removed, *(f"{' ' if line in old else '+'} {line}" for line in new)])


def change_of(lesson: Lesson) -> Change:
    changes = tomllib.loads(read_text(COURSE / "lab_notes" / "changes.toml"))
    if lesson.number not in changes:
        raise LadderError(f"lab_notes/changes.toml has no change for lesson {lesson.number}.")
    return Change(**{"file": f"demos/{lesson.path.name}"} | changes[lesson.number])
