"""Everyday tasks of one to four clauses for the service, each checked by what it stored.

    python benchmarks/tasks.py [--half tune] [--rules] [--keep FILE.jsonl] [--show] [--jobs N]

A line with no task holds the todos and the memory that the tasks below it start with, unless one is
`fresh`. A task says, in regular expressions, which todos it `adds`, `drops` and `finishes`, what it
`remembers`, and what its stored results `shows`. Any other change makes it wrong.
Without --rules it needs a live model. --keep saves the replies, so that a run resumes.
"""

import argparse
import json
import re
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from ladder.finished.service.agent import Agent
from ladder.finished.service.executor import Executor
from ladder.finished.service.planner import Planner
from ladder.finished.service.steps import Json
from ladder.finished.service.tools import Tools
from ladder.helpers import agent_database, agent_memory
from ladder.model.access import live_model
from ladder.model.recordings import Recording
from ladder.model.settings import load_settings
from ladder.paths import COURSE
from ladder.run import Run
from ladder.text import as_text


def read_tasks(half: str) -> tuple[Json, list[Json]]:
    lines = (Path(__file__).parent / "data/tasks" / f"{half}.jsonl").read_bytes().splitlines()
    start, *rows = map(json.loads, lines)
    cases, latest = [], start
    for row in rows:
        if "task" in row:
            cases.append(row | {"start": latest})
        else:
            latest = row
    return start, cases


def attempt(planner: Planner, start: Json, case: Json) -> tuple[bool, Json]:
    start = case.get("start", start)
    if case.get("fresh"):
        start = {"todos": [], "memory": {}}
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(agent_database.Database(Path(folder))) as database,
    ):
        memory, tools = agent_memory.Memory(database), Tools(database, COURSE / "rag_docs")
        agent = Agent(memory, planner, Executor(memory, tools))
        agent.initialize("a")
        memory.add("a", values=start["memory"])
        for text in start["todos"]:
            tools.call("a", "todo_add", {"text": text}, text)
        reply = agent.process_task("a", case["task"])
        todos = tools.call("a", "todo_list", {}, "")["result"]
        values, plan = memory.get("a")["long_term"], memory.load_plan("a")
    results = as_text([done.get("result") for done in plan["results"]])
    right = (
        reply["status"] == case.get("status", "completed")
        and todos_are_right(start["todos"], todos, case)
        and memory_is_right(start["memory"], values, case.get("remembers", {}))
        and all(has(pattern, results) for pattern in case.get("shows", []))
    )
    return right, reply


def has(pattern: str, value: Any) -> bool:
    return bool(re.search(pattern, as_text(value), re.IGNORECASE))


def pair_off(patterns: list[str], texts: list[str]) -> bool:
    """As many of each, and none without a partner."""
    matches = [[has(pattern, text) for text in texts] for pattern in patterns]
    columns = zip(*matches, strict=True)
    return len(patterns) == len(texts) and all(map(any, [*matches, *columns]))


def todos_are_right(before: list[str], todos: list[Json], case: Json) -> bool:
    old, new = Counter(before), Counter(todo["text"] for todo in todos)
    return (
        pair_off(case.get("adds", []), list((new - old).elements()))
        and pair_off(case.get("drops", []), list((old - new).elements()))
        and pair_off(case.get("finishes", []), [todo["text"] for todo in todos if todo["done"]])
    )


def memory_is_right(before: Json, values: Json, wanted: dict[str, str]) -> bool:
    changed = {k: v for k, v in values.items() if k != "last_result" and before.get(k) != v}
    return len(changed) == len(wanted) and all(
        any(has(key, k) and has(value, v) for k, v in changed.items())
        for key, value in wanted.items()
    )


def main(flags: argparse.Namespace) -> None:
    planner = Planner()
    if not flags.rules:
        recording = flags.keep and Recording(flags.keep)
        model = replace(live_model(load_settings()), recording=recording, compact=True)
        planner = Planner(lambda task: Run(model))
    start, cases = read_tasks(flags.half)

    def report(case: Json) -> str:
        started = time.perf_counter()
        right, reply = attempt(planner, start, case)
        ending = f"{'right' if right else 'wrong'}, {reply['status']} by the {reply['planned_by']}"
        print(f"{ending}, {time.perf_counter() - started:.0f} s: {case['task']!r}", flush=True)
        if flags.show and not right:
            print(*reply["plan"], *reply["results"], reply.get("message", ""), sep="\n")
        return ending

    with ThreadPoolExecutor(flags.jobs) as pool:
        counts = Counter(pool.map(report, cases))
    for ending, count in sorted(counts.items()):
        print(f"{count:3} of {len(cases)} {ending}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=["tune", "score"], default="score")
    parser.add_argument("--rules", action="store_true", help="plan with no model")
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--show", action="store_true", help="print the steps of each wrong one")
    parser.add_argument("--jobs", type=int, default=1, help="tasks to run at once")
    main(parser.parse_args())
