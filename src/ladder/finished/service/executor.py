"""Executor: run a stored plan or one step of it, and store each result before going on."""

from typing import Any

from ladder.finished.service.memory import Json, Memory
from ladder.finished.service.steps import fill_in
from ladder.finished.service.tools import Tools
from ladder.text import as_text, shorten

LONGEST_ENTRY = 2000  # Characters of a result that short-term memory keeps.


def status_of(plan: Json) -> str:
    """`completed`, `failed`, `paused` at a reasoning step, or `in_progress`."""
    done = plan["results"]
    if done and "error" in done[-1]:
        return "failed"
    if len(done) == len(plan["steps"]):
        return "completed"
    return "paused" if plan["steps"][len(done)]["tool"] == "reason" else "in_progress"


class Executor:
    def __init__(self, memory: Memory, tools: Tools) -> None:
        self._memory, self._tools = memory, tools

    def run_plan(self, agent_id: str, plan_id: str) -> Json:
        """Go on from wherever the plan stands, until it ends, fails or pauses."""
        plan = self._memory.load_plan(agent_id, plan_id)
        while status_of(plan) == "in_progress":
            self._advance(agent_id, plan, None)
        return plan

    def run_step(self, agent_id: str, plan_id: str, reasoning: str | None = None) -> Json:
        """Run the plan's next step. A reasoning step's result is the reasoning that is given."""
        plan = self._memory.load_plan(agent_id, plan_id)
        if status_of(plan) == "in_progress" or (
            status_of(plan) == "paused" and reasoning is not None
        ):
            self._advance(agent_id, plan, reasoning)
        return plan

    def _advance(self, agent_id: str, plan: Json, reasoning: str | None) -> None:
        number = len(plan["results"]) + 1
        step = plan["steps"][number - 1]
        tool = step["tool"]
        form = "exact" if tool == "calculator" else "result"  # A fraction goes on as a fraction.
        arguments = fill_in(step, [done.get(form, done["result"]) for done in plan["results"]])
        values: dict[str, Any] = {}
        match tool:
            case "reason":
                ending: Json = {"result": reasoning}
            case "remember":
                ending, values = (
                    {"result": arguments["value"]},
                    {arguments["key"]: arguments["value"]},
                )
            case "recall":
                found = self._memory.recall(agent_id, arguments["key"])
                missing = {"error": f"Nothing is remembered as {arguments['key']}."}
                ending = {"result": found["value"]} if found else missing
            case _:  # If we die before saving, the same key makes the repeat harmless.
                ending = self._tools.call(agent_id, tool, arguments, f"{plan['id']}/{number}")
        if "result" in ending and not tool.startswith("todo_"):
            values["last_result"] = ending["result"]
        done = {"step_number": number, "tool": tool, "arguments": arguments} | ending
        plan["results"].append(done)
        entry = {"kind": "step"} | {key: _brief(value) for key, value in done.items()}
        self._memory.save_plan(agent_id, plan, entry, values)


def _brief(value: Any) -> Any:
    text = as_text(value)
    return value if len(text) <= LONGEST_ENTRY else shorten(text, LONGEST_ENTRY)
