"""The generated blocks that put saved results (`results/`) into the notes and the docs."""

import json
from collections.abc import Callable

from ladder.authoring.figures.agent import Attempts as AgentAttempts
from ladder.authoring.figures.capstone import Attempts
from ladder.course.catalog import CAPABILITIES, find_lesson
from ladder.grading.evaluation.report import interval, label
from ladder.grading.evaluation.results import Results, Tally
from ladder.model.recordings import LESSON_MODEL, SHIPPED_MODELS
from ladder.paths import COURSE
from ladder.text import read_text, table

RESULTS = COURSE / "results"
DECLARED = (
    "Declared: how much the lesson leans on each of the [nine capabilities](capabilities.md)."
)
PASSED = "Passed: test questions that {model} got right in this lesson."


def saved(model: str = LESSON_MODEL) -> Results:
    return Results.read(RESULTS / f"{model}.json")


def _all_saved() -> list[Results]:
    return [saved(model) for model in SHIPPED_MODELS if (RESULTS / f"{model}.json").exists()]


def _name(results: Results) -> str:
    return results.model.removesuffix("-instruct").upper().replace("SMOLLM", "SmolLM")


def capabilities(number: str) -> str:
    """What a lesson declares, beside the probes that the lessons' model passed in it."""
    lesson, results = find_lesson(number), saved()
    cells = results.cells()
    rows = [
        [label(tag), lesson.capabilities.get(tag, "-"), str(tally or "-")]
        for tag in CAPABILITIES
        if (tally := cells.get(f"{lesson.number} {tag}")) or tag in lesson.capabilities
    ]
    if not rows:
        return "None: there is no model in this lesson."
    if all(row[2] == "-" for row in rows):  # It has no probes.
        return table(["Capability", "Declared"], [row[:2] for row in rows]) + f"\n\n{DECLARED}"
    key = f"{DECLARED} {PASSED.format(model=_name(results))}"
    return f"{table(['Capability', 'Declared', 'Passed'], rows)}\n\n{key}"


def scoreboard(_: str) -> str:
    models = _all_saved()
    totals = [Tally.of(results.trials) for results in models]
    columns = [results.by(lambda trial: trial.capability) for results in models]
    rows = [[label(tag), *(_scored(column[tag]) for column in columns)] for tag in CAPABILITIES]
    rows += [
        ["All", *map(_scored, totals)],
        ["Model calls", *(f"{total.model_calls:,}" for total in totals)],
        ["Tokens", *(f"{total.tokens:,}" for total in totals)],
    ]
    return table(["Capability", *map(_name, models)], rows)


def experiments(group: str) -> str:
    """One group of rows from `benchmarks/experiments.py`."""
    rows = []
    for name, fields in json.loads(read_text(RESULTS / "experiments.json"))[group].items():
        tally = Tally(**fields)
        costs = [f"{tally.model_calls / tally.n:.2f}", f"{tally.tokens / tally.n:,.0f}"]
        rows.append([name, _scored(tally), str(tally.wrong), *costs])
    return table(["", "Right", "Wrong", "Calls each", "Tokens each"], rows)


def capstone(by: str) -> str:
    """`sets` or `solvers`: a table from `benchmarks/capstone.py`."""
    attempts = Attempts.read(RESULTS / "capstone.json")
    return attempts.by_set() if by == "sets" else attempts.by_solver()


def agent(works: str) -> str:
    """The table of these works, from `benchmarks/agent/score.py`."""
    return AgentAttempts.read(RESULTS / "agent.json").as_table(works.split())


def _scored(tally: Tally) -> str:
    return f"{tally} ({interval(tally)})"


GENERATORS: dict[str, Callable[[str], str]] = {
    "capabilities": capabilities,
    "scoreboard": scoreboard,
    "experiments": experiments,
    "capstone": capstone,
    "agent": agent,
}
