"""The words of a text that are worth matching, each cut to its stem: "flooded" becomes "flood"."""

import re
import unicodedata
from functools import lru_cache

# Not `snowballstemmer.stemmer`, which hands over to any PyStemmer that happens to be installed.
from snowballstemmer.english_stemmer import EnglishStemmer

_COMMON = """a an and are as at be been but by did do does for from had has have how if in into is
it its of on or that the their there these they this to was were what when where which who whom
whose why will with"""
COMMON = frozenset(_COMMON.split())  # These would match nearly every text.

NUMBER = r"(?:(?<!\w)-)?\d+(?:[.,]\d+)*"  # Whole, so that neither -18 nor 1.18 passes for 18.
UNSPACED = "\u3040-\u9fff"  # Chinese and Japanese have no spaces, so each character is a term.
TERM = re.compile(rf"{NUMBER}|[{UNSPACED}]|[^\W\d_{UNSPACED}]+")


def terms(text: str) -> list[str]:
    capital_a = re.findall(r"(?<=\w )A\b", text)  # The A of "supplier A" is no article.
    folded = re.sub(r"['’]s\b", "", unicodedata.normalize("NFKC", text).casefold())
    words = [re.sub(r",(?=\d{3})", "", word) for word in TERM.findall(folded)]
    return [stem(word) for word in words if word not in COMMON] + capital_a


def labels(text: str) -> set[str]:
    """The terms that tell like things apart: the 12 of truck 12, and the B of supplier B."""
    capitals = re.findall(r"(?<=\w )[A-HJ-Z]\b", text)
    return {term for term in terms(text) if term[-1].isdigit() or term.upper() in capitals}


def sentences(text: str, closest_to: list[str]) -> list[str]:
    """Its sentences, by how many terms they share with one text. Further texts break ties."""

    def shared(sentence: str) -> list[int]:
        return [len(set(terms(other)) & set(terms(sentence))) for other in closest_to]

    return sorted(re.split(r"(?<=[.!?]) (?=[A-Z])", text), key=shared, reverse=True)


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    return str(EnglishStemmer().stemWord(word))  # A new one each time: threads cannot share one.
