"""The grader's child process: python grader.py ANSWER CHECKS LOG."""

import json
import runpy
import sys
import traceback
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from ladder.errors import LadderError
from ladder.text import read_text, shorten

Cause = Literal["answer", "unwritten", "course"]  # "course": a file that is needed is unusable.


class Entry(NamedTuple):
    check: str
    why: str | None  # Why it failed. Empty if it passed, and None while it runs.
    cause: Cause = "answer"


def explain(error: BaseException, answer: Path) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == str(answer)]
    if isinstance(error, NotImplementedError):
        return "It is not written yet."
    if isinstance(error, SyntaxError):
        return f"Python cannot read line {error.lineno}: {error.msg}. Fix that syntax error first."
    if isinstance(error, LadderError) or (isinstance(error, AssertionError) and str(error)):
        return str(error)
    where = f" on line {lines[-1]}" if lines else ""
    text = shorten(str(error), 300)
    if advice := getattr(error, "__notes__", None):  # From a check that foresaw this exception.
        text = text.partition("\n")[0] + f" ({' '.join(advice)})"
    return f"Your code led to {type(error).__name__}{where}: {text}"


def cause_of(error: BaseException) -> Cause:
    if isinstance(error, NotImplementedError):
        return "unwritten"
    return "course" if isinstance(error, LadderError) else "answer"


def entries(answer: Path, checks: Path) -> Iterator[Entry]:
    """Run the checks. Each has an entry as it starts, and another when it ends."""
    sys.path.append(str(checks.parent))  # For the files that several checks share.
    try:
        found = runpy.run_path(str(checks))
    except Exception as error:
        why = (
            f"exercises/checks/{checks.name} cannot be loaded ({error}), so your answer was not "
            "tried. `ladder init .` puts back any file that is missing from the course."
        )
        yield Entry("loading the checks", why, "course")
        return

    def load(module: types.ModuleType) -> None:
        exec(compile(read_text(answer), answer, "exec"), vars(module))

    steps = {"loading your file": load}
    for name, check in found.items():
        if name.startswith("check_"):
            steps[name.removeprefix("check_").replace("_", " ")] = check
    module = sys.modules["answer"] = types.ModuleType("answer")
    for name, step in steps.items():
        yield Entry(name, None)
        try:
            step(module)
        except BaseException as error:  # Even sys.exit() in an answer is only a failed check.
            yield Entry(name, explain(error, answer), cause_of(error))
            if step is load:
                return
        else:
            yield Entry(name, "")


def main(answer: Path, checks: Path, log: Path) -> None:
    for entry in entries(answer, checks):
        with log.open("a", encoding="utf-8") as file:
            print(json.dumps(entry), file=file)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
