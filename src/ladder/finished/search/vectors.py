"""Rank passages by meaning, with a small embedding model."""

from collections.abc import Callable, Sequence

import numpy as np

from ladder.finished.search.cache import Cache, digest
from ladder.finished.search.cutting import sentences
from ladder.finished.search.embedder import load_embedder
from ladder.finished.search.spelling import plain
from ladder.finished.search.word_ranking import Scores

BATCH = 200


class Vectors:
    """A passage scores by its whole text and by its best sentence: one vector blurs a long one."""

    def __init__(
        self,
        texts: Sequence[str],
        name: str,
        cache: Cache,
        progress: Callable[[str, int, int], None],
    ) -> None:
        self.embedder = load_embedder(name)
        kind = (
            f"vectors {name} {self._embed(['probe']).round(2).sum():.2f}"  # Sees swapped weights.
        )
        keys = {digest(text): text for text in texts}
        kept = cache.load(kind)
        cache.update(kind, {}, gone=kept.keys() - keys.keys())
        missing = [key for key in keys if key not in kept]
        for done in range(0, len(missing), BATCH):
            if len(missing) > BATCH:
                progress("Embedding passages", done, len(missing))
            batch = missing[done : done + BATCH]
            new = {key: self._embed(_parts(keys[key])).tobytes() for key in batch}
            cache.update(kind, new)
            kept |= new
        width = self._embed(["probe"]).shape[1]
        blocks = [np.frombuffer(kept[digest(t)], np.float32).reshape(-1, width) for t in texts]
        self.rows = np.concatenate(blocks)
        self.starts = np.cumsum([0, *map(len, blocks[:-1])])

    def scores(self, query: str) -> Scores:
        """Cosine similarities, from -1 to 1."""
        similar = self.rows @ self._embed([query])[0]
        both: Scores = (similar[self.starts] + np.maximum.reduceat(similar, self.starts)) / 2
        return both

    def _embed(self, texts: list[str]) -> Scores:
        # One at a time: padding a batch to its longest text costs more than batching saves.
        return np.array(
            list(self.embedder.embed(map(plain, texts), batch_size=1)), dtype=np.float32
        )


def _parts(text: str) -> list[str]:
    found = sentences(text)
    return [text, *found] if len(found) > 1 else [text]
