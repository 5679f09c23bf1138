"""Agent: the four operations that clients use, each coordinating the other parts."""

import hashlib
import json
import time
import uuid
from contextlib import suppress
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from ladder.errors import BadReply
from ladder.finished.service.dependent_steps import waits_for_a_model
from ladder.finished.service.executor import Executor
from ladder.finished.service.planner import Planner
from ladder.finished.service.queues import Turns
from ladder.finished.service.refusal import REFUSALS, Refusal
from ladder.finished.service.steps import MOST_STEPS, Json, check_plan, status_of
from ladder.helpers import agent_memory

LONGEST_TASK = 3600  # Seconds. A plan that takes longer is left `in_progress`.

Name = Annotated[str, Field(strict=True, max_length=200, pattern=r"\S")]
Text = Annotated[str, Field(strict=True, max_length=4000, pattern=r"\S")]
StepNumber = Annotated[int, Field(strict=True, ge=0)]


class PlanStep(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    tool: Name
    arguments: dict[str, Annotated[str, Field(max_length=4000)] | bool | int | float | None] = {}
    when: Text | None = None
    step_number: int | None = None
    plan_id: Name | None = None


Steps = Annotated[list[PlanStep], Field(min_length=1, max_length=MOST_STEPS)]


class Agent:
    def __init__(self, memory: agent_memory.Memory, planner: Planner, executor: Executor) -> None:
        self._memory, self._planner, self._executor = memory, planner, executor
        self._turns = Turns()

    def initialize(self, agent_id: Name | None = None, agent_name: Name | None = None) -> Json:
        """Create an agent, or reopen one by its id."""
        agent_id = agent_id or str(uuid.uuid4())
        found = self._memory.register(agent_id, agent_name or "Agent")
        return {"agent_id": agent_id, "status": "initialized"} | found

    def process_task(self, agent_id: Name, task: Text, request_id: Name | None = None) -> Json:
        """Plan a task for an initialized agent, and run it. A repeated request_id runs once."""
        with self._turns.take(agent_id):
            latest = self._resume(agent_id)
            if request_id:
                plan = self._memory.load_plan(agent_id, request_id)
            else:  # The same task again after an interruption is a retry, not a second task.
                plan = latest if latest.get("interrupted") and latest["task"] == task else {}
            if plan and plan["task"] != task:
                raise Refusal(409, f"request_id {request_id!r} was used for another task.")
            if not plan:
                plan = self._plan(agent_id, task) | {
                    "task": task,
                    "results": [],
                    "interrupted": True,
                }
                plan["id"] = request_id or uuid.uuid4().hex
                self._memory.save_plan(agent_id, plan, {"kind": "task", "task": task})
            if plan["interrupted"]:  # True until we are about to answer.
                plan = self._run(agent_id, plan) | {"interrupted": False}
                self._memory.save_plan(agent_id, plan)
        return {
            "agent_id": agent_id,
            "task": task,
            "status": status_of(plan) if plan["steps"] else "declined",
            "plan": _public(plan),
            "results": plan["results"],
            "timestamp": agent_memory.now(),
        } | {key: plan[key] for key in ("planned_by", "message") if key in plan}

    def get_memory(self, agent_id: Name) -> Json:
        """An agent's short-term and long-term memory."""
        with self._turns.take(agent_id):
            with suppress(*REFUSALS):  # Memory can be read while the tools are down.
                self._resume(agent_id)
            return {"agent_id": agent_id, "memory": self._memory.get(agent_id)}

    def continue_execution(
        self, agent_id: Name, plan: Steps, step_number: StepNumber, reasoning: Text | None = None
    ) -> Json:
        """Store the reasoning for step step_number of a plan, and run the step after it."""
        with self._turns.take(agent_id):
            self._resume(agent_id)
            stored = self._stored(agent_id, plan)
            done, steps = len(stored["results"]), stored["steps"]
            if step_number > len(steps):
                raise Refusal(
                    422, f"step_number is {step_number}, but the plan ends at {len(steps)}."
                )
            at_pause = status_of(stored) == "paused" and step_number == done + 1
            if step_number > done and not at_pause:
                raise Refusal(409, f"Step {step_number} has not run: the last that did is {done}.")

            note = {"kind": "reasoning", "step_number": step_number, "reasoning": reasoning}
            if reasoning and note not in stored.setdefault("reasoning", []):
                stored["reasoning"].append(note)
                self._memory.save_plan(agent_id, stored, note)
            if at_pause:
                stored = self._executor.run_step(agent_id, stored["id"], reasoning or "")
            if len(stored["results"]) == step_number:  # Otherwise this is a repeat.
                stored = self._run(agent_id, stored, steps=1)

        so_far = stored | {"results": stored["results"][: step_number + 1]}
        status, ran = status_of(so_far), so_far["results"][step_number:]
        upcoming = _public(stored)[len(so_far["results"]) :] if status != "failed" else []
        return {
            "status": status,
            "result": ran[0] if ran else None,
            "next_step": upcoming[0] if upcoming else None,
        }

    def _plan(self, agent_id: str, task: str) -> Json:
        if not self._planner.describe()["has_model"]:
            return self._planner.plan(task)
        return self._planner.plan(task, **self._executor.brief(agent_id, task))

    def _run(self, agent_id: str, plan: Json, steps: int = MOST_STEPS) -> Json:
        """The plan, once it has ended, failed or paused, or has run this many further steps."""
        deadline = time.monotonic() + LONGEST_TASK
        for _ in range(steps):
            if status_of(plan) != "in_progress" or time.monotonic() > deadline:
                break
            settled: Json = {}
            if waits_for_a_model(plan):
                known = self._executor.brief(agent_id, plan["task"])["known"]
                settled = self._planner.settle(plan, known)
            plan = self._executor.run_step(agent_id, plan["id"], settled=settled)
        return plan

    def _resume(self, agent_id: str) -> Json:
        """Finish the agent's latest plan if a crash or an outage cut it short."""
        plan = self._memory.load_plan(agent_id)
        if plan.get("interrupted") and status_of(plan) == "in_progress":
            return self._run(agent_id, plan)
        return plan

    def _stored(self, agent_id: str, given: list[PlanStep]) -> Json:
        """The stored plan that these steps are. A client's own plan is checked, then stored."""
        try:
            steps = check_plan([step.model_dump() for step in given])
        except BadReply as cause:
            raise Refusal(422, f"The plan is invalid. {cause}") from cause
        content = hashlib.sha256(json.dumps(steps, sort_keys=True).encode()).hexdigest()
        plan_id = given[0].plan_id or content[:32]
        if not (plan := self._memory.load_plan(agent_id, plan_id)):
            plan = {"id": plan_id, "task": "", "steps": steps, "results": [], "interrupted": False}
            self._memory.save_plan(agent_id, plan)
        if plan["steps"] != steps:
            raise Refusal(
                409, "The plan differs from the stored one. For a new plan, omit plan_id."
            )
        return plan


def _public(plan: Json) -> list[Json]:
    numbered = enumerate(plan["steps"], start=1)
    return [{"step_number": number, **step, "plan_id": plan["id"]} for number, step in numbered]
