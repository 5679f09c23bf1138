"""Right, wrong and declined answers of `ladder search --answer`, or of lesson 05b.

    python benchmarks/evidence.py SQUAD.json [--half tune] [--lesson] [--keep FILE.jsonl]

Half of the questions have their paragraph removed from the collection. A question that is in
data/paraphrases.jsonl is asked in those other words. An answer is a whole sentence, and is right if
it holds a reference answer's words, or is at least half of them. The tuning half is drawn from the
paragraphs that the reported half does not ask about. The questions are also scored with no check,
and with each check alone, which gives each judgement's own figures.

Needs a live model. --keep saves its replies, so that a run resumes.
"""

import argparse
import hashlib
import json
import random
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any

from squad import Question, read_squad

from ladder.course.catalog import find_lesson
from ladder.course.running import run_lesson
from ladder.finished.search.answering import CHECKS, Check, answer_from
from ladder.finished.search.index import Index
from ladder.finished.search.terms import terms
from ladder.model.access import Model, live_model
from ladder.model.recordings import Recording
from ladder.model.settings import load_settings
from ladder.run import Outcome, Run

Solver = Callable[[Run, str], Outcome]
REPORTED = 50
PARAPHRASES = Path(__file__).parent / "data/paraphrases.jsonl"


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


def key(question: Question) -> str:
    """What stands for a question in the paraphrases, so that XQuAD's text need not."""
    return hashlib.sha256(question.text.encode()).hexdigest()[:12]


def draw(questions: list[Question], count: int) -> dict[str, list[Question]]:
    gone = {question.file for question in questions[:count]}
    present = [question for question in questions if question.file not in gone]
    return {"present": present[:count], "removed": questions[:count]}


def search_solvers(folder: Path, mode: Any) -> dict[str, Solver]:
    index, lock = Index.of_folder(folder, notice=print), Lock()

    def solve(checks: Sequence[Check], run: Run, question: str) -> Outcome:
        with lock:
            hits, is_far = index.search(question, mode), index.is_far(question, mode)
        found = answer_from(run, question, hits, is_far, checks)
        return Outcome(found.status, found.answer)

    alone = {f"only {check.__name__}": partial(solve, [check]) for check in CHECKS}
    return {"ladder search": partial(solve, CHECKS), "no check": partial(solve, []), **alone}


def lesson_solvers(folder: Path, mode: str) -> dict[str, Solver]:
    solve = partial(run_lesson, find_lesson("05b").load()["answer"], docs=folder, mode=mode)
    return {"check off": partial(solve, no_guard=True), "check on": solve}


def score(model: Model, solve: Solver, show: bool, question: Question) -> str:
    outcome = solve(Run(model), question.text)
    kind = verdict(outcome, question.answers)
    if show:
        print(kind, question.text, question.answers, outcome.answer, flush=True)
    return kind


def figures(kinds: list[str]) -> str:
    counts = Counter(kinds)
    return ", ".join(f"{counts[kind]} {kind}" for kind in ("right", "wrong", "declined"))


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
    rows = map(json.loads, PARAPHRASES.read_text("utf-8").splitlines())
    reworded = {row["of"]: row["paraphrase"] for row in rows}

    recording = Recording(flags.keep or scratch / ".replies.jsonl")
    model = replace(live_model(load_settings()), recording=recording, compact=True)
    for name, solve in solvers.items():
        for group, chosen in groups.items():
            put = [q._replace(text=reworded.get(key(q), q.text)) for q in chosen]
            # A lesson finds its model through the environment, so it takes one question at a time.
            with ThreadPoolExecutor(1 if flags.lesson else flags.at_once) as pool:
                kinds = list(pool.map(partial(score, model, solve, flags.show), put))
            apart = [kind for kind, q in zip(kinds, chosen, strict=True) if key(q) in reworded]
            counted = f"{figures(kinds)} (paraphrased: {figures(apart)})"
            print(f"paragraph {group}, {name}: {counted}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("squad", type=Path)
    parser.add_argument("--half", choices=["tune", "score"], default="score")
    parser.add_argument("--questions", type=int, default=REPORTED, help="in each group")
    parser.add_argument("--at-once", type=int, default=6, help="questions in parallel")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--mode", choices=["hybrid", "bm25"], default="hybrid")
    parser.add_argument("--lesson", action="store_true", help="score lesson 05b")
    parser.add_argument("--show", action="store_true", help="print each answer")
    parser.add_argument("--keep", type=Path)
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args(), Path(scratch))
