"""Time and memory of BM25 over 10,000 and 100,000 passages, each size in a process of its own.

    python benchmarks/bm25_scale.py SQUAD.json

Passages are 100 words drawn from the file's text, plus a rare made-up word so that the vocabulary
grows. They are written to files, and indexing is timed from the folder with an empty cache.
"""

import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from squad import read_squad

from ladder.finished.search.index import Index


def measure(source: Path, size: int) -> None:
    files, questions = read_squad(source)
    pool, draw = " ".join(files.values()).split(), random.Random(0)
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as cache:
        os.environ["LADDER_CACHE"] = cache
        for number in range(size // 10):
            parts = (" ".join(draw.choices(pool, k=100)) + f" ref{number}x{n}" for n in range(10))
            Path(folder, f"{number}.txt").write_text("\n\n".join(parts), encoding="utf-8")
        started = time.perf_counter()
        index = Index.of_folder(Path(folder))
        index.search("warm up", "bm25")
        indexed = time.perf_counter() - started
        times = []
        for question in questions[:300]:
            started = time.perf_counter()
            index.search(question.text, "bm25")
            times.append(1000 * (time.perf_counter() - started))
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"{len(index.passages)} passages: indexed in {indexed:.1f} s; query median "
        f"{statistics.median(times):.2f} ms, slowest {max(times):.2f} ms; peak {megabytes:.0f} MB"
    )


if __name__ == "__main__":
    if len(sys.argv) > 2:
        measure(Path(sys.argv[1]), int(sys.argv[2]))
    else:
        for size in ("10000", "100000"):
            subprocess.run([sys.executable, __file__, sys.argv[1], size], check=True)
