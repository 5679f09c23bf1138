"""Score lesson 10, or a peer, with a live model, and write the outcomes to results/capstone.json.

    python benchmarks/capstone.py SOLVER FILE[:N] ... [--jobs N] [--out FILE]

A file has lines of {"question": ..., "answer": ...}, and `:N` takes its first N. An answer within
0.005 of the label is right. Replies are kept in ladder_output/, so an interrupted run resumes. No
question's text goes into the results: the public sets are not ours to store.
"""

import argparse
import json
import math
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import peers
from mcp import Client
from openai import OpenAI

from ladder.authoring.figures.blocks import RESULTS
from ladder.authoring.figures.capstone import Attempt, Attempts
from ladder.course.options import positive
from ladder.course.running import run_lesson
from ladder.grading.evaluation.probes import Probe, read_tasks
from ladder.model.access import live_model
from ladder.model.recordings import Recording
from ladder.model.settings import load_settings
from ladder.run import Run
from ladder.text import write_text


async def lesson(question: str) -> tuple[str, Any]:
    """The script's own `solve`, with its server in this process, and no slide."""
    async with Client(peers.server()["mcp"]) as client:
        names = peers.LESSON.load()
        tools = await names["discover"](client)
        status, result = await names["solve"](question, client, tools)
    return status, result.value if status == "answered" else result


SOLVERS = {
    "lesson": lesson,
    "no-tools": peers.no_tools,
    "no-tools-thinking": peers.thinking,
    "pydantic-ai": peers.pydantic_ai,
    "smolagents": peers.smolagents,
}


def try_one(solver: str, task: Probe) -> Attempt:
    peers.LESSON.load()["ask"].__globals__["OpenAI"] = partial(OpenAI, timeout=peers.TIMEOUT)
    model = live_model(load_settings())
    journal = Recording(Path("ladder_output/capstone", model.name, f"{task.id}.jsonl").resolve())
    run = Run(replace(model, recording=journal, question=task.question))
    outcome = run_lesson(SOLVERS[solver], run, task.question)
    number = outcome.answer if isinstance(outcome.answer, int | float) else math.inf
    used = [
        item.response["usage"] for key, item in journal.exchanges.items() if key in journal.used
    ]
    return Attempt(
        answered=outcome.status == "answered",
        right=abs(number) < 1e300 and abs(number - task.expect.answer) <= 0.005,
        calls=run.model_calls,
        tokens=run.tokens,
        written=sum(item["completion_tokens"] for item in used),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("solver", choices=SOLVERS)
    parser.add_argument("files", nargs="+", metavar="FILE[:N]")
    parser.add_argument("--jobs", type=positive, default=1, help="questions at once")
    parser.add_argument("--out", type=Path, default=RESULTS / "capstone.json")
    flags = parser.parse_args()

    peers.LESSON.load()  # Once, where processes are forked.
    with ProcessPoolExecutor(flags.jobs) as pool:
        started = {}
        for file in flags.files:
            name, _, first = file.partition(".jsonl:")
            path = Path(name).with_suffix(".jsonl")
            tasks = read_tasks(path, "10")[: int(first) if first else None]
            started[path.stem] = [pool.submit(try_one, flags.solver, task) for task in tasks]
        for name, jobs in started.items():
            attempts = [job.result() for job in jobs]
            saved = Attempts.read(flags.out) if flags.out.exists() else Attempts()
            saved.solvers.setdefault(flags.solver, {})[name] = attempts
            write_text(flags.out, json.dumps(saved.model_dump()).replace(" {", "\n{") + "\n")
            right = sum(item.right for item in attempts)
            wrong = sum(item.answered for item in attempts) - right
            print(f"{name}: {right} right and {wrong} wrong, of {len(attempts)}", flush=True)


if __name__ == "__main__":
    main()
