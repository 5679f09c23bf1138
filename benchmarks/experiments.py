"""What each of lesson 02a's layers buys, written to results/experiments.json.

    python benchmarks/experiments.py

With no model it replays SmolLM2-360M's recorded run. With a model set up it records any reply that
is missing. Replies that it did not ask for are dropped from the recording.
"""

import json
from dataclasses import replace

from ladder.authoring.figures.blocks import RESULTS
from ladder.grading.evaluation.probes import read_probes
from ladder.grading.evaluation.results import Tally
from ladder.grading.evaluation.trials import evaluate
from ladder.model.access import Model, live_model, replay_model
from ladder.model.recordings import REFERENCE_MODEL, Recording
from ladder.model.settings import load_settings
from ladder.text import write_text

LAYERS = {"prompt alone": "prompt", "prompt and schema": "schema", "validation and retry": "repair"}


def measure(layer: str, model: Model) -> Tally:
    """Lesson 01b's probes that have an answer, put to lesson 02a."""
    probes = [
        probe.model_copy(update={"lesson": "02a", "options": ["--layer", layer]})
        for probe in read_probes()
        if probe.lesson == "01b" and probe.expect.answer is not None
    ]
    results = evaluate(probes, model)
    if results.not_recorded:
        raise SystemExit(f"--layer {layer}: some requests are not recorded. Set up SmolLM2-360M.")
    return Tally.of(results.trials)


def main() -> None:
    settings, recording = load_settings(), Recording.of(REFERENCE_MODEL, "benchmarks")
    model = replay_model(recording)
    if settings.live:
        model = replace(live_model(settings, REFERENCE_MODEL), recording=recording, compact=True)
    rows = {}
    for name, layer in LAYERS.items():
        tally = measure(layer, model)
        print(f"{name}: {tally!r}", flush=True)
        rows[name] = tally.model_dump(mode="json")
    write_text(RESULTS / "experiments.json", json.dumps({"layers": rows}, indent=1) + "\n")
    recording.finish()
    recording.drop(recording.exchanges.keys() - recording.used)


if __name__ == "__main__":
    main()
