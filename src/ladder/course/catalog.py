"""The lessons and their capabilities, read from the docstrings of the scripts in `demos/`."""

import ast
import re
import runpy
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from ladder.errors import UsageError
from ladder.paths import COURSE
from ladder.text import read_text

CAPABILITIES = {
    "@1": "Latent pattern generalization",
    "@2": "Contextual dependency tracking",
    "@3": "Semantic feature abstraction",
    "@4": "Human-language robustness",
    "@5": "Semantic normalization, ontology alignment",
    "@6": "Explanation and summary synthesis",
    "@7": "Structured, constrained output",
    "@8": "Semantic interpretation, inference",
    "@9": "Hierarchical planning, workflow synthesis",
}
DECLARATION = re.compile(r"^Capabilities: (.+)$", re.MULTILINE)


@dataclass(frozen=True)
class Lesson:
    path: Path
    doc: str

    @property
    def stem(self) -> str:
        return self.path.stem

    @property
    def number(self) -> str:
        return self.stem.partition("_")[0]

    @property
    def title(self) -> str:
        return self.doc.partition("\n")[0].rstrip(".")

    @property
    def note(self) -> Path:
        return COURSE / "lab_notes" / f"{self.stem}.md"

    @property
    def capabilities(self) -> dict[str, str]:
        """From `Capabilities: strong @7 @8; minor @1.` to `{"@1": "minor", "@7": ...}`."""
        declared = DECLARATION.search(self.doc)
        groups = re.findall(r"(strong|moderate|minor)((?: @\d)+)", declared[1] if declared else "")
        return dict(sorted((tag, level) for level, tags in groups for tag in tags.split()))

    @property
    def uses_model(self) -> bool:
        """Unless it declares, and names no capability. A script of the user's need not declare."""
        return bool(self.capabilities) or not DECLARATION.search(self.doc)

    def load(self) -> dict[str, Any]:
        """The script's names. Its `main` does not run, and no bytecode is written beside it."""
        return _load(self.path)


def make_helpers_importable(script: Path) -> None:
    """As `python` does for a script, so that it finds the helper files that stand beside it."""
    if str(script.parent) not in sys.path:
        sys.path.insert(0, str(script.parent))


@cache
def _load(path: Path) -> dict[str, Any]:
    make_helpers_importable(path)
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        return runpy.run_path(str(path), run_name=f"lesson_{path.stem}")
    finally:
        sys.dont_write_bytecode = before


@cache
def lessons() -> list[Lesson]:
    """In order. A script that declares no capabilities is a server, not a lesson."""
    found = []
    for path in sorted((COURSE / "demos").glob("[0-9]*.py")):
        # Not parsed whole: a learner's unfinished edit further down must not hide the course.
        docstring = re.search(r'(?s)""".*?"""', read_text(path))
        if docstring and DECLARATION.search(doc := ast.literal_eval(docstring[0])):
            found.append(Lesson(path, doc))
    return found


def undeclared() -> list[str]:
    """A line for each script that has an `answer`, and is left out for want of a declaration."""
    known = {lesson.path for lesson in lessons()}
    return [
        f"demos/{path.name} is not a lesson yet: its docstring needs a line such as "
        '"Capabilities: strong @7; minor @1." or "Capabilities: none."'
        for path in sorted((COURSE / "demos").glob("[0-9]*.py"))
        if path not in known and re.search(r"(?m)^(async )?def answer\(", read_text(path))
    ]


def matching(name: str) -> list[Lesson]:
    """The lessons that `06c`, `6c`, `06` or a file name stands for."""
    wanted = re.sub(r"^(\d)(?!\d)", r"0\1", Path(name).stem.lower())
    if found := [lesson for lesson in lessons() if wanted and lesson.stem.startswith(wanted)]:
        return found
    numbers = ", ".join(lesson.number for lesson in lessons())
    raise UsageError(
        "\n".join([f"There is no lesson {name!r}. Lessons: {numbers}.", *undeclared()])
    )


def find_lesson(name: str) -> Lesson:
    first, *others = matching(name)
    if others:
        numbers = ", ".join(lesson.number for lesson in (first, *others))
        raise UsageError(f"{name!r} could mean {numbers}. Name one.")
    return first
