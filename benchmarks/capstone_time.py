"""Time lesson 10 with a live model, as a learner runs it, in this checkout or in another.

    python benchmarks/capstone_time.py FILE [--checkout DIR]

The file has lines of {"question": ...}. The lesson's default question goes first, untimed, so that
the model is loaded and has read the prompts.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import mean, median

from ladder.grading.evaluation.probes import read_tasks


def seconds(checkout: Path, *question: str) -> float:
    command = [sys.executable, str(checkout / "demos/10_math_agent.py"), *question]
    started = time.perf_counter()
    done = subprocess.run(
        [*command, "--live", "--no-slide"],
        env=os.environ | {"PYTHONPATH": str(checkout / "src")},
        stdout=subprocess.PIPE,
        text=True,
    )
    taken = time.perf_counter() - started
    if not (last := done.stdout.splitlines()[-1:]) or last[0].startswith("Error"):
        raise SystemExit("The lesson failed, so it was not timed.")
    print(f"{taken:5.1f} s  {last[0]}", flush=True)
    return taken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--checkout", type=Path, default=Path(__file__).resolve().parents[1])
    flags = parser.parse_args()
    seconds(flags.checkout)
    times = [seconds(flags.checkout, task.question) for task in read_tasks(flags.file, "10")]
    print(f"Median {median(times):.1f} s, mean {mean(times):.1f} s, longest {max(times):.1f} s")


if __name__ == "__main__":
    main()
