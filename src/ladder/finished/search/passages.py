"""Turn a document into passages that remember where they came from."""

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from ladder.finished.search.cutting import LONGEST_PASSAGE, pieces
from ladder.finished.search.readers.blocks import (
    LONGEST_HEADING,
    Block,
    Empty,
    Gap,
    Heading,
    Kind,
    Table,
    Text,
    Unreadable,
    one_line,
)
from ladder.finished.search.readers.kinds import READERS, read_blocks
from ladder.finished.search.readers.tables import read_table

MOST_TEXT = 100_000_000  # Characters from one file, with its headings and column names.


@dataclass(frozen=True)
class Passage:
    """Lines are counted within a PDF's page. In a sheet they are rows, and in Word paragraphs."""

    file: str
    text: str
    line: int = 1
    last_line: int = 1
    page: int | None = None
    heading: str = field(default="", compare=False)  # Those above it, or its slide's title.
    slide: int | None = None
    sheet: str | None = None
    part: str = ""  # Outside the main text: "notes", "footer" and so on.
    kind: Kind = "text"

    @property
    def place(self) -> str:
        if self.sheet is not None:
            where = f"sheet {self.sheet}, row {self.line}"
        elif self.page or self.slide:
            where = f"page {self.page}" if self.page else f"slide {self.slide}"
        elif READERS.get(suffix_of(self.file)) == "word":
            where = "" if self.part else f"paragraph {self.line}"
        else:
            return f"{self.file}:{self.line}"
        return ", ".join(filter(None, (self.file, where, self.part)))

    @property
    def whole(self) -> str:
        """The text, below those of its headings that are not already lines of it."""
        if not self.heading:
            return self.text
        lines = {one_line(line).strip("# ") for line in self.text.split("\n")}
        above = [title for title in self.heading.split(" > ") if title.strip("# ") not in lines]
        return f"{' > '.join(above)}\n{self.text}" if above else self.text

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"place": self.place}


@dataclass
class Document:
    passages: list[Passage] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)  # What could not be read of it.
    size: int = 0  # Characters of text and headings.


def suffix_of(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def read_document(name: str, data: bytes) -> Document:
    """Raises ValueError, with the reason, for a file that has no text to search."""
    if not data:
        raise Empty("it is empty")
    document = Document()
    for found in _passages(name, read_blocks(data, suffix_of(name))):
        if isinstance(found, Gap):
            document.gaps.append(found.what)
            continue
        document.passages.append(found)
        document.size += len(found.text) + len(found.heading)
        if document.size > MOST_TEXT:
            raise Unreadable(f"its text is over the limit of {MOST_TEXT:,} characters; split it")
    if document.passages:
        return document
    if document.gaps or READERS.get(suffix_of(name)) in ("word", "slides", "sheets", "web"):
        raise Unreadable("it has no text; if it holds scans, run OCR on them first")
    raise Empty("it is empty")


def _passages(name: str, blocks: Iterable[Block]) -> Iterator[Passage | Gap]:
    outline: list[Heading] = []  # The headings that stand over this point.
    path, waiting = "", False  # Their titles, and whether nothing has come below the last.
    for block in _join_lists(_flatten(blocks)):
        if isinstance(block, Gap):
            yield block
        elif isinstance(block, Text):
            yield from _cut(name, block, path)
            waiting = False
        else:
            if waiting and block.level <= outline[-1].level:  # Or it could never be found.
                yield from _cut(name, Text(outline[-1].title, outline[-1].place), path)
            waiting = waiting and block.level > outline[-1].level
            outline = [above for above in outline if above.level < block.level]
            if len(title := one_line(block.title)) > LONGEST_HEADING:  # Text in a heading's style.
                yield from _cut(name, Text(title, block.place), _path(outline))
            elif title:
                outline, waiting = [*outline, block._replace(title=title)], True
            path = _path(outline)
    if waiting:
        yield from _cut(name, Text(outline[-1].title, outline[-1].place), path)


def _path(outline: list[Heading]) -> str:
    titles = dict.fromkeys(heading.title for heading in outline[-6:])
    return unicodedata.normalize("NFC", " > ".join(titles))


def _flatten(blocks: Iterable[Block]) -> Iterator[Heading | Text | Gap]:
    for block in blocks:
        if isinstance(block, Table):
            yield from read_table(block)
        elif not isinstance(block, Text) or block.text.strip():
            yield block


def _join_lists(blocks: Iterable[Heading | Text | Gap]) -> Iterator[Heading | Text | Gap]:
    held = None
    for block in blocks:
        if (
            isinstance(block, Text)
            and block.in_list
            and isinstance(held, Text)
            and (held.kind, held.place.part) == ("text", block.place.part)
            and len(held.text) + len(block.text) < LONGEST_PASSAGE // 2
        ):
            place = held.place._replace(last_line=block.place.last_line)
            block = Text(f"{held.text}\n{block.text}", place)
        elif held is not None:
            yield held
        held = block
    if held is not None:
        yield held


def _cut(name: str, block: Text, heading: str) -> Iterator[Passage]:
    first, last, page, slide, sheet, part = block.place
    for breaks, text in pieces(unicodedata.normalize("NFC", block.text)):
        if block.verbatim:
            first = block.place.line + breaks
            last = first + text.count("\n")
        yield Passage(name, text, first, last, page, heading, slide, sheet, part, block.kind)
