"""Executor: run a stored plan or one step of it, and store each result before going on."""

from typing import Any

from ladder.finished.service.plan_prompt import what_is_known
from ladder.finished.service.steps import Json, referred_to, status_of
from ladder.finished.service.tools import Tools
from ladder.helpers import agent_memory, agent_steps
from ladder.text import as_text, shorten

LONGEST_ENTRY = 2000  # Characters of a result that short-term memory keeps.


class Executor:
    def __init__(self, memory: agent_memory.Memory, tools: Tools) -> None:
        self._memory, self._tools = memory, tools

    def brief(self, agent_id: str, task: str) -> Json:
        """A model is told `known` for a task. Its plan is held against `todos` and `keys`."""
        todos = self._tools.call(agent_id, "todo_list", {}, "brief")["result"]
        values = self._memory.get(agent_id)["long_term"]
        return {"known": what_is_known(task, values, todos), "todos": todos, "keys": list(values)}

    def run_step(
        self,
        agent_id: str,
        plan_id: str,
        reasoning: str | None = None,
        settled: Json | None = None,
    ) -> Json:
        """Run the plan's next step. A reasoning step's result is the reasoning that is given.

        `settled` is what the planner made of the earlier results, if the step waited for them.
        """
        plan = self._memory.load_plan(agent_id, plan_id)
        if status_of(plan) == "in_progress" or (
            status_of(plan) == "paused" and reasoning is not None
        ):
            self._advance(agent_id, plan, reasoning, settled or {})
        return plan

    def _advance(self, agent_id: str, plan: Json, reasoning: str | None, settled: Json) -> None:
        number = len(plan["results"]) + 1
        step = plan["steps"][number - 1]
        tool = step["tool"]
        form = "exact" if tool == "calculator" else "result"  # A fraction goes on as a fraction.
        arguments = agent_steps.fill_in(
            step, [done.get(form, done["result"]) for done in plan["results"]]
        )
        arguments |= settled.get("arguments", {})
        values: dict[str, Any] = {}
        if not (ending := _not_run(step, plan["results"], settled)):
            ending = self._run(agent_id, tool, arguments, f"{plan['id']}/{number}", reasoning)
            if tool == "remember":
                values[arguments["key"]] = arguments["value"]
            if "result" in ending and not tool.startswith("todo_"):
                values["last_result"] = ending["result"]
        done = {"step_number": number, "tool": tool, "arguments": arguments} | ending
        if "because" in settled:
            done["because"] = settled["because"]
        plan["results"].append(done)
        entry = {"kind": "step"} | {key: _brief(value) for key, value in done.items()}
        self._memory.save_plan(agent_id, plan, entry, values)

    def _run(
        self, agent_id: str, tool: str, arguments: Json, key: str, reasoning: str | None
    ) -> Json:
        match tool:
            case "reason":
                return {"result": reasoning}
            case "remember":
                old = self._memory.recall(agent_id, arguments["key"])
                return {"result": arguments["value"]} | ({"was": old["value"]} if old else {})
            case "recall":
                found = self._memory.recall(agent_id, arguments["key"])
                missing = {"error": f"Nothing is remembered as {arguments['key']}."}
                return {"result": found["value"]} if found else missing
            case _:  # If we die before saving, the same key makes the repeat harmless.
                return self._tools.call(agent_id, tool, arguments, key)


def _not_run(step: Json, results: list[Json], settled: Json) -> Json:
    """How a step ends that must not run, or `{}`."""
    if "error" in settled:
        return {"error": settled["error"]}
    if "when" in step and "runs" not in settled:
        return {"error": f"Only a model can judge {step['when']!r}, and none is set up."}
    if settled.get("runs") is False:
        return {"result": None, "skipped": True}
    for number in referred_to(step["arguments"]):
        if results[number - 1].get("skipped"):
            return {"error": f"It needs the result of step {number}, which was skipped."}
    return {}


def _brief(value: Any) -> Any:
    text = as_text(value)
    return value if len(text) <= LONGEST_ENTRY else shorten(text, LONGEST_ENTRY)
