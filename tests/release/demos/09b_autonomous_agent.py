"""An agent in five parts, with a memory.

A planner turns the task into checked steps. An executor runs them with the tools and stores each
result in memory before it goes on. This file is the fifth part, the agent that joins the other
four. `ladder serve` runs the same parts as a web service.

    python demos/09b_autonomous_agent.py
    python demos/09b_autonomous_agent.py "calculate 17 * 23" --rules --data my_agent
    python demos/09b_autonomous_agent.py "add the result to my todo list" --rules --data my_agent

Capabilities: strong @7 @8 @9; moderate @2 @5; minor @1 @4.
"""

import uuid
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from ladder import COURSE, Outcome, Run, answered, declined, gave_up, main
from ladder.service.database import Database
from ladder.service.executor import Executor, status_of
from ladder.service.memory import Memory
from ladder.service.planner import Planner
from ladder.service.tools import Tools
from ladder.text import as_text
from ladder.tools.tool import Call

QUESTIONS = [
    "Check the weather in New York and add 'Buy groceries' to my todo list.",
    "Calculate 17 * 23 and add the result to my todo list.",
]
AGENT = "learner"


def carry_out(run: Run, task: str, memory: Memory, planner: Planner, executor: Executor) -> Outcome:
    plan = planner.plan(task)  # Checked already: known tools, valid arguments, earlier steps only.
    if not plan["steps"]:
        return declined(plan["message"])
    steps = [f"{n}. {Call(**step)}" for n, step in enumerate(plan["steps"], start=1)]
    run.checked("\n".join([f"a plan by the {plan['planned_by']}:", *steps]))

    # Stored before anything runs: after a crash, the stored plan says what is left to do.
    plan |= {"id": uuid.uuid4().hex, "task": task, "results": []}
    memory.save_plan(AGENT, plan, entry={"kind": "task", "task": task})

    while status_of(plan) == "in_progress":
        plan = executor.run_step(AGENT, plan["id"])
        done = plan["results"][-1]
        if "error" in done:
            run.log_error(done["tool"], done["arguments"], done["error"])
            return gave_up(f"Step {done['step_number']} failed: {done['error']}")
        run.log_result(done["tool"], done["arguments"], done["result"])
    if status_of(plan) == "paused":
        return declined(f"Paused for your reasoning at step {steps[len(plan['results'])]}")
    results = [done["result"] for done in plan["results"]]
    return answered(results if results[1:] else results[0])


def summary(entry: dict[str, Any]) -> str:
    return f"{entry.get('tool', entry['kind'])}: {as_text(entry.get('result', entry.get('task')))}"


def answer(
    run: Run,
    question: str,
    *,
    rules: Annotated[bool, "plan by rules, with no model"] = False,
    data: Annotated[Path | None, "keep memory and todos in this folder"] = None,
) -> Outcome:
    with TemporaryDirectory() as scratch, closing(Database(data or Path(scratch))) as database:
        memory = Memory(database)
        tools = Tools(database, COURSE / "rag_docs")
        planner = Planner(None if rules else lambda task: run)
        executor = Executor(memory, tools)

        memory.register(AGENT, "The learner's agent")
        outcome = carry_out(run, question, memory, planner, executor)

        remembered = memory.get(AGENT)
        run.show("Short-term", "\n".join(map(summary, remembered["short_term"])) or "(empty)")
        run.show("Long-term", remembered["long_term"])
        return outcome


if __name__ == "__main__":
    main(answer, QUESTIONS)
