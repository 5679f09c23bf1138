"""The ablations, and the scores of the plan protocol, written to results/experiments.json.

    python benchmarks/experiments.py [GROUP ...] [--svamp FILE]

With no model it replays SmolLM2-360M's recorded run. With a model set up it records any
reply that is missing. SVAMP's questions are not ours to store, so that row needs the model. Its
replies are kept in ladder_output/, and an interrupted run resumes.
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path

from ladder.authoring.figures.blocks import RESULTS
from ladder.course.catalog import find_lesson
from ladder.course.running import run_quietly
from ladder.grading.evaluation.probes import Probe, read_probes, read_tasks
from ladder.grading.evaluation.results import Tally, Trial
from ladder.grading.evaluation.trials import evaluate
from ladder.model.access import Model, live_model, replay_model
from ladder.model.recordings import REFERENCE_MODEL, Recording
from ladder.model.settings import load_settings
from ladder.run import Run
from ladder.text import write_text

DATA = Path(__file__).parent / "data"


def varied(probes: list[Probe], lesson: str, options: str = "") -> list[Probe]:
    return [p.model_copy(update={"lesson": lesson, "options": options.split()}) for p in probes]


def planned(path: Path) -> list[Probe]:
    return varied(read_tasks(path, "10"), "10", "--protocol plan")


def groups() -> dict[str, dict[str, list[Probe]]]:
    single = [p for p in read_probes() if p.lesson == "01b" and p.expect.answer is not None]
    arithmetic = planned(DATA / "arithmetic.jsonl")
    unseen = planned(DATA / "arithmetic_unseen.jsonl")
    wide = planned(DATA / "arithmetic_unseen_wide.jsonl")
    both = unseen + wide
    tuning = planned(DATA / "arithmetic_tuning.jsonl")
    protocols = {
        name: varied(arithmetic[:10], "10", f"--protocol {name} --max-steps 5")  # Each wording.
        for name in ("plan", "json", "lines", "react", "native")
    }
    return {
        "math": {
            "arithmetic.jsonl": arithmetic,
            "arithmetic_unseen.jsonl": unseen,
            "arithmetic_unseen_wide.jsonl": wide,
        },
        "devices": {
            "plan alone": varied(tuning[:20], "10", "--without examples --without checks"),
            "+ picked examples": varied(both, "10", "--without checks --without vote"),
            "+ number checks": varied(both, "10", "--without vote"),
            "+ a second vote (the default)": both,
            "the default without number checks": varied(both, "10", "--without checks"),
        },
        "layers": {
            "prompt alone": varied(single, "02a", "--layer prompt"),
            "prompt and schema": varied(single, "02a", "--layer schema"),
            "validation and retry": varied(single, "02a", "--layer repair"),
        },
        "protocols": protocols,
        "thinking": {"json": protocols["json"], "the thinking tool, then json": protocols["json"]},
    }


def think_first(probe: Probe, model: Model) -> Trial:
    """Lesson 08 thinks about the question, and its thoughts go to lesson 10 with the question."""
    run = Run(replace(model, question=probe.question))
    run_quietly(find_lesson("08"), run, probe.question, {})
    thoughts = " ".join(call["arguments"]["thought"] for call in run.calls)
    told = probe.model_copy(update={"question": f"{probe.question}\nYour thoughts: {thoughts}"})
    (trial,) = evaluate([told], model).trials
    trial.model_calls += run.model_calls
    trial.tokens += run.tokens
    trial.seconds += run.model_seconds
    return trial


def measure(name: str, probes: list[Probe], model: Model) -> dict[str, object]:
    if "thinking tool" in name:
        trials = [think_first(probe, model) for probe in probes]
    else:
        trials = evaluate(probes, model).trials
    if len(trials) < len(probes):
        raise SystemExit(f"{name}: some requests are not recorded. Set up SmolLM2-360M.")
    print(f"{name}: {Tally.of(trials)!r}", flush=True)
    return Tally.of(trials).model_dump(mode="json")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help="default: all, and unused replies are dropped")
    parser.add_argument("--svamp", type=Path, help="run only this question/answer file, live")
    flags = parser.parse_args()
    settings, recording = load_settings(), Recording.of(REFERENCE_MODEL, "benchmarks")
    model = replay_model(recording)
    if settings.live:
        model = replace(live_model(settings, REFERENCE_MODEL), recording=recording, compact=True)

    path = RESULTS / "experiments.json"
    chosen = {
        name: rows for name, rows in groups().items() if name in flags.groups or not flags.groups
    }
    if flags.svamp:
        chosen = {"svamp": {flags.svamp.name: planned(flags.svamp)}}
        journal = Recording(Path("ladder_output/svamp.jsonl").resolve())
        model = replace(live_model(settings, REFERENCE_MODEL), recording=journal, compact=True)
    for group, rows in chosen.items():
        measured = {name: measure(name, probes, model) for name, probes in rows.items()}
        saved = json.loads(path.read_bytes()) if path.exists() else {}
        write_text(path, json.dumps(saved | {group: measured}, indent=1) + "\n")
    recording.finish()
    if not flags.groups and not flags.svamp:
        recording.drop(recording.exchanges.keys() - recording.used)


if __name__ == "__main__":
    main()
