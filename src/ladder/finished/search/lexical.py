"""Rank passages by their words: plain overlap, as in lesson 05a, or BM25."""

import io
import json
from collections import defaultdict
from collections.abc import Sequence
from itertools import count

import numpy as np
from numpy.typing import NDArray

from ladder.finished.search.cache import Cache, digest
from ladder.finished.search.spelling import as_asked, names, spellings
from ladder.finished.search.terms import COMMON, terms_of

Scores = NDArray[np.float32]  # One for each passage.
TIE_BREAK = 0.1  # What a common word counts for, beside words that say more.


def search_terms(text: str, english: bool) -> list[str]:
    """Unlike `terms`, this keeps common words, since a query may have no others."""
    found = names(text)
    for word in spellings(text):
        found += terms_of(word, english) or [f"~{word}"]
    return found


class Overlap:
    def __init__(self, texts: Sequence[str]) -> None:
        self.words = [{*spellings(text), *names(text)} for text in texts]

    def scores(self, query: str) -> Scores:
        every = set(spellings(as_asked(query)))
        asked = (every - COMMON or every | {word.upper() for word in every}) | set(names(query))
        return np.array([len(asked & found) for found in self.words], dtype=np.float32)


class BM25:
    """`bm25s` works out each term's weight in each passage. A query adds up its terms' weights."""

    def __init__(self, texts: Sequence[str], english: bool, cache: Cache) -> None:
        self.english, self.size = english, len(texts)
        key, kept = digest(str(english), *texts), cache.load("bm25")
        if key not in kept:  # One changed file changes every weight, so this part is remade whole.
            cache.update("bm25", new := {key: self._build(texts)}, gone=kept)
            kept = new
        arrays = np.load(io.BytesIO(kept[key]))
        self.weights, self.passages, self.starts = (
            arrays[n] for n in ("data", "indices", "indptr")
        )
        self.ids: dict[str, int] = json.loads(arrays["ids"].tobytes())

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

    def _sum(self, terms: list[str]) -> Scores:
        total = np.zeros(self.size, dtype=np.float32)
        for term in dict.fromkeys(terms):
            if (number := self.ids.get(term)) is not None:
                span = slice(self.starts[number], self.starts[number + 1])
                total[self.passages[span]] += self.weights[span]
        return total

    def _build(self, texts: Sequence[str]) -> bytes:
        import bm25s

        ids: dict[str, int] = defaultdict(count().__next__)
        # The empty term matches no query, and keeps a passage with no words from being empty.
        corpus = [
            [ids[term] for term in search_terms(text, self.english) or [""]] for text in texts
        ]
        index = bm25s.BM25(k1=1.2)
        index.index((corpus, dict(ids)), create_empty_token=False, show_progress=False)
        arrays = {name: index.scores[name] for name in ("data", "indices", "indptr")}
        vocabulary = np.frombuffer(json.dumps(ids).encode(), dtype=np.uint8)
        np.savez(data := io.BytesIO(), ids=vocabulary, **arrays)
        return data.getvalue()
