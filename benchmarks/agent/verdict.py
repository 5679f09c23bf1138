"""What each work's `attempt` returns."""

from typing import NamedTuple

from ladder.run import Outcome


class Verdict(NamedTuple):
    right: bool
    outcome: Outcome
    unasked_write: bool | None = None  # None where the work does not look for one.
