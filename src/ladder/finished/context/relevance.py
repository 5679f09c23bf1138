"""Rank a few texts by the words that they share with a query. No index is built or kept."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from ladder.finished.search.terms import terms


def ranked(query: str, texts: Sequence[str]) -> list[int]:
    """The positions of the texts that share any word, best first. Rare words count most."""
    asked = set(_terms(query))
    counts = [Counter(term for term in _terms(text) if term in asked) for text in texts]
    spread = Counter(term for count in counts for term in count)
    scores = [
        sum(math.log(1 + len(texts) / spread[term]) * n / (n + 1) for term, n in count.items())
        for count in counts
    ]
    return sorted((at for at, score in enumerate(scores) if score), key=lambda at: -scores[at])


def _terms(text: str) -> list[str]:
    return terms(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text))  # `listFiles` is two words.
