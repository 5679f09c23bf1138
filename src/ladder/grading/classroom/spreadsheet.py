"""A class's standing as two CSV files, in which a learner's text stays text."""

import csv
import io
import re
from pathlib import Path

from ladder.course.outputs import require_replaceable, write_output
from ladder.errors import UsageError
from ladder.grading.classroom.report import one_line
from ladder.grading.classroom.standing import Standing
from ladder.text import shorten

KIND = "--csv report"
BOM = "\ufeff"  # Without it, Excel does not read a file as UTF-8.
LEARNERS = ["learner", "passed", "total", "next"]
FAILURES = ["exercise", "check", "failing", "started", "commonest reason", "learners"]
MOST_CHARACTERS = 10_000  # A cell of Excel's holds 32,767.
# Where a comma is the decimal sign, a spreadsheet starts a new cell at each semicolon.
FORMULA = re.compile(r'(^|;)(?=[\s"]*[-+=@\uff0b\uff0d\uff1d\uff20])')
# A spreadsheet keeps 1234 as it is, but changes 0042, 3-4, 1e5 and a number of many digits.
MISREAD = re.compile(r"(?![1-9]\d{0,10}$)\d[\d./:eE-]*")

Row = list[str | int]


def write_sheets(standing: Standing, path: Path) -> list[Path]:
    """Write the learners to `path`, and the failing checks beside it. Give both names."""
    if path.suffix.lower() != ".csv":
        raise UsageError(f"--csv needs a name that ends in .csv, not {path}.")
    second = path.with_name(f"{path.stem}_failures{path.suffix}")
    sheets = {path: _as_csv(_learners(standing)), second: _as_csv(_failures(standing))}
    for file, text in sheets.items():  # Both are written, or neither.
        require_replaceable(file, KIND, text)
    for file, text in sheets.items():
        write_output(file, KIND, text)
    return list(sheets)


def _learners(standing: Standing) -> list[Row]:
    exercises = standing.exercises
    rows: list[Row] = [[*LEARNERS, *exercises, "project", "notes"]]
    for one in standing.learners:
        # Two columns, since a spreadsheet takes 3/10 for a date.
        score: Row = [one.passed, len(one.marks)] if one.marks else ["", ""]
        marks = [one.marks[name].status if name in one.marks else "" for name in exercises]
        project = one.project.status if one.project else ""
        unread = [f"{file.file.name}: {file.problem}" for file in one.files if file.problem]
        notes = " ".join([*one.notes, *unread])
        rows.append([one.name, *score, one.next or "", *marks, project, notes])
    return rows


def _failures(standing: Standing) -> list[Row]:
    rows: list[Row] = [[*FAILURES]]
    for item in standing.failing:
        names = ", ".join(item.learners)
        rows.append([item.exercise, item.check, len(item.learners), item.started, item.why, names])
    return rows


def _as_csv(rows: list[Row]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    return BOM + text.getvalue()


def _cell(value: str | int) -> str | int:
    """An apostrophe in front makes a spreadsheet take the rest for text."""
    if isinstance(value, int):
        return value
    text = shorten(one_line(value), MOST_CHARACTERS)
    return f"'{text}" if MISREAD.fullmatch(text) else FORMULA.sub(r"\1'", text)
