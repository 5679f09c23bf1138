"""Pick the worked examples that look most like a question. Nothing here knows what a word means."""

import json
import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple


class Example(NamedTuple):
    question: str
    plan: str


def tokens(text: str) -> list[str]:
    """Words and signs, with every number as `#`."""
    return re.findall(r"[^\W\d]+|\S", re.sub(r"\d(?:[\d,.]*\d)?", " # ", text.lower()))


class ExampleBank:
    def __init__(self, examples: Sequence[Example]) -> None:
        self.examples = examples
        self._uses = Counter(word for item in examples for word in set(tokens(item.question)))
        self._features = [self._features_of(item.question) for item in examples]
        counts = Counter(feature for features in self._features for feature in features)
        # Rarer features say more. Whole numbers, so that every machine ranks alike.
        self._weights = {f: round(100 * math.log(1 + len(examples) / n)) for f, n in counts.items()}

    def ranked(self, question: str) -> list[Example]:
        asked = self._features_of(question)

        def likeness(features: set[tuple[str, ...]]) -> float:
            shared, own = (
                sum(self._weights[f] for f in part) for part in (asked & features, features)
            )
            return shared * shared / own

        order = sorted(enumerate(self._features), key=lambda item: -likeness(item[1]))
        return [self.examples[position] for position, _ in order]

    def _features_of(self, question: str) -> set[tuple[str, ...]]:
        """Each word, and runs of two and three with rare words blanked: a sentence's shape."""
        words = tokens(question)
        shape = [word if self._uses[word] > 2 else "_" for word in words]
        runs = {tuple(shape[at : at + n]) for n in (2, 3) for at in range(len(shape) - n + 1)}
        return runs | {(word,) for word in words}


@cache
def math_examples() -> ExampleBank:
    lines = Path(__file__).with_name("plan_examples.jsonl").read_text("utf-8").splitlines()
    return ExampleBank([Example(**json.loads(line)) for line in lines])
