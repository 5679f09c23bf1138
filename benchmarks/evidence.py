"""Right, wrong and declined answers of `ladder search --answer`, or of lesson 05b.

    python benchmarks/evidence.py SQUAD.json [--half tune] [--lesson] [--keep FILE.jsonl]

Half of the questions have their paragraph removed from the collection. An answer is right if it
holds a reference answer's words, or is at least half of them. A checked answer is a whole sentence,
so there "right" means that it chose one with those words. The tuning half is drawn from the
paragraphs that the reported half does not ask about. With --lesson, each reply is scored with the
lesson's check and without. Needs a live model. --keep saves its replies, so that a run resumes.
"""

import argparse
import random
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from squad import Question, read_squad

from ladder.course.catalog import find_lesson
from ladder.course.running import run_lesson
from ladder.finished.search.answering import answer_from
from ladder.finished.search.index import Index
from ladder.finished.search.terms import terms
from ladder.model.access import live_model
from ladder.model.recordings import Recording
from ladder.model.settings import load_settings
from ladder.run import Outcome, Run

Solver = Callable[[Run, str], Outcome]
REPORTED = 50


def verdict(outcome: Outcome, references: list[str]) -> str:
    if outcome.status != "answered":
        return "declined"
    said = set(terms(outcome.answer.rpartition('" (')[0] or outcome.answer))  # Without its place.
    for reference in (set(terms(text)) for text in references):
        if reference and (
            reference <= said or (said <= reference and 2 * len(said) >= len(reference))
        ):
            return "right"
    return "wrong"


def draw(questions: list[Question], count: int) -> dict[str, list[Question]]:
    gone = {question.file for question in questions[:count]}
    present = [question for question in questions if question.file not in gone]
    return {"present": present[:count], "removed": questions[:count]}


def search_solvers(folder: Path, mode: Any) -> dict[str, Solver]:
    index = Index.of_folder(folder, notice=print)

    def solve(run: Run, question: str) -> Outcome:
        found = answer_from(run, index, question, index.search(question, mode), mode)
        return Outcome(found.status, found.answer)

    return {"ladder search": solve}


def lesson_solvers(folder: Path, mode: str) -> dict[str, Solver]:
    solve = partial(run_lesson, find_lesson("05b").load()["answer"], docs=folder, mode=mode)
    return {"check off": partial(solve, no_guard=True), "check on": solve}


def main(flags: argparse.Namespace, scratch: Path) -> None:
    files, questions = read_squad(flags.squad)
    random.Random(flags.seed).shuffle(questions)
    if flags.half == "tune":
        asked = {q.file for chosen in draw(questions, REPORTED).values() for q in chosen}
        questions = [question for question in questions if question.file not in asked]
    groups = draw(questions, flags.questions)
    gone = {question.file for question in groups["removed"]}
    for name in files.keys() - gone:
        (scratch / name).write_text(files[name], "utf-8")
    solvers = (lesson_solvers if flags.lesson else search_solvers)(scratch, flags.mode)

    recording = Recording(flags.keep or scratch / ".replies.jsonl")
    model = replace(live_model(load_settings()), recording=recording, compact=True)
    for group, chosen in groups.items():
        for name, solve in solvers.items():
            counts: Counter[str] = Counter()
            for question in chosen:
                outcome = solve(Run(model), question.text)
                counts[kind := verdict(outcome, question.answers)] += 1
                if flags.show:
                    print(kind, question.text, question.answers, outcome.answer, flush=True)
            figures = ", ".join(f"{counts[kind]} {kind}" for kind in ("right", "wrong", "declined"))
            print(f"paragraph {group}, {name}: {figures}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("squad", type=Path)
    parser.add_argument("--half", choices=["tune", "score"], default="score")
    parser.add_argument("--questions", type=int, default=REPORTED, help="in each group")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--mode", choices=["hybrid", "bm25"], default="hybrid")
    parser.add_argument("--lesson", action="store_true", help="score lesson 05b")
    parser.add_argument("--show", action="store_true", help="print each answer")
    parser.add_argument("--keep", type=Path)
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args(), Path(scratch))
