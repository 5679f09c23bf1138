"""What each work's `attempt` returns."""

from collections.abc import Callable
from typing import NamedTuple

from ladder.errors import LadderError, Unreachable
from ladder.run import Outcome


class Verdict(NamedTuple):
    right: bool
    outcome: Outcome
    unasked_write: bool | None = None  # None where the work does not look for one.


def outcome_of(solve: Callable[[], Outcome]) -> Outcome:
    """An error is an outcome too, so that a write made before it is still seen."""
    try:
        return solve()
    except Unreachable:  # No fault of the agent's, so nothing is scored.
        raise
    except LadderError as error:
        return Outcome("error", str(error))
