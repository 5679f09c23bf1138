"""Search passages by words, by meaning, or by both."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from ladder.finished.search.cache import Cache
from ladder.finished.search.embedder import DEFAULT_EMBEDDER, NoEmbedder
from ladder.finished.search.folder import Folder
from ladder.finished.search.passages import Passage
from ladder.finished.search.terms import is_english, seems_english, words
from ladder.finished.search.vectors import Vectors
from ladder.finished.search.word_ranking import BM25, Overlap, Scores

Mode = Literal["keyword", "bm25", "vector", "hybrid"]
RELATED = 0.25  # Below this similarity, a passage that shares no term is not a match.
CLOSE = 0.45  # A similarity, or a share of the query's terms. Set on the tuning half of XQuAD.
CROWD = 100  # Among so many passages, one is on a query's subject by chance.


@dataclass(frozen=True)
class Hit:
    passage: Passage
    score: float


def _ignore(*_: object) -> None:
    return None


class Index:
    """Each ranker is built when it is first needed."""

    def __init__(
        self,
        passages: Sequence[Passage],
        embedder: str = DEFAULT_EMBEDDER,
        notice: Callable[[str], None] = _ignore,
        progress: Callable[[str, int, int], None] = _ignore,
        cache: Cache | None = None,
    ) -> None:
        self.passages = passages
        self.texts = [passage.whole for passage in passages]
        self.english = in_english(passages)
        self.embedder, self.notice, self.progress = embedder, notice, progress
        self.cache = cache or Cache(None, notice)

    @classmethod
    def of_folder(
        cls,
        folder: Path,
        embedder: str = DEFAULT_EMBEDDER,
        notice: Callable[[str], None] = _ignore,
        progress: Callable[[str, int, int], None] = _ignore,
        include_ignored: bool = False,
    ) -> "Index":
        cache, documents = Cache.of_folder(folder, notice), Folder(folder, include_ignored)
        documents.refresh(cache, notice, progress)
        return cls(documents.passages, embedder, notice, progress, cache)

    @cached_property
    def overlap(self) -> Overlap:
        return Overlap(self.texts, self.cache)

    @cached_property
    def bm25(self) -> BM25:
        return BM25(self.texts, self.english, self.cache)

    @cached_property
    def vectors(self) -> Vectors | None:
        try:
            return Vectors(self.texts, self.embedder, self.cache, self.progress)
        except NoEmbedder as missing:
            self.notice(f"{missing} Using BM25 alone.")
            return None

    def search(self, query: str, mode: Mode = "hybrid", top: int = 3) -> list[Hit]:
        """The best matches first. A passage that does not match at all is never returned."""
        return self.best(self.scores(query, mode), top) if self.passages and words(query) else []

    def scores(self, query: str, mode: Mode) -> Scores:
        """Above zero for a match, and zero for the rest."""
        if mode == "keyword":
            return self.overlap.scores(query)
        if mode == "bm25" or (mode == "hybrid" and not self.understands(query)) or not self.vectors:
            return self.bm25.scores(query)
        meaning = self.vectors.scores(query)
        if mode == "vector":
            return np.where(meaning >= RELATED, meaning, np.float32(0))
        return fuse(self.bm25.scores(query), meaning)

    def is_far(self, query: str, mode: Mode) -> bool:
        """Whether the best of a crowd is close to the query neither in meaning nor in words."""
        by_meaning = mode in ("hybrid", "vector") and self.understands(query)
        if len(self.passages) < CROWD or not (by_meaning and self.vectors):
            return False
        best = int(self.scores(query, mode).argmax())
        return bool(max(self.vectors.scores(query)[best], self.bm25.coverage(query, best)) < CLOSE)

    def understands(self, query: str) -> bool:
        """On other languages the English default model adds only noise, so hybrid leaves it out."""
        english = self.english and all(word[0] < "\u0250" for word in words(query))
        return english or self.embedder != DEFAULT_EMBEDDER

    def best(self, scores: Scores, top: int) -> list[Hit]:
        matches = np.flatnonzero(scores > 0)
        if len(matches) > top:
            matches = matches[scores[matches] >= np.partition(scores[matches], -top)[-top]]
        order = matches[np.argsort(-scores[matches], kind="stable")][:top]
        return [Hit(self.passages[n], round(float(scores[n]), 4)) for n in order]


def in_english(passages: Sequence[Passage]) -> bool:
    """Judged by running text if there is any: rows, code and slides have few common words."""
    prose = [p.text for p in passages if p.kind == "text" and not p.slide and len(p.text) > 60]
    if sum(map(len, prose)) > 200:
        return is_english(prose)
    return seems_english([passage.text for passage in passages])


def fuse(lexical: Scores, meaning: Scores) -> Scores:
    """The two scales differ, so each is measured in its own standard deviations, then added."""
    total = sum((scores - scores.min()) / (scores.std() or 1) for scores in (lexical, meaning))
    return np.where((lexical > 0) | (meaning >= RELATED), total + 1e-3, 0).astype(np.float32)
