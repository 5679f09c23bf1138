"""Agent Ladder: the model proposes; code validates and executes.

A lesson needs only `main`. docs/reference.md lists the whole public surface.
"""

from ladder.compat import forwards
from ladder.course.command import main
from ladder.errors import BadReply, ToolFailure
from ladder.paths import COURSE
from ladder.run import Outcome, Run, answered, declined, gave_up

__all__ = [
    "COURSE",
    "BadReply",
    "Outcome",
    "Run",
    "ToolFailure",
    "answered",
    "declined",
    "gave_up",
    "main",
]

forwards.install()
