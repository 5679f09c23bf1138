"""The grader's child process: python grading.py ANSWER CHECKS LOG."""

import json
import runpy
import sys
import traceback
import types
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ladder.errors import UsageError
from ladder.text import read_text, shorten


def explain(error: BaseException, answer: Path) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == str(answer)]
    if isinstance(error, NotImplementedError):
        return "It is not written yet."
    if isinstance(error, SyntaxError):
        return f"Python cannot read line {error.lineno}: {error.msg}. Fix that syntax error first."
    if isinstance(error, UsageError) or (isinstance(error, AssertionError) and str(error)):
        return str(error)
    where = f" on line {lines[-1]}" if lines else ""
    return f"Your code led to {type(error).__name__}{where}: {shorten(str(error), 300)}"


def main(answer: Path, checks: Path, log: Path) -> None:
    def note(name: str, why: str | None, written: bool = True) -> None:
        with log.open("a", encoding="utf-8") as file:
            print(json.dumps([name, why, written]), file=file)

    def passes(name: str, check: Callable[[], object]) -> bool:
        note(name, None)
        try:
            check()
        except BaseException as error:  # Even sys.exit() in an answer is only a failed check.
            note(name, explain(error, answer), not isinstance(error, NotImplementedError))
            return False
        note(name, "")
        return True

    module = sys.modules["answer"] = types.ModuleType("answer")
    found = runpy.run_path(str(checks))
    if passes(
        "loading your file", lambda: exec(compile(read_text(answer), answer, "exec"), vars(module))
    ):
        for name, check in found.items():
            if name.startswith("check_"):
                passes(name.removeprefix("check_").replace("_", " "), partial(check, module))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
