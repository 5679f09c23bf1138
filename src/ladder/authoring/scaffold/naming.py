"""A new lesson's name: its form, and whether its number is free."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from string import ascii_lowercase
from typing import Any

from ladder.errors import UsageError
from ladder.text import read_text, shorten

NAME = re.compile(r"[0-9]{2}[a-z]?(_[a-z0-9]+)+")
LONGEST = 40  # The script names itself, and its lines must stay short.
NUMBERED = ["demos/", "lab_notes/", "notebooks/", "notebooks/sources/", "recordings/*/"]
NUMBERED += ["tests/lessons/test_"]
CHANGES, PATHS = Path("lab_notes/changes.toml"), Path("lab_notes/paths.toml")


@dataclass(frozen=True)
class Name:
    stem: str  # Such as 12_unit_converter.

    @property
    def number(self) -> str:
        return self.stem.partition("_")[0]

    @property
    def words(self) -> str:
        return self.stem.partition("_")[2]

    @property
    def title(self) -> str:
        return self.words.replace("_", " ").capitalize()


def free_name(course: Path, stem: str) -> Name:
    """Raises UsageError, with a number that would do, unless a lesson can have this name."""
    taken = _taken_numbers(course)
    if not NAME.fullmatch(stem) or len(stem) > LONGEST:
        raise UsageError(
            f"{shorten(stem)!r} will not do as a lesson's name. Use two digits, perhaps a letter, "
            f"and words in a-z and 0-9 joined by _, in at most {LONGEST} characters: "
            f"ladder new --lesson {_suggestion(taken)}_unit_converter"
        )
    name = Name(stem)
    if rival := _rival(name.number, taken):
        cause = f"The number {rival} is taken, by {taken[rival]}."
        if rival != name.number:
            shorter = min(rival, name.number)
            cause += f" With {name.number} too, `ladder run {shorter}` could mean either."
        free = _suggestion(taken, name.number)
        raise UsageError(f"{cause} Try: ladder new --lesson {free}_{name.words}")
    return name


def _taken_numbers(course: Path) -> dict[str, str]:
    """Each number in use, and a file that has it. What a deleted lesson left behind counts."""
    taken: dict[str, str] = {}
    for place in NUMBERED:
        for path in sorted(course.glob(f"{place}[0-9][0-9]*")):
            number = re.split(r"[_.]", path.name.removeprefix("test_"))[0].lower()
            taken.setdefault(number, path.relative_to(course).as_posix())
    for number in _table(course / CHANGES):
        taken.setdefault(number, CHANGES.as_posix())
    if "lessons" not in (paths := _table(course / PATHS)):
        raise UsageError(f"{course / PATHS} has no [lessons] table. Mend it first.")
    for number in paths["lessons"]:
        taken.setdefault(number, PATHS.as_posix())
    return taken


def _table(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}. Mend it first.") from error


def _rival(number: str, taken: dict[str, str]) -> str | None:
    """Lessons are found by the start of their names, so 03 and 03a cannot both be."""
    return next((n for n in taken if n.startswith(number) or number.startswith(n)), None)


def _suggestion(taken: dict[str, str], near: str = "") -> str:
    """A free letter of the same stage, or else the first free stage."""
    letters = [near[:2] + letter for letter in ascii_lowercase] if near else []
    stages = [f"{stage:02}" for stage in range(1, 100)]
    return next((number for number in letters + stages if not _rival(number, taken)), "NN")
