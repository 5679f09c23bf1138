"""An agent in five parts, with a memory.

    task -> agent -> planner <--- memory
              | the plan            ^
              v                     |
           executor -- each result -+
              | each step
              v
            tools

The model writes a whole plan before anything runs, so code can check all of it first. The plan and
each result are stored, so a later task can build on an earlier one.

    python demos/09b_autonomous_agent.py
    python demos/09b_autonomous_agent.py "calculate 17 * 23" --rules --data my_agent

Capabilities: strong @7 @8 @9; moderate @2 @5; minor @1 @4.
"""

import logging
import uuid
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from helpers.agent_database import Database, UnusableDatabase
from helpers.agent_memory import Json, Memory
from helpers.agent_prompt import ask, plan_by_model
from helpers.agent_questions import check_whole
from helpers.agent_rules import plan_by_rules
from helpers.agent_steps import check_plan, fill_in, numbered
from helpers.agent_targets import check_targets
from helpers.agent_todos import Todos
from helpers.agent_tools import calculator, recall, remember, search, weather

log = logging.getLogger("lesson")

QUESTIONS = [
    "Check the weather in New York and add 'Buy groceries' to my todo list.",
    "Calculate 17 * 23 and add the result to my todo list.",
]
ME = "learner"  # This agent's id. One file can hold the memories of many.


def agent(task: str, memory: Memory, rules: bool) -> tuple[str, Any]:
    """Joins the other four parts: plan the whole task, store the plan, and only then run it."""
    try:
        plan = planner(task, memory, rules)
    except ValueError as fault:
        return "declined", f"This task cannot be planned. {fault}"
    log.info("Code checked: a plan by the %s\n%s", plan["planned_by"], numbered(plan["steps"]))
    plan.update(id=uuid.uuid4().hex, task=task, results=[])
    memory.save_plan(ME, plan, entry={"kind": "task", "task": task})
    return executor(plan, memory)


def planner(task: str, memory: Memory, rules: bool) -> Json:
    """Turns a task into checked steps, or raises ValueError. No other part uses the model."""
    values, todos = memory.get(ME)["long_term"], Todos(memory.database, ME).todo_list()
    # The model knows only what it is sent. Without these it would guess keys and todo numbers.
    steps = None if rules else plan_by_model(task, values, todos)
    if steps is None:  # No model was asked, or none of its replies passed `check_plan`.
        return {"steps": check_plan(plan_by_rules(task)), "planned_by": "rules"}
    check_whole(task, steps, ask)  # A plan that is made once cannot decide an "if".
    check_targets(task, steps, todos, list(values), ask)  # It may change only what the task names.
    return {"steps": steps, "planned_by": "model"}


def executor(plan: Json, memory: Memory) -> tuple[str, Any]:
    """Runs the steps in order, and passes each result on to the later ones."""
    results: list[Any] = []
    for number, step in enumerate(plan["steps"], start=1):
        tool, arguments = step["tool"], fill_in(step, results)  # {step1} becomes its result.
        if tool == "reason":
            question = arguments["question"]
            return "declined", f"Paused for your reasoning at step {number}: {question}"
        call = {"tool": tool, "arguments": arguments}
        with memory.database.transaction():  # A step's effect and its record: both, or neither.
            try:
                call["result"] = tools(memory)[tool](**arguments)
            except ValueError as error:
                call["error"] = str(error)
            write_memory(memory, plan, {"step_number": number} | call)
        if "error" in call:
            log.info("Tool error: %(error)s", call)
            return "gave_up", f"Step {number} failed: {call['error']}"
        log.info("Tool result: %(result)s", call)
        results.append(call["result"])
    return "answered", results if len(results) > 1 else results[0]


def tools(memory: Memory) -> dict[str, Callable[..., Any]]:
    """All that a step can do. Each is a plain function, under the name that a plan gives it."""
    todos = Todos(memory.database, ME)
    return {
        "calculator": calculator,
        "weather": weather,
        "search": search,
        "todo_add": todos.todo_add,
        "todo_list": todos.todo_list,
        "todo_update": todos.todo_update,
        "todo_delete": todos.todo_delete,
        "remember": partial(remember, memory, ME),
        "recall": partial(recall, memory, ME),
    }


def write_memory(memory: Memory, plan: Json, done: Json) -> None:
    """Short-term memory is a log of what happened. Long-term memory keeps values under keys."""
    plan["results"].append(done)
    memory.save_plan(ME, plan)  # After a crash, the stored plan says what is left to do.
    memory.add(ME, entry={"kind": "step"} | done)
    if "result" in done and not done["tool"].startswith("todo_"):
        memory.add(ME, values={"last_result": done["result"]})


def show_memory(memory: Memory) -> None:
    stored, lines = memory.get(ME), []
    for entry in stored["short_term"]:
        what = entry.get("result", entry.get("error", entry.get("task")))
        lines.append(f"{entry.get('tool', 'task')}: {what}")
    log.info("Short-term: %s", "\n".join(lines) or "(empty)")
    log.info("Long-term: %s", str(stored["long_term"]))


def answer(
    question: str,
    *,
    rules: Annotated[bool, "plan by rules, with no model"] = False,
    data: Annotated[Path | None, "keep memory and todos in this folder"] = None,
) -> tuple[str, Any]:
    try:
        with TemporaryDirectory() as scratch, closing(Database(data or Path(scratch))) as database:
            memory = Memory(database)
            memory.register(ME, name=ME)
            outcome = agent(question, memory, rules)
            show_memory(memory)
    except UnusableDatabase as error:
        return "error", str(error)
    return outcome


if __name__ == "__main__":
    from ladder import main  # The course: replay, flags, --json and --trace.

    main(answer, QUESTIONS)
