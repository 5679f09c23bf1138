"""Each request of a conversation repeats the last, so a long one is stored as an edit of it.

An edit is `{"base": KEY, "pieces": [...]}`. Joined, the pieces are the request's JSON: a string
stands for itself, and `[start, end]` for that slice of the JSON of the request with that key.
"""

import json
import re
from collections import defaultdict, deque
from itertools import accumulate
from typing import Any, NamedTuple

Edit = dict[str, Any]
LONG = 10_000  # Characters. A shorter request is stored as it is, and stays easy to read.
RECENT = 32  # So many conversations may be under way at once.
PIECE_ENDS = re.compile(r'(?=\{|"\}|\\n)')  # Around each object, and each line of a text.


class Base(NamedTuple):
    key: str
    text: str
    starts: dict[int, int]  # Where each piece first stands, by its hash.


def as_json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def applied(edit: Edit, base: str) -> str:
    return "".join(p if isinstance(p, str) else base[p[0] : p[1]] for p in edit["pieces"])


class Editor:
    """Is given each request in the order in which they are stored."""

    def __init__(self) -> None:
        self.recent: dict[bool, deque[Base]] = defaultdict(lambda: deque(maxlen=RECENT))

    def edit(self, key: str, text: str, is_inner: bool = False) -> Edit | None:
        """The request as an edit of the recent one that is most like it, if that is worth it."""
        if len(text) < LONG:
            return None
        pieces, recent = PIECE_ENDS.split(text), self.recent[is_inner]
        hashes = list(map(hash, pieces))

        def shared(base: Base) -> int:
            return sum(len(p) for p, h in zip(pieces, hashes, strict=True) if h in base.starts)

        base = max((old for old in recent if old.key != key), key=shared, default=None)
        starts = list(zip(hashes, accumulate(map(len, pieces), initial=0), strict=False))
        recent.appendleft(Base(key, text, dict(reversed(starts))))
        if base is None or shared(base) < len(text) / 4:
            return None
        return {"base": base.key, "pieces": _against(base, pieces)}


class Originals:
    """Undoes edits in any order. Here a key must always stand for the same text."""

    def __init__(self) -> None:
        self.stored: dict[str, str | Edit] = {}
        self.recent: deque[tuple[str, str]] = deque(maxlen=RECENT)

    def add(self, key: str, stored: str | Edit) -> None:
        if isinstance(stored, str) or stored["base"] in self.stored:  # Its line may be gone.
            self.stored.setdefault(key, stored)

    def text(self, key: str) -> str | None:
        known, edits = dict(self.recent.copy()), []
        found = known.get(key) or self.stored.get(key)
        while isinstance(found, dict):
            edits.append(found)
            found = known.get(found["base"]) or self.stored[found["base"]]
        if found:
            for edit in reversed(edits):
                found = applied(edit, found)
            self.recent.append((key, found))
        return found


def _against(base: Base, pieces: list[str]) -> list[Any]:
    made: list[Any] = [""]
    for piece in pieces:
        last, start = made[-1], base.starts.get(hash(piece), 0)
        if isinstance(last, list) and base.text.startswith(piece, last[1]):
            last[1] += len(piece)
        elif len(piece) > 20 and base.text.startswith(piece, start):
            made.append([start, start + len(piece)])
        elif isinstance(last, str):
            made[-1] += piece
        else:
            made.append(piece)
    return [piece for piece in made if piece]
