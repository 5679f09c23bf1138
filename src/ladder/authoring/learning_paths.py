"""The short and the full way through the course, from `lab_notes/paths.toml`."""

import tomllib
from dataclasses import dataclass

from ladder.paths import COURSE
from ladder.text import read_text


@dataclass(frozen=True)
class Step:
    minutes: int
    assumes: list[str]  # Lessons, by number.


@dataclass(frozen=True)
class LearningPaths:
    short: dict[str, str]  # What each of its lessons adds.
    steps: dict[str, Step]  # A lesson of the user's own need not be here.


def learning_paths() -> LearningPaths:
    found = tomllib.loads(read_text(COURSE / "lab_notes" / "paths.toml"))
    steps = {number: Step(**fields) for number, fields in found["lessons"].items()}
    return LearningPaths(found["short"], steps)
