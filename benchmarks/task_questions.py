"""How often the model is right on each narrow question that checks the service's plans.

    python benchmarks/task_questions.py [--half tune] [--keep FILE.jsonl]

Each question is asked once, by itself. The answers are model-labelled. It needs a live model.
"""

import argparse
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from ladder.finished.service.asking import ask
from ladder.finished.service.dependent_steps import is_true
from ladder.finished.service.part_question import asked_by
from ladder.finished.service.steps import Json
from ladder.helpers import agent_questions
from ladder.model.access import Model, live_model
from ladder.model.recordings import Recording
from ladder.model.settings import load_settings
from ladder.run import Run


def answer(model: Model, case: Json) -> Any:
    run, words = Run(model), case["words"]
    match case["question"]:
        case "asks":
            return asked_by(words, words, partial(ask, run), case.get("todo", ""))
        case "names":
            named = agent_questions.entries_named(case["entries"], words, words, partial(ask, run))
            return list(named)
        case "condition":
            return agent_questions.has_condition(words, partial(ask, run))
    return is_true(run, words, case["facts"] + "\n\n")["answer"]


def main(flags: argparse.Namespace) -> None:
    recording = flags.keep and Recording(flags.keep)
    model = replace(live_model(load_settings()), recording=recording, compact=True)
    lines = (Path(__file__).parent / "data/tasks/questions.jsonl").read_bytes().splitlines()
    chosen = [case for case in map(json.loads, lines) if case.get("half") == flags.half]
    for question, group in groupby(chosen, lambda case: case["question"]):
        cases = list(group)
        with ThreadPoolExecutor(6) as pool:
            given = zip(cases, pool.map(partial(answer, model), cases), strict=True)
        wrong = [f"  {case['words']!r}: {said}" for case, said in given if said != case["right"]]
        print(
            f"{question}: {len(cases) - len(wrong)} of {len(cases)}", *wrong, sep="\n", flush=True
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=["tune", "score"], default="score")
    parser.add_argument("--keep", type=Path)
    main(parser.parse_args())
