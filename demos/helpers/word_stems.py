"""The words of a text that are worth matching, each cut to its stem: "flooded" becomes "flood"."""

import re
import unicodedata

from snowballstemmer.english_stemmer import EnglishStemmer

COMMON = """a about an and approximately are as at be because been but by did do does due for from
had has have how if in into is it its of on or s that the their there these they this to was were
what when where which who whom whose why will with"""
IGNORED = set(COMMON.split())

NUMBER = r"(?:(?<!\w)-)?\d+(?:[.,]\d+)*"  # Whole, so that neither -18 nor 1.18 passes for 18.
UNSPACED = "\u3040-\u9fff"  # Chinese and Japanese have no spaces, so each character is a term.
TERM = re.compile(rf"{NUMBER}|[{UNSPACED}]|[^\W\d_{UNSPACED}]+")


def terms(text: str) -> list[str]:
    labels = re.findall(r"(?<=\w )A\b", text)  # The A of "supplier A" is no article.
    words = TERM.findall(unicodedata.normalize("NFKC", text).casefold())
    kept = [re.sub(r",(?=\d{3})", "", word) for word in words if word not in IGNORED]
    return [*EnglishStemmer().stemWords(kept), *labels]
