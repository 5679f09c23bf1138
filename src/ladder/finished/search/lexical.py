"""Rank passages by their words: plain overlap, as in lesson 05a, or BM25."""

import io
import json
from collections import defaultdict
from collections.abc import Sequence
from itertools import count

import numpy as np
from numpy.typing import NDArray

from ladder.finished.search.cache import Cache, digest
from ladder.finished.search.terms import COMMON, terms, words

Scores = NDArray[np.float32]  # One for each passage.


class Overlap:
    def __init__(self, texts: Sequence[str]) -> None:
        self.words = [set(words(text)) - COMMON for text in texts]

    def scores(self, query: str) -> Scores:
        asked = set(words(query))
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
        total = np.zeros(self.size, dtype=np.float32)
        for term in dict.fromkeys(terms(query, self.english)):
            if (number := self.ids.get(term)) is not None:
                span = slice(self.starts[number], self.starts[number + 1])
                total[self.passages[span]] += self.weights[span]
        return total

    def _build(self, texts: Sequence[str]) -> bytes:
        import bm25s

        ids: dict[str, int] = defaultdict(count().__next__)
        # The empty term matches no query, and keeps a passage with no words from being empty.
        corpus = [[ids[term] for term in terms(text, self.english) or [""]] for text in texts]
        index = bm25s.BM25(k1=1.2)
        index.index((corpus, dict(ids)), create_empty_token=False, show_progress=False)
        arrays = {name: index.scores[name] for name in ("data", "indices", "indptr")}
        vocabulary = np.frombuffer(json.dumps(ids).encode(), dtype=np.uint8)
        np.savez(data := io.BytesIO(), ids=vocabulary, **arrays)
        return data.getvalue()
