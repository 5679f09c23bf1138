"""Compare texts by their characters, so that no language is assumed: for 09b and the service."""

import re
import unicodedata
from collections.abc import Sequence

ACCENTS = re.compile("[\u0300-\u036f]")


def plain(text: str) -> str:
    """Its words, without case, accents or punctuation."""
    folded = ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    # Letters, their marks and numbers. `\w` would cut a Hindi word at each vowel sign.
    kept = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in folded)
    return " ".join(kept.split())


def is_quote(words: str, text: str) -> bool:
    return bool(plain(words)) and plain(words) in plain(text)


def shared(one: str, other: str) -> int:
    """How many runs of three letters are in both."""
    return len(_runs(one) & _runs(other))


def share_in(words: str, text: str) -> float:
    """How much of the words is in the text, from 0 to 1. An ending or an order may differ."""
    own = _runs(words)
    return len(own & _runs(text)) / len(own) if own else 1


def closest(text: str, lines: Sequence[str], most: int) -> list[int]:
    """The positions, in order, of the lines that share most with a text, and then of the last."""
    wanted = _runs(text)
    ranked = sorted(range(len(lines)), key=lambda at: (len(wanted & _runs(lines[at])), at))
    return sorted(ranked[-most:])


def _runs(text: str) -> set[bytes]:
    """Each three bytes within a word: three Latin letters, or one Chinese sign."""
    words = plain(text).encode().split()
    return {word[at : at + 3] for word in words for at in range(max(len(word) - 2, 1))}
