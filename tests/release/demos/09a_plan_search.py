"""Planning as search.

The model splits a goal into subtasks, and each subtask into steps. Code checks every split and
decides which task to visit next. Breadth-first and depth-first search differ in one line.

    python demos/09a_plan_search.py
    python demos/09a_plan_search.py --budget 2

Capabilities: strong @8 @9; moderate @2 @7; minor @1.
"""

from collections import deque
from collections.abc import Callable
from functools import cache
from typing import Annotated

from openai.types.chat import ChatCompletion

from ladder import BadReply, Outcome, Run, answered, main
from ladder.agents.repair import Messages, chat, with_repair
from ladder.errors import GaveUp
from ladder.replies.json_calls import read_object
from ladder.tools.schemas import json_format
from ladder.tools.tool import object_schema

QUESTIONS = ["Open a new depot in Kaohsiung."]
DEEPEST, WIDEST = 2, 3

Task = tuple[str, ...]  # A task is the path that leads to it: the goal, a subtask, a step.

PROMPT = """\
Split the task into two or three smaller tasks, in order, of a few words each.
Reply with JSON only: {"subtasks": ["...", "..."]}"""
EXAMPLE = {"Task: Hold a party.": '{"subtasks":["Invite the guests","Buy food","Decorate"]}'}
SCHEMA = object_schema(
    subtasks={"type": "array", "items": {"type": "string"}, "minItems": 2, "maxItems": WIDEST}
)


def propose(run: Run, messages: Messages) -> ChatCompletion:
    return run.client.chat.completions.create(
        model=run.model,
        messages=messages,
        response_format=json_format("split", SCHEMA),
        temperature=0,
    )


def read_split(text: str, task: Task) -> list[str]:
    """A subtask that repeats an ancestor or a sibling would send the search in circles."""
    subtasks = [" ".join(item.split()) for item in read_object(text, SCHEMA)["subtasks"]]
    seen = {item.casefold().strip(".") for item in task}
    for subtask in subtasks:
        if not 0 < len(subtask) <= 200:
            raise BadReply("Each subtask must be a few words.")
        if (plain := subtask.casefold().strip(".")) in seen:
            raise BadReply(f"{subtask!r} repeats another task. Each must be smaller, and new.")
        seen.add(plain)
    return subtasks


def search(goal: str, split: Callable[[Task], list[str]], deep: bool, budget: int) -> list[Task]:
    """The tasks in the order visited. At most `budget` of them are split."""
    frontier: deque[Task] = deque([(goal,)])
    visited = []
    while frontier:
        visited.append(task := frontier.popleft())
        if len(task) <= DEEPEST and budget > 0:
            budget -= 1
            children = [(*task, subtask) for subtask in split(task)]
            frontier = deque([*children, *frontier] if deep else [*frontier, *children])
    return visited


def answer(
    run: Run, question: str, *, budget: Annotated[int, "most splits in one search"] = 4
) -> Outcome:
    @cache  # Both searches walk the same tree, so the model is asked once about each task.
    def split(task: Task) -> list[str]:
        request = f"Task: {task[-1]}" + (f"\nIt is part of: {task[-2]}" if task[1:] else "")
        messages = chat(PROMPT, request, EXAMPLE)
        try:
            return with_repair(run, messages, propose, lambda t: read_split(t, task))
        except GaveUp:
            if len(task) == 1:
                raise
            return []  # It stays in the plan, unsplit.

    for name, deep in (("Breadth-first", False), ("Depth-first", True)):
        order = search(question, split, deep, budget)
        run.show(name, "\n".join("  " * (len(task) - 1) + task[-1] for task in order))

    parents = {task[:-1] for task in order}  # Depth-first order is the order to act in.
    return answered([task[-1] for task in order if task not in parents])


if __name__ == "__main__":
    main(answer, QUESTIONS)
