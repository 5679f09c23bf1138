"""What lesson 05b's evidence check buys: right, wrong and declined answers, with it and without.

    python benchmarks/evidence.py SQUAD.json [--questions 50] [--seed 0] [--keep FILE.jsonl]

Half of the questions have their paragraph removed from the collection. Each reply is scored both
ways. An answer is right if it holds a reference answer's words, or is at least half of them.
Needs a live model. --keep saves its replies, so that a changed check can be scored without it.
"""

import argparse
import random
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from squad import read_squad

from ladder.course.catalog import find_lesson
from ladder.course.command import attempt
from ladder.finished.search.terms import terms
from ladder.model.access import live_model
from ladder.model.recordings import Recording
from ladder.model.settings import load_settings
from ladder.run import Outcome, Run


def verdict(outcome: Outcome, references: list[str]) -> str:
    if outcome.status != "answered":
        return "declined"
    said = set(terms(outcome.answer.partition('\n"')[0]))  # The answer, without its quote.
    for reference in (set(terms(text)) for text in references):
        if reference and (
            reference <= said or (said <= reference and 2 * len(said) >= len(reference))
        ):
            return "right"
    return "wrong"


def main(flags: argparse.Namespace, keep: Path) -> None:
    files, questions = read_squad(flags.squad)
    draw = random.Random(flags.seed)
    draw.shuffle(questions)
    removed = questions[: flags.questions]
    gone = {question.file for question in removed}
    present = [question for question in questions if question.file not in gone][: flags.questions]
    kept = {name: text for name, text in files.items() if name not in gone}
    lesson = find_lesson("05b").load()
    passages = [
        lesson["Passage"](name, name, " ".join(text.split())) for name, text in kept.items()
    ]

    model = replace(live_model(load_settings()), recording=Recording(keep), compact=True)
    for group, chosen in (("present", present), ("removed", removed)):
        found = {q.text: lesson["retrieve"](q.text, passages, "hybrid") for q in chosen}
        for check in (False, True):

            def answer(question: str, *, check: bool = check, found: Any = found) -> Any:
                return lesson["answer_from"](question, found[question], "hybrid", check)

            counts = Counter(
                verdict(attempt(answer, Run(model), q.text), q.answers) for q in chosen
            )
            figures = ", ".join(f"{counts[kind]} {kind}" for kind in ("right", "wrong", "declined"))
            print(f"paragraph {group}, check {'on ' if check else 'off'}: {figures}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("squad", type=Path)
    parser.add_argument("--questions", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path)
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(flags, flags.keep or Path(scratch, "replies.jsonl"))
