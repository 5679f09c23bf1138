"""Planner: a task becomes checked steps, by a model if there is one and by rules if not."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ladder.errors import BadReply, GaveUp, LadderError
from ladder.finished.service import dependent_steps
from ladder.finished.service.plan_prompt import NOTHING_KNOWN
from ladder.finished.service.plan_request import plan_by_model
from ladder.finished.service.queues import MOST_FOR_THE_MODEL, too_many
from ladder.finished.service.refusal import NotUnderstood, Refusal
from ladder.finished.service.steps import Json, check_plan
from ladder.helpers import agent_rules
from ladder.run import Run


class Planner:
    def __init__(self, open_run: Callable[[str], Run] | None = None) -> None:
        self._open_run = open_run  # Gives a run with a model. Without it, the rules plan.
        self._places = threading.Semaphore(MOST_FOR_THE_MODEL)

    def describe(self) -> Json:
        """`has_model`. The rules need not be told what an agent knows."""
        return {"has_model": bool(self._open_run)}

    def plan(
        self,
        task: str,
        known: str = NOTHING_KNOWN,
        todos: list[Json] | None = None,
        keys: list[str] | None = None,
    ) -> Json:
        """`steps` and `planned_by`, or no steps and a `message`. The executor's `brief` gives the
        last three arguments, which only a model needs."""
        if not self._open_run:
            return _by_rules(task)
        try:
            with self._reaching_the_model():
                plan = plan_by_model(self._open_run(task), task, known, todos or [], keys or [])
                return plan | {"planned_by": "model"}
        except NotUnderstood as part:
            cause = f"No tool does this part: {part}"
        except GaveUp as limit:
            cause = str(limit)
        by_rules = _by_rules(task)  # They take only what they wholly understand, so they may try.
        return by_rules if by_rules["steps"] else _declined("model", cause)

    def settle(self, plan: Json, known: str) -> Json:
        """What the results so far mean for a plan's next step."""
        if not self._open_run:
            return {}
        try:
            with self._reaching_the_model():
                return dependent_steps.settle(self._open_run(plan["task"]), plan, known)
        except GaveUp as limit:
            return {"error": f"The model could not settle this step. {limit}"}

    @contextmanager
    def _reaching_the_model(self) -> Iterator[None]:
        if not self._places.acquire(blocking=False):
            raise too_many(f"{MOST_FOR_THE_MODEL} tasks are waiting for the model.")
        try:
            yield
        except LadderError as error:
            raise Refusal(503, f"The planner's model failed. {error}") from error
        finally:
            self._places.release()


def _by_rules(task: str) -> Json:
    try:
        return {"steps": check_plan(agent_rules.plan_by_rules(task)), "planned_by": "rules"}
    except (ValueError, BadReply) as cause:
        return _declined("rules", str(cause))


def _declined(planner: str, cause: str) -> Json:
    message = f"This task cannot be planned, so nothing was done. {cause}"
    return {"steps": [], "planned_by": planner, "message": message}
