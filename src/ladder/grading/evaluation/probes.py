"""Probes: one JSON object a line in `probes/*.jsonl`, or a file of questions and answers."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from ladder.course.catalog import find_lesson
from ladder.errors import UsageError
from ladder.finished.calls.arguments import read_number
from ladder.paths import COURSE
from ladder.text import read_text

PROXY = "@3 cannot be seen directly. Its proxy: the same request in another language."


class Expect(BaseModel, extra="forbid"):
    """Every field that is given must hold."""

    answer: Any = None  # A number, a text to be found in the answer, or part of an object.
    calls: list[dict[str, Any]] | None = None  # Each is part of a call made, in this order.
    declined: bool | None = None
    valid: bool | None = None  # No reply was refused.
    faithful: bool | None = None  # The answer adds nothing to what the model was shown.


class Probe(BaseModel, extra="forbid"):
    lesson: str
    capability: str = Field(pattern=r"^(@[1-9]|tasks)$")
    question: str = Field(pattern=r"\S")
    expect: Expect
    options: list[str] = []  # The lesson's own flags.

    @property
    def id(self) -> str:
        """Stable while what is asked and expected is, so that two results can be compared."""
        asked = json.dumps([self.capability, self.question, self.expect.model_dump()])
        return f"{self.lesson}-{hashlib.sha256(asked.encode()).hexdigest()[:6]}"


def read_probes(folder: Path = COURSE / "probes") -> list[Probe]:
    paths = sorted(path for path in folder.glob("*") if path.suffix.lower() == ".jsonl")
    return [_probe(where, row) for path in paths for where, row in _rows(path)]


def read_tasks(path: Path, lesson: str) -> list[Probe]:
    probes = []
    for where, row in _rows(path):
        if not {"question", "answer"} <= row.keys():
            raise UsageError(f'{where} needs a "question" and an "answer".')
        answer = row["answer"]
        if isinstance(answer, str) and (number := read_number(answer)) is not None:
            answer = number
        fields = {"question": row["question"], "expect": {"answer": answer}}
        probes.append(_probe(where, fields | {"lesson": lesson, "capability": "tasks"}))
    return probes


def _rows(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        where = f"{path}, line {number},"
        try:
            row = json.loads(line) if line.strip() else None
        except ValueError as error:
            raise UsageError(f"{where} is not JSON ({error}). Write one object a line.") from error
        if isinstance(row, dict):
            yield where, row
        elif line.strip():
            raise UsageError(f"{where} is not an object. Write one object a line.")


def _probe(where: str, row: dict[str, Any]) -> Probe:
    try:
        probe = Probe.model_validate(row)
        probe.lesson = find_lesson(probe.lesson).number
    except ValidationError as error:
        first = error.errors()[0]
        raise UsageError(f"{where} {'.'.join(map(str, first['loc']))}: {first['msg']}.") from error
    except UsageError as error:
        raise UsageError(f"{where} lesson: {error}") from error
    if all(value in (None, "", [], {}) for _, value in probe.expect):
        raise UsageError(f"{where} expects nothing, so it could never fail.")
    return probe
