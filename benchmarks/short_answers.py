"""`ladder search --answer` on short documents in five languages.

    python benchmarks/short_answers.py

Each question avoids its document's words, or asks for what the document nearly says. There is no
retrieval: the document is the only hit. Needs a live model.
"""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from ladder.finished.search.answering import answer_from
from ladder.finished.search.index import Hit
from ladder.finished.search.passages import Passage
from ladder.model.access import Model, live_model
from ladder.model.settings import load_settings
from ladder.run import Run

CASES = Path(__file__).parent / "data/short_documents.jsonl"


def score(model: Model, line: str) -> str:
    case = json.loads(line)
    found = answer_from(Run(model), case["question"], [Hit(Passage("a.txt", case["document"]), 1)])
    right = any(answer in found.answer for answer in case["answers"])
    kind = "declined" if not found.quote else "right" if right else "wrong"
    print(f"{kind}: {case['question']} {found.answer}", flush=True)
    return f"{'stated' if case['answers'] else 'not stated'}, {kind}"


if __name__ == "__main__":
    lines = CASES.read_text("utf-8").splitlines()
    with ThreadPoolExecutor(6) as pool:
        counts = Counter(pool.map(partial(score, live_model(load_settings())), lines))
    for kind, number in sorted(counts.items()):
        print(f"{kind}: {number}")
