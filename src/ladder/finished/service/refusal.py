"""A request that a part will not or cannot carry out."""

from ladder.errors import LadderError
from ladder.text import shorten


class Refusal(LadderError):
    def __init__(self, status: int, cause: str) -> None:
        super().__init__(cause)
        self.status = status  # The HTTP status that says the same.


class NotUnderstood(Exception):
    """A part of a task that a planner has no step for. Half a task is never run."""

    def __init__(self, part: str) -> None:
        super().__init__(f"{shorten(part, 200)!r}.")
