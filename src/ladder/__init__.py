"""Agent Ladder: the model proposes; code validates and executes.

A lesson needs only `main`. docs/reference.md lists the whole public surface.
"""

from ladder.course.command import main
from ladder.paths import COURSE

__all__ = ["COURSE", "main"]
