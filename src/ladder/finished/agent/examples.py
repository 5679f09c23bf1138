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
        self._features = {item: self._features_of(item.question) for item in examples}
        counts = Counter(feature for features in self._features.values() for feature in features)
        # Rarer features say more. Whole numbers, so that every machine ranks alike.
        self._weights = {f: round(100 * math.log(1 + len(examples) / n)) for f, n in counts.items()}

    def ranked(self, question: str) -> list[Example]:
        asked, numbers = self._features_of(question), tokens(question).count("#")

        def likeness(example: Example) -> float:
            features = self._features[example]
            shared, own = (
                sum(self._weights[f] for f in part) for part in (asked & features, features)
            )
            # An example with as many numbers as the question is far likelier to have its plan.
            bonus = 3 if tokens(example.question).count("#") == numbers else 1
            return bonus * shared * shared / own

        return sorted(self.examples, key=likeness, reverse=True)

    def _features_of(self, question: str) -> set[tuple[str, ...]]:
        """Each word, and runs of two and three with rare words blanked: a sentence's shape."""
        words = tokens(question)
        shape = [word if self._uses[word] > 2 else "_" for word in words]
        runs = {tuple(shape[at : at + n]) for n in (2, 3) for at in range(len(shape) - n + 1)}
        return runs | {(word,) for word in words}


@cache
def math_examples() -> ExampleBank:
    """The plans have no spaces. Ollama's import of SmolLM2 splits spaced signs oddly."""
    lines = Path(__file__).with_name("plan_examples.jsonl").read_text("utf-8").splitlines()
    return ExampleBank([Example(**json.loads(line)) for line in lines])
