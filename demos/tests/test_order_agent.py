"""Lesson 11a's cases as regression tests. Its lab note shows how to run them with no model."""

import asyncio
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import pytest

FOLDER = Path(__file__).resolve().parents[1]  # Where the lesson is.
sys.path.insert(0, str(FOLDER))
lesson = import_module("11a_test_your_agent")

import_module("helpers.providers").load_env(FOLDER / ".env")
if "OPENAI_MODEL" not in os.environ:
    pytest.exit("No model is set. Name one in .env, or replay as the lab note shows.")

# Strict: if one of these starts to pass, the test says so, and you can take it off the list.
KNOWN_FAILURES = ["Why is shipment S-775 delayed?", "What has Five Ridges ordered?"]
EXPECTED = pytest.mark.xfail(strict=True, raises=AssertionError)


@pytest.mark.parametrize(
    "case",
    [
        pytest.param(
            case, id=case.question, marks=EXPECTED if case.question in KNOWN_FAILURES else ()
        )
        for case in lesson.CASES
    ],
)
def test_a_case(case: Any) -> None:
    result = asyncio.run(lesson.agent(case.question, lesson.IN_USE))
    faults = lesson.faults(case, result)
    assert not faults, f"{'; '.join(faults)}. The agent said: {result.words}"
