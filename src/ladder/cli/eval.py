"""Measure a model's capabilities. With no model, replay SmolLM3-3B's recorded run."""

import argparse
import json
import shlex
from pathlib import Path

from ladder.course.catalog import find_lesson, matching
from ladder.course.options import Parser, add_model_flags
from ladder.course.outputs import require_replaceable, write_output
from ladder.display.progress import progress_bar
from ladder.display.terminal import print_json, say, warn
from ladder.errors import LadderError, UsageError
from ladder.grading.evaluation import report
from ladder.grading.evaluation.heatmap import heatmap
from ladder.grading.evaluation.probes import Probe, read_probes, read_tasks
from ladder.grading.evaluation.results import Results
from ladder.grading.evaluation.trials import evaluate
from ladder.model.access import GO_LIVE, open_model
from ladder.model.recordings import LESSON_MODEL, Recording, folder_name

OUTPUT = Path("ladder_output")
RESULT, HEAT_MAP = "result of `ladder eval`", "heat map"


def main(argv: list[str]) -> int:
    flags = _parser().parse_args(argv)
    if flags.compare:
        return _compare(flags)
    results = Results.read(flags.open) if flags.open else _run(flags)
    if flags.heatmap:
        write_output(flags.heatmap, HEAT_MAP, heatmap(results))
    if flags.json:
        print_json(results.report())
    elif flags.failed or flags.probe:
        chosen = [t for t in results.trials if t.id in flags.probe or (flags.failed and t.fault)]
        say("\n".join(map(report.opened, chosen)) or "No probe matches.")
    else:
        say(f"\n{report.summary(results)}\n\n{report.grid(results)}")
    return 0


def _run(flags: argparse.Namespace) -> Results:
    probes = _choose(flags)
    for path, kind in ((flags.out, RESULT), (flags.heatmap, HEAT_MAP)):
        if path:
            require_replaceable(path, kind)
    model = open_model("eval", "", flags.access, flags.model, preferred=LESSON_MODEL)
    (warn if flags.json else say)(model.banner)
    # Replies are journalled by request. So a second start costs nothing up to where the first one
    # stopped, and a prompt edited in between is asked afresh.
    journal = (OUTPUT / f"eval-{folder_name(model.name)}.unfinished.jsonl").resolve()
    if model.recording is None:
        model.recording = Recording(journal)
        if model.recording.exchanges:
            warn(
                f"Resuming: {len(model.recording.exchanges)} replies are kept from the last start."
            )
    model.reuse = model.compact = True
    with progress_bar() as progress:
        results = evaluate(probes, model, progress)

    if results.not_recorded:
        message = f"{results.not_recorded} probes have no recording, and are not counted. {GO_LIVE}"
        if not results.trials:
            raise LadderError(message)
        warn(message)
    if model.provider:
        model.recording.finish()
    if out := flags.out or (model.provider and _unused_name(model.name)):
        write_output(out, RESULT, json.dumps(results.report(), indent=1, ensure_ascii=False) + "\n")
        warn(f"Saved. To read the failures: ladder eval --open {out} --failed")
    if model.recording.path == journal:
        _forget_used(model.recording)
    return results


def _forget_used(journal: Recording) -> None:
    """What is left belongs to another evaluation that was interrupted."""
    journal.drop(journal.used)
    if not journal.exchanges:
        journal.path.unlink(missing_ok=True)


def _choose(flags: argparse.Namespace) -> list[Probe]:
    if flags.tasks:
        numbers = [find_lesson(name).number for name in flags.lesson or ["10"]]
        probes = [probe for number in numbers for probe in read_tasks(flags.tasks, number)]
    else:
        numbers = [lesson.number for name in flags.lesson for lesson in matching(name)]
        probes = [probe for probe in read_probes() if probe.lesson in numbers or not numbers]
    tags = [f"@{name.lstrip('@')}" for name in flags.capability]
    probes = [probe for probe in probes if probe.capability in tags or not tags]
    probes = [probe for probe in probes if probe.id in flags.probe or not flags.probe]
    if not probes:
        raise UsageError("No probe matches. Check --tasks, --lesson, --capability and --probe.")
    for probe in probes:
        probe.options = [*probe.options, *shlex.split(flags.options)]
    return sorted(probes, key=lambda probe: probe.lesson)  # A server can then reuse its prompt.


def _unused_name(model: str) -> Path:
    names = (OUTPUT / f"eval-{folder_name(model)}-{number}.json" for number in range(1, 10**6))
    return next(name for name in names if not name.exists())


def _compare(flags: argparse.Namespace) -> int:
    found = report.comparison(*map(Results.read, flags.compare))
    if flags.json:
        print_json(found)
        return 0
    for name, (before, after) in ({"": found["models"]} | found["passed"]).items():
        say(f"{report.label(name):<46}{before:>24}{after:>24}")
    for kind in ("fixed", "broken"):
        say("\n  ".join([f"\n{kind.title()}: {len(found[kind])}", *found[kind]]))
    say(f"\nProbes in only one result: {found['not_in_both']}")
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = Parser("ladder eval", description=__doc__)
    for name, about in (("lesson", "06c"), ("capability", "@4"), ("probe", "an id, to read it")):
        parser.add_argument(
            f"--{name}", action="extend", nargs="+", default=[], help=f"only this: {about}"
        )
    parser.add_argument("--tasks", type=Path, metavar="FILE", help="question/answer JSON lines")
    parser.add_argument("--options", default="", help='for the lesson: --options="--max-steps 5"')
    parser.add_argument("--out", type=Path, metavar="FILE.json", help="save the result here")
    parser.add_argument("--heatmap", type=Path, metavar="FILE.svg", help="draw the heat map")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument("--failed", action="store_true", help="print each failed probe in full")
    parser.add_argument("--open", type=Path, metavar="FILE.json", help="show a saved result")
    parser.add_argument("--compare", type=Path, nargs=2, metavar=("BEFORE", "AFTER"))
    add_model_flags(parser)
    return parser
