"""Carry out a stored plan in `ladder agent`'s loop. The plan proposes, and the executor calls."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ladder.errors import ToolFailure
from ladder.finished.agent.loop import Limits, Protocol, solve
from ladder.finished.calls.tool import Call
from ladder.finished.replies.reading import Answer, Reading
from ladder.finished.service.memory import Json
from ladder.finished.service.settling import waits_for_a_model
from ladder.finished.service.steps import MOST_STEPS, TOOLS, status_of
from ladder.run import Run

LONGEST_TASK = 3600  # Seconds. A plan that takes longer is left `in_progress`.
Move = Callable[[Json], Json]


class StoredPlan(Protocol):
    """All that it knows is in the plan, so another process can take over after any step."""

    model_steers = False

    def __init__(self, plan: Json, run_step: Move, settle: Move | None, steps: int) -> None:
        tools = [replace(tool, function=self._call) for tool in TOOLS]
        super().__init__(Run(), tools, Limits(steps, LONGEST_TASK))
        self.plan, self.run_step, self.settle = plan, run_step, settle
        self.settled: Json = {}

    def begin(self, question: str) -> None:
        """The plan was drafted, checked and stored before the loop began."""

    def propose(self) -> Reading:
        if (status := status_of(self.plan)) != "in_progress":
            return Answer(status)
        step = self.plan["steps"][len(self.plan["results"])]
        if self.settle and waits_for_a_model(self.plan):
            self.settled = self.settle(self.plan)
        return Call(step["tool"], step["arguments"] | self.settled.get("arguments", {}))

    def _call(self, **_: Any) -> Any:
        self.plan = self.run_step(self.settled)
        done = self.plan["results"][-1]
        if "error" in done:
            raise ToolFailure(done["error"])
        return done["result"]

    def observe(self, result: Any) -> None:
        self.settled = {}

    def object(self, cause: str) -> None:
        """The failure is stored, and ends the plan: later steps were written for a success."""


def follow(plan: Json, run_step: Move, settle: Move | None = None, steps: int = MOST_STEPS) -> Json:
    """The plan, once it has ended, failed or paused, or has run this many further steps."""
    protocol = StoredPlan(plan, run_step, settle, steps)
    solve(protocol, plan.get("task", ""))
    return protocol.plan
