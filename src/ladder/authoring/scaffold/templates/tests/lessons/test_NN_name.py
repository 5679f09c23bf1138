"""Lesson NN: its recorded run, and what its code refuses."""

import json
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).resolve().parents[2] / "demos/NN_name.py"


def test_the_recorded_run() -> None:
    command = [sys.executable, str(SCRIPT), "--replay", "--json"]
    report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, timeout=300).stdout)
    # TODO: the answer and the calls that you expect for the first of QUESTIONS.
    assert (report["status"], report["answer"]) == ("answered", 66)
    assert [call["tool"] for call in report["calls"]] == ["calculator"]


# TODO: scripted replies, written to provoke each of your checks.
@pytest.mark.parametrize(
    "reply",
    ["It is 66.", "[]", '{"tool": "calculator", "operation": "power", "a": 2, "b": 8}'],
)
def test_an_invalid_reply_is_refused(reply: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.syspath_prepend(SCRIPT.parent)  # For the helper files beside it.
    validate = runpy.run_path(str(SCRIPT))["validate"]
    with pytest.raises(ValueError):
        validate(reply)
