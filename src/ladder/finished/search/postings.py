"""Which passages hold each term, and how often.

Passages are counted in batches, and each batch is cached as soon as it is done. So a change costs
only the batches that it touches, and an interrupted count goes on where it stopped.
"""

import zlib
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ladder.finished.search.cache import Cache, digest

Numbers = NDArray[np.int32]
Splitter = Callable[[str], Iterable[str]]  # From a text to its terms.
BATCH = 200_000  # Characters in a batch, roughly.


class Postings:
    def __init__(self, texts: Sequence[str], split: Splitter, kind: str, cache: Cache) -> None:
        """`kind` names the way of splitting, in the cache."""
        spans = {span: digest(*texts[span.start : span.stop]) for span in _spans(texts)}
        kept = cache.load(kind)
        cache.update(kind, {}, gone=kept.keys() - spans.values())
        self.batches: list[Batch] = []
        for span, key in spans.items():
            if key not in kept:
                kept[key] = _count(texts[span.start : span.stop], split)
                cache.update(kind, {key: kept[key]})
            self.batches.append(Batch(kept[key], span))

    def lengths(self) -> NDArray[np.float64]:
        """The number of terms in each passage."""
        each = (np.bincount(b.passages, b.counts, len(b.span)) for b in self.batches)
        return np.concatenate([np.zeros(0), *each])

    def find(self, term: str) -> tuple[Numbers, Numbers]:
        """The passages that hold it, by number, and how often each does."""
        passages, counts = [np.zeros(0, np.int32)], [np.zeros(0, np.int32)]
        for batch in self.batches:
            if rows := batch.rows_of(term):
                passages.append(batch.passages[rows] + batch.span.start)
                counts.append(batch.counts[rows])
        return np.concatenate(passages), np.concatenate(counts)


class Batch:
    """Stored as its sorted terms, a zero byte, where each term's rows start, and two columns."""

    def __init__(self, data: bytes, span: range) -> None:
        self.span = span
        terms, _, rest = data.partition(b"\0")
        self.terms = terms.decode().split()
        numbers = np.frombuffer(rest, np.int32)
        self.starts = numbers[: len(self.terms) + 1]
        self.passages, self.counts = np.split(numbers[len(self.starts) :], 2)

    def rows_of(self, term: str) -> slice | None:
        at = bisect_left(self.terms, term)
        if at < len(self.terms) and self.terms[at] == term:
            return slice(self.starts[at], self.starts[at + 1])
        return None


def _count(texts: Sequence[str], split: Splitter) -> bytes:
    holding: dict[str, dict[int, int]] = {}
    for passage, text in enumerate(texts):
        for term, count in Counter(split(text)).items():
            holding.setdefault(term, {})[passage] = count
    terms = sorted(holding)
    starts = np.cumsum([0, *(len(holding[term]) for term in terms)]).tolist()
    passages = [passage for term in terms for passage in holding[term]]
    counts = [count for term in terms for count in holding[term].values()]
    numbers = np.array(starts + passages + counts, np.int32)
    return " ".join(terms).encode() + b"\0" + numbers.tobytes()


def _spans(texts: Sequence[str]) -> Iterator[range]:
    """A text's checksum decides whether a batch ends with it. Were every batch of one length, a
    passage added at the front would shift them all."""
    start = size = 0
    for stop, text in enumerate(texts, start=1):
        size += len(text)
        chosen = zlib.crc32(text.encode(errors="surrogatepass")) % BATCH < len(text)
        if (chosen and size > BATCH // 10) or size > 5 * BATCH or stop == len(texts):
            yield range(start, stop)
            start, size = stop, 0
