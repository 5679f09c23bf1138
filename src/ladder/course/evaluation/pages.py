"""The generated blocks that put saved results (`results/`) into the notes and the docs."""

import json
from collections.abc import Callable

from ladder.course.catalog import CAPABILITIES, find_lesson
from ladder.course.evaluation.agent import Attempts as AgentAttempts
from ladder.course.evaluation.capstone import Attempts
from ladder.course.evaluation.report import interval, label
from ladder.course.evaluation.results import Results, Tally
from ladder.course.publishing.quotes import table
from ladder.model.recordings import REFERENCE_MODEL, SHIPPED_MODELS
from ladder.paths import COURSE
from ladder.text import read_text

RESULTS = COURSE / "results"
DECLARED = (
    "Declared: how much the lesson leans on each of the [nine capabilities](capabilities.md)."
)
PASSED = "Passed: test questions that the small SmolLM2 models got right, by the model's size."


def saved(model: str = REFERENCE_MODEL) -> Results:
    return Results.read(RESULTS / f"{model}.json")


def _all_saved() -> list[Results]:
    return [saved(model) for model in SHIPPED_MODELS if (RESULTS / f"{model}.json").exists()]


def _short(results: Results) -> str:
    return results.model.removeprefix("smollm2-").removesuffix("-instruct").upper()


def capabilities(number: str) -> str:
    """What a lesson declares, beside the probes that each model passed in it."""
    lesson, models = find_lesson(number), _all_saved()
    rows = []
    for tag in CAPABILITIES:
        cells = [str(results.cells().get(f"{lesson.number} {tag}", "-")) for results in models]
        if tag in lesson.capabilities or set(cells) - {"-"}:
            rows.append([label(tag), lesson.capabilities.get(tag, "-"), *cells])
    if not rows:
        return "None: there is no model in this lesson."
    if not any(cell != "-" for row in rows for cell in row[2:]):  # It has no probes.
        return table(["Capability", "Declared"], [row[:2] for row in rows]) + f"\n\n{DECLARED}"
    header = ["Capability", "Declared", *(f"Passed, {_short(results)}" for results in models)]
    return f"{table(header, rows)}\n\n{DECLARED} {PASSED}"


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
    return table(["Capability", *(f"SmolLM2-{_short(results)}" for results in models)], rows)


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
