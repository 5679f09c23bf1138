"""A request that a part will not or cannot carry out."""

from ladder.errors import LadderError
from ladder.helpers import agent_database, agent_memory
from ladder.text import shorten


class Refusal(LadderError):
    def __init__(self, status: int, cause: str) -> None:
        super().__init__(cause)
        self.status = status  # The HTTP status that says the same.


# Memory is the lesson's own file, and knows no HTTP, so it has failures of its own.
REFUSALS = (Refusal, agent_memory.UnknownAgent, agent_database.UnusableDatabase)


def as_refusal(error: Exception) -> Refusal:
    """One of REFUSALS, with its HTTP status."""
    if isinstance(error, Refusal):
        return error
    return Refusal(404 if isinstance(error, agent_memory.UnknownAgent) else 503, str(error))


class NotUnderstood(Exception):
    """A part of a task that a planner has no step for. Half a task is never run."""

    def __init__(self, part: str) -> None:
        super().__init__(f"{shorten(part, 200)!r}.")
