"""Cut a document into passages that remember where they came from."""

import io
import logging
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import PurePosixPath
from typing import Any

from ladder.text import decode, well_formed

TEXT_SUFFIXES = ("", ".txt", ".text", ".md", ".markdown", ".rst")
LONGEST_PASSAGE = 1600  # Characters.
PARAGRAPH = re.compile(r"\S(?:[^\n]|\n(?![^\S\n]*+\n))*+")
SENTENCE_END = re.compile(r"(?<=[^\W_]{2}[.!?])\s+|(?<=[)\"”][.!?])\s+|(?<=[。！？।؟])\s*")


@dataclass(frozen=True)
class Passage:
    file: str
    text: str
    line: int = 1
    last_line: int = 1
    page: int | None = None  # In a PDF, where lines are counted within the page.
    heading: str = ""  # The headings above it, outermost first, or its slide's title.

    @property
    def place(self) -> str:
        return f"{self.file}, page {self.page}" if self.page else f"{self.file}:{self.line}"

    @property
    def whole(self) -> str:
        """The text, below those of its headings that it does not begin with."""
        above = [part for part in self.heading.split(" > ") if part not in self.text]
        return f"{' > '.join(above)}\n{self.text}" if above else self.text

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"place": self.place}


def read_passages(name: str, data: bytes) -> list[Passage]:
    """Raises ValueError, with the reason, for a file that has no text to search."""
    suffix = PurePosixPath(name).suffix.lower()
    if not data:
        raise ValueError("it is empty")
    if suffix == ".pdf":
        pages = enumerate(_pdf_pages(data), start=1)
        if found := [part for page, text in pages for part in split(name, text, page)]:
            return found
        raise ValueError("it has no text layer; if it is a scan, run OCR on it first")
    if found := list(split(name, decode(data))):
        return found
    raise ValueError("it is empty")


def _pdf_pages(data: bytes) -> list[str]:
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    try:
        texts = [page.extract_text() for page in PdfReader(io.BytesIO(data)).pages]
    except Exception as error:  # A damaged PDF can make pypdf raise nearly anything.
        raise ValueError(f"it is a damaged or locked PDF ({error})") from error
    return [decode(re.sub(r"[\x00-\x08\x0e-\x1f]", " ", well_formed(t)).encode()) for t in texts]


def split(name: str, text: str, page: int | None = None) -> Iterator[Passage]:
    line, counted = 1, 0
    for start, end in _spans(text):
        line, counted = line + text.count("\n", counted, start), start
        words = text[start:end].rstrip()
        yield Passage(name, words, line, line + words.count("\n"), page)


def _spans(text: str) -> Iterator[tuple[int, int]]:
    """Paragraphs. A heading joins what follows it. A long one is cut between sentences."""
    paragraphs = list(PARAGRAPH.finditer(text))
    heading = None
    for paragraph in paragraphs:
        start, end = paragraph.start() if heading is None else heading, paragraph.end()
        is_heading = re.fullmatch(r"#{1,6} .*", paragraph[0]) and paragraph is not paragraphs[-1]
        heading = start if is_heading else None
        while not is_heading and start < end:
            stop = _cut(text, start, end)
            yield start, stop
            start = stop
            while start < end and text[start].isspace():
                start += 1


def _cut(text: str, start: int, end: int) -> int:
    pieces = -(-(end - start) // LONGEST_PASSAGE)
    if pieces == 1:
        return end
    size = (end - start) // pieces
    window = start + size // 2, start + min(size + 200, LONGEST_PASSAGE)
    for boundary in (SENTENCE_END, re.compile(r"\n"), re.compile(r"\s")):
        if found := list(boundary.finditer(text, *window)):
            return found[-1].start()
    return start + size


def sentences(text: str) -> list[str]:
    return [part for part in SENTENCE_END.split(" ".join(text.split())) if part]
