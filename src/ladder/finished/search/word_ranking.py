"""Rank passages by their words: plain overlap, as in lesson 05a, or BM25."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ladder.finished.search.cache import Cache
from ladder.finished.search.postings import Postings
from ladder.finished.search.spelling import as_asked, names, spellings
from ladder.finished.search.terms import COMMON, terms_of

Scores = NDArray[np.float32]  # One for each passage.
TIE_BREAK = 0.1  # What a common word counts for, beside words that say more.
K1, B = 1.2, 0.75  # BM25's: how soon repeats stop counting, and how much length counts against.


def search_terms(text: str, english: bool) -> list[str]:
    """Unlike `terms`, this keeps common words, since a query may have no others."""
    found = names(text)
    for word in spellings(text):
        found += terms_of(word, english) or [f"~{word}"]
    return found


class Overlap:
    def __init__(self, texts: Sequence[str], cache: Cache) -> None:
        self.size = len(texts)
        self.postings = Postings(texts, lambda text: spellings(text) + names(text), "words", cache)

    def scores(self, query: str) -> Scores:
        every = set(spellings(as_asked(query)))
        asked = (every - COMMON or every | {word.upper() for word in every}) | set(names(query))
        total = np.zeros(self.size, dtype=np.float32)
        for word in asked:
            total[self.postings.find(word)[0]] += 1
        return total


class BM25:
    """Lucene's formula. Any change alters every weight, so weights are worked out for each query,
    from counts that stay true."""

    def __init__(self, texts: Sequence[str], english: bool, cache: Cache) -> None:
        self.english, self.size = english, len(texts)
        split = partial(search_terms, english=english)
        self.postings = Postings(texts, split, "stems" if english else "pieces", cache)
        lengths = np.maximum(self.postings.lengths(), 1)
        self.damping = K1 * (1 - B + B * lengths / (lengths.mean() if texts else 1))

    def scores(self, query: str) -> Scores:
        asked = search_terms(as_asked(query), self.english)
        common = [term for term in asked if term.startswith("~")]
        as_names = [term[1:].upper() for term in common]  # "it" may mean IT.
        weak = self._sum(common + as_names)
        if not (telling := [term for term in asked if not term.startswith("~")]):
            return weak
        strong = self._sum(telling)
        if not strong.any() and set(telling) <= set(as_names):  # "WHO", where all have "who".
            return weak
        return strong + np.float32(TIE_BREAK) * weak * (strong > 0)

    def coverage(self, query: str, passage: int) -> float:
        """The share of the query's terms that a passage has. Rare terms count most."""
        asked = {t for t in search_terms(as_asked(query), self.english) if not t.startswith("~")}
        found = [self.postings.find(term)[0] for term in asked]
        held = sum(self._rarity(len(passages)) for passages in found if passage in passages)
        return held / sum(self._rarity(len(passages)) for passages in found) if asked else 1.0

    def _rarity(self, holders: int) -> float:
        return math.log(1 + (self.size - holders + 0.5) / (holders + 0.5))

    def _sum(self, terms: list[str]) -> Scores:
        total = np.zeros(self.size, dtype=np.float32)
        for term in dict.fromkeys(terms):
            passages, counts = self.postings.find(term)
            rarity = np.float32(self._rarity(len(counts)))
            weights = rarity * (counts / (self.damping[passages] + counts))
            total[passages] += weights.astype(np.float32)
        return total
