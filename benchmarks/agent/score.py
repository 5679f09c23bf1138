"""Score `ladder agent`, or a peer, with a live model.

    python benchmarks/agent/score.py first-call --bfcl bfcl90.jsonl
    python benchmarks/agent/score.py lookups [--solver pydantic-ai]
    python benchmarks/agent/score.py everyday
    python benchmarks/agent/score.py descriptions | chains | two-parts --solver NAME

The first three have a half to tune on and a half to report, which goes to results/agent.json.
Replies are kept in ladder_output/, so an interrupted run resumes.
"""

import argparse
import hashlib
import json
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import everyday
import first_call
import lookups
import orders

from ladder.authoring.figures.agent import Attempt, Attempts
from ladder.authoring.figures.blocks import RESULTS
from ladder.course.options import positive
from ladder.display.terminal import print_event, say
from ladder.errors import LadderError
from ladder.finished.agent.protocols import PROTOCOLS
from ladder.model.access import live_model
from ladder.model.recordings import Recording
from ladder.model.settings import load_settings
from ladder.run import Outcome, Run
from ladder.text import write_text

WORKS = {"first-call": first_call, "lookups": lookups, "everyday": everyday} | orders.WORKS


def try_one(work: str, solver: str, case: dict[str, Any], show: bool) -> Attempt:
    model = live_model(load_settings())
    name = hashlib.sha256(case["question"].encode()).hexdigest()[:12]
    journal = Recording(Path("ladder_output/agent", model.name, solver, f"{name}.jsonl").resolve())
    run = Run(replace(model, recording=journal), print_event if show else None)
    run.begin(case["question"])
    try:
        right, outcome = WORKS[work].attempt(run, case, solver)
    except LadderError as error:
        right, outcome = False, Outcome("error", str(error))
    run.end(outcome)
    return Attempt(
        right=right,
        status=outcome.status,
        calls=run.model_calls,
        tokens=run.tokens,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", choices=WORKS)
    parser.add_argument("--solver", default="guided")
    parser.add_argument("--half", choices=["tune", "score"], default="score")
    parser.add_argument("--bfcl", type=Path, help="the cases for first-call")
    parser.add_argument("--jobs", type=positive, default=1, help="questions at once")
    parser.add_argument("--show", action="store_true", help="print every stage")
    parser.add_argument("--out", type=Path, default=RESULTS / "agent.json")
    flags = parser.parse_args()
    if (flags.work == "first-call") != bool(flags.bfcl):
        parser.error("--bfcl goes with first-call")
    solvers = getattr(WORKS[flags.work], "solvers", [*PROTOCOLS, *lookups.PEERS])
    if flags.solver not in solvers:
        parser.error(f"for {flags.work}, --solver is one of: {', '.join(solvers)}")

    cases = WORKS[flags.work].cases(*filter(None, [flags.bfcl]), flags.half)
    attempts = []
    with ProcessPoolExecutor(flags.jobs) as pool:
        for attempt in pool.map(partial(try_one, flags.work, flags.solver, show=flags.show), cases):
            attempts.append(attempt)
            say(f"{len(attempts)}: {attempt}")
    say(f"{sum(item.right for item in attempts)} of {len(attempts)} right")
    if flags.half == "score":
        saved = Attempts.read(flags.out) if flags.out.exists() else Attempts()
        saved.works.setdefault(flags.work, {})[flags.solver] = attempts
        write_text(flags.out, json.dumps(saved.model_dump()).replace(" {", "\n{") + "\n")


if __name__ == "__main__":
    main()
