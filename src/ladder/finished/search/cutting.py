"""Cut text into paragraphs, into pieces that fit a passage, and into sentences."""

import re
from collections.abc import Iterator

LONGEST_PASSAGE = 1600  # Characters.
PARAGRAPH = re.compile(r"\S(?:[^\n]++|\n(?![^\S\n]*+\n))*")
SENTENCE_END = re.compile(r"(?<=[^\W_]{2}[.!?])\s+|(?<=[)\"”][.!?])\s+|(?<=[。！？।؟])\s*")
LINE_END = re.compile(r"(?<!-)\n")  # After a hyphen, the word may go on.
SPACE = re.compile(r"(?<!-)\s")


def paragraphs(text: str) -> Iterator[tuple[int, str]]:
    """Each paragraph, after the number of its first line."""
    line, counted = 1, 0
    for found in PARAGRAPH.finditer(text):
        line, counted = line + text.count("\n", counted, found.start()), found.start()
        yield line, found[0].rstrip()


def pieces(text: str, longest: int = LONGEST_PASSAGE) -> Iterator[tuple[int, str]]:
    """Pieces of about equal length, each after the number of line breaks that come before it."""
    start = breaks = counted = 0
    while start < len(text):
        if text[start].isspace():
            start += 1
            continue
        stop = _cut(text, start, longest)
        breaks, counted = breaks + text.count("\n", counted, start), start
        yield breaks, text[start:stop].rstrip()
        start = stop


def _cut(text: str, start: int, longest: int) -> int:
    """Between sentences if possible, or else between lines, or else between words."""
    left = len(text) - start
    if left <= longest:
        return len(text)
    size = left // -(-left // longest)
    window = start + size // 2, start + min(size + 200, longest)
    for boundary in (SENTENCE_END, LINE_END, SPACE):
        if found := list(boundary.finditer(text, *window)):
            return found[-1].start()
    return start + size


def sentences(text: str) -> list[str]:
    return [part for part in SENTENCE_END.split(" ".join(text.split())) if part]
