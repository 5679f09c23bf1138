"""Rank texts by the words that they share with a query."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from ladder.finished.search.terms import terms


def ranked(query: str, texts: Sequence[str]) -> list[int]:
    """The positions of the texts that share any word, best first. Rare words count most."""
    return ranked_by_terms(query, list(map(term_line, texts)))


def term_line(text: str) -> str:
    """A text's terms, with spaces between. Finding them is the slow part, so this may be kept."""
    return " ".join(terms(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)))  # `listFiles` is two words.


def ranked_by_terms(query: str, lines: Sequence[str]) -> list[int]:
    """As `ranked`, from each text's `term_line`."""
    asked = set(term_line(query).split())
    counts = {
        at: Counter(term for term in line.split() if term in asked)
        for at, line in enumerate(lines)
        if any(term in line for term in asked)
    }
    spread = Counter(term for count in counts.values() for term in count)
    scores = {
        at: sum(math.log(1 + len(lines) / spread[term]) * n / (n + 1) for term, n in count.items())
        for at, count in counts.items()
        if count
    }
    return sorted(scores, key=lambda at: -scores[at])
