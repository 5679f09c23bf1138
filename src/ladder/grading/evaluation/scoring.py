"""Decide whether a run met a probe's expectation."""

import math
import re
from typing import Any

from ladder.finished.search.terms import terms
from ladder.grading.evaluation.probes import Expect
from ladder.run import Outcome, Run
from ladder.text import as_text, shorten

NEW_WORDS_ALLOWED = 1  # A faithful answer may need a linking word, but no new number.


def fault(expect: Expect, outcome: Outcome, run: Run) -> str:
    """Why the run fails, or "" if it passes."""
    if expect.valid is not None:
        refusals = [event.text for event in run.events if event.kind == "refused"]
        if expect.valid != (not refusals and outcome.status in ("answered", "declined")):
            return f"not valid at the first try: {(refusals or [outcome.status])[0]}"
    if expect.declined is not None and expect.declined != (outcome.status == "declined"):
        return f"it ended as {outcome.status}"
    wants_answer = expect.answer is not None or expect.calls or expect.faithful
    if wants_answer and not expect.declined and outcome.status != "answered":
        return f"it ended as {outcome.status}"
    if expect.answer is not None and not matches(expect.answer, outcome.answer):
        return f"the answer is {shorten(as_text(outcome.answer))}, not {as_text(expect.answer)}"
    made = iter(run.calls)
    for wanted in expect.calls or []:
        if not any(matches(wanted, call) for call in made):
            return f"no call matches {as_text(wanted)}"
    if expect.faithful is not None and expect.faithful == bool(new := _unsupported(outcome, run)):
        return f"the answer adds: {', '.join(new) or 'nothing'}"
    return ""


def matches(wanted: Any, got: Any, exact: bool = False) -> bool:
    if isinstance(wanted, dict):
        return isinstance(got, dict) and all(
            matches(value, got.get(key), exact=True) for key, value in wanted.items()
        )
    if isinstance(wanted, str) and not exact:  # Whole words: "7" is not found in "17".
        return bool(re.search(rf"(?<!\w){re.escape(wanted)}(?!\w)", as_text(got), re.IGNORECASE))
    kinds = {float if isinstance(value, float) else type(value) for value in (wanted, got)}
    if kinds in ({float}, {int, float}) and max(abs(wanted), abs(got)) < 1e300:
        return math.isclose(wanted, got, rel_tol=1e-12, abs_tol=1e-6)
    return bool(wanted == got) and isinstance(wanted, bool) == isinstance(got, bool)


def _unsupported(outcome: Outcome, run: Run) -> list[str]:
    sent = (part for event in run.events if event.kind == "sent" for part in event.parts)
    shown = terms(" ".join(part.text for part in sent if part.name != "settings"))
    new = sorted(set(terms(as_text(outcome.answer))) - {*shown, *terms("source")})
    return new if len(new) > NEW_WORDS_ALLOWED or any(map(str.isdigit, new)) else []
