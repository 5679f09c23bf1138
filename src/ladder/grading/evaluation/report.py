"""Results as text: a table, a lesson by capability grid, failures, and a comparison."""

from typing import Any

from ladder.course.catalog import CAPABILITIES
from ladder.grading.evaluation.probes import PROXY
from ladder.grading.evaluation.results import Results, Tally, Trial

SHADES = " ░▒▓█"


def label(capability: str) -> str:
    name = "Proxy: other languages" if capability == "@3" else CAPABILITIES.get(capability, "")
    return f"{capability} {name}".strip()


def interval(tally: Tally) -> str:
    return f"{tally.interval[0]:.0%}-{tally.interval[1]:.0%}"


def summary(results: Results) -> str:
    rows = {label(name): tally for name, tally in results.by(lambda t: t.capability).items()}
    lines = [f"{'':<46}{'passed':>8}{'95% range':>11}{'wrong':>7}{'calls':>7}{'tokens':>9}{'s':>7}"]
    lines += [
        f"{name:<46}{t!s:>8}{interval(t):>11}{t.wrong:>7}{t.model_calls:>7}{t.tokens:>9}"
        f"{t.seconds:>7.0f}"
        for name, t in (rows | {"All": Tally.of(results.trials)}).items()
    ]
    return "\n".join([*lines, *([PROXY] if label("@3") in rows else [])])


def axes(results: Results) -> tuple[list[str], list[str]]:
    lessons = sorted({trial.lesson for trial in results.trials})
    return lessons, sorted({trial.capability for trial in results.trials})


def grid(results: Results) -> str:
    cells, (lessons, capabilities) = results.cells(), axes(results)

    def cell(name: str) -> str:
        if not (tally := cells.get(name)):
            return " " * 9
        return f"{tally!s:>7} {SHADES[round(4 * tally.passed / tally.n)]}"

    lines = ["    " + "".join(f"{name:>7}  " for name in capabilities)]
    lines += [f"{row:<4}" + "".join(cell(f"{row} {c}") for c in capabilities) for row in lessons]
    return "\n".join(line.rstrip() for line in lines)


def opened(trial: Trial) -> str:
    ending = f"Failed: {trial.fault}\n{trial.transcript}" if trial.fault else "Passed."
    return f"== {trial.id} {trial.capability}: {trial.question}\n{ending}\n"


def comparison(before: Results, after: Results) -> dict[str, Any]:
    """Over the probes that both ran."""
    old, new = ({trial.id: trial for trial in side.trials} for side in (before, after))
    shared = [name for name in old if name in new]
    tallies = [
        side.model_copy(update={"trials": [trials[name] for name in shared]})
        for side, trials in ((before, old), (after, new))
    ]
    left, right = (s.by(lambda t: t.capability) | {"All": Tally.of(s.trials)} for s in tallies)
    return {
        "models": [before.model, after.model],
        "passed": {name: [str(left[name]), str(right[name])] for name in left},
        "fixed": [f"{n} {old[n].question}" for n in shared if new[n].passed > old[n].passed],
        "broken": [f"{n} {old[n].question}" for n in shared if new[n].passed < old[n].passed],
        "not_in_both": len(old.keys() ^ new.keys()),
    }
