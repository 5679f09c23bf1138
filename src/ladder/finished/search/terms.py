"""Turn text in any language into the terms that BM25 counts."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from ladder.helpers import retelling, word_stems

COMMON = word_stems.COMMON
ONLY_ENGLISH = COMMON - {"a", "an", "as", "at", "be", "do", "in", "on", "was", "will", "to", "has"}
_FOREIGN = """der die das und ist nicht ein eine le la les est et une des el los las es una que il
di che het een van niet och"""
FOREIGN = frozenset(_FOREIGN.split())  # Common in other languages, and written with no accent.

HAN = (
    "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\uac00-\ud7af\U00020000-\U0002ffff"  # And kana, hangul.
)
THAI = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # And Lao, Burmese, Khmer.
INDIC = retelling.INDIC
WORD = re.compile(f"[{HAN}]+|[{THAI}]+|(?:[^\\W_{HAN}{THAI}]|[{INDIC}])+")
ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670\u0640\u00ad\u200b-\u200d]")
SAME_LETTER = str.maketrans("ıىة", "iيه")


def words(text: str) -> list[str]:
    """Without case, accents or punctuation. A run of a script with no spaces is one word."""
    if text.isascii():
        return re.findall("[a-z0-9]+", text.lower())
    plain = ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return WORD.findall(unicodedata.normalize("NFC", plain).translate(SAME_LETTER))


def is_english(texts: Sequence[str]) -> bool:
    text = " ".join(texts[:: max(len(texts) // 200, 1)])
    sample = words(text)
    english = sum(word in ONLY_ENGLISH for word in sample)
    if len(sample) >= 40:
        return english > 0.07 * len(sample)
    return seems_english(texts)


def seems_english(texts: Sequence[str]) -> bool:
    """For a few words, or for tables and code, where no share of common words can be expected."""
    text = " ".join(texts[:: max(len(texts) // 200, 1)])
    written = re.findall(r"\w+", unicodedata.normalize("NFC", text).lower())
    english = sum(word in ONLY_ENGLISH for word in written) + len(written) // 50
    foreign = max(sum(word in FOREIGN for word in written) - 1, 0)  # One may be a van, or a name.
    return english >= foreign + sum(not word.isascii() for word in written)


def terms(text: str, english: bool = True) -> list[str]:
    labels = re.findall(r"(?<=\w )A\b", text)  # The A of "supplier A" is no article.
    return [term for word in words(text) for term in terms_of(word, english)] + labels


@lru_cache(maxsize=200_000)
def terms_of(word: str, english: bool) -> tuple[str, ...]:
    """English has a stemmer. Elsewhere, overlapping pieces of a word match its other forms."""
    if re.match(f"[{HAN}]", word):
        return (*word, *_pieces(word, 2))
    if re.match(f"[{THAI}]", word):
        return _pieces(word, 3) or (word,)
    if any(map(str.isdigit, word)):
        return (word,)
    if english and word.isascii():
        return () if word in COMMON else (word_stems.stem(word),)
    return (f"={word}", *_pieces(f"<{word}>", 3 if "\u0590" <= word[0] <= "\u06ff" else 4))


def _pieces(word: str, size: int) -> tuple[str, ...]:
    return tuple(word[start : start + size] for start in range(len(word) - size + 1))
