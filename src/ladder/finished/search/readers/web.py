"""HTML, through Python's own parser, which counts lines and takes unclosed tags in its stride."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html.parser import HTMLParser

from ladder.finished.search.readers.blocks import Block, Heading, Place, Row, Table, Text, one_line
from ladder.text import decode

UNSEEN = {"script", "style", "template", "noscript", "svg"}
VALUE_UNSEEN = {"hidden", "password", "checkbox", "radio"}  # Types of <input>.
LEVELS = {"title": 0, "h1": 1, "h2": 2, "h3": 3, "h4": 4, "h5": 5, "h6": 6}
_BREAKS = """address article aside blockquote body caption dd details div dl dt fieldset figcaption
figure footer form header hr li main nav ol p pre section summary table td th tr ul"""
BREAKS = {*_BREAKS.split(), *LEVELS}
DECLARES_ENCODING = re.compile(rb"(?i)<meta[^>]*charset|<\?xml[^>]*encoding")


def read(data: bytes, suffix: str) -> Iterator[Block]:
    page = Page()
    page.feed(decode(data, bool(DECLARES_ENCODING.search(data, 0, 4096))))
    page.close()
    return iter(page.blocks)


@dataclass
class Cell:
    names: bool  # It is a <th>.
    columns: int
    rows: int
    blocks: list[Block] = field(default_factory=list)


class Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.blocks: list[Block] = []
        self.tables: list[list[list[Cell]]] = []  # The open ones, each a list of rows.
        self.targets = [self.blocks]  # Where text goes: the page, then each open table's cell.
        self.words: list[str] = []
        self.first = self.last = 0  # The lines that the words are on.
        self.inside = self.unseen = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if self.unseen or tag in UNSEEN:
            self.unseen = self.unseen or tag
        elif tag in ("br", "option", "button"):
            self.words.append("\n")
        elif tag == "input" and (given := dict(attrs)).get("value"):
            if (given.get("type") or "").lower() not in VALUE_UNSEEN:
                self.handle_data(f" {given['value']} ")
        elif tag in BREAKS:
            self.end_text()
            self.inside = "li" if (self.inside, tag) == ("li", "p") else tag
            self.shape_table(tag, dict(attrs))

    def handle_endtag(self, tag: str) -> None:
        if self.unseen:
            self.unseen = "" if tag == self.unseen else self.unseen
        elif tag in BREAKS:
            self.end_text()
            self.inside = ""
            if tag == "table" and self.tables:
                self.end_table()

    def handle_data(self, data: str) -> None:
        if self.unseen:
            return
        self.words.append(data if self.inside == "pre" else data.replace("\n", " "))
        if data.strip():
            line = self.getpos()[0]
            self.first = self.first or line + data.count("\n", 0, len(data) - len(data.lstrip()))
            self.last = line + data.rstrip().count("\n")

    def close(self) -> None:
        super().close()
        self.end_text()
        while self.tables:
            self.end_table()

    def end_text(self) -> None:
        text, place = "".join(self.words), Place(self.first, self.last)
        if self.inside != "pre":
            text = "\n".join(filter(None, map(one_line, text.split("\n"))))
        if self.first and self.inside in LEVELS:
            self.targets[-1].append(Heading(text, LEVELS[self.inside], place))
        elif self.first:
            self.targets[-1].append(Text(text, place, in_list=self.inside in ("li", "dd")))
        self.words, self.first = [], 0

    def shape_table(self, tag: str, attributes: dict[str, str | None]) -> None:
        if tag == "table":
            self.tables.append([[]])
            self.targets.append(self.targets[-1])  # A caption comes before any cell.
        elif tag == "tr" and self.tables:
            self.tables[-1].append([])
        elif tag in ("td", "th") and self.tables:
            columns, rows = _span(attributes.get("colspan")), _span(attributes.get("rowspan"))
            cell = Cell(tag == "th", columns, rows)
            self.tables[-1][-1].append(cell)
            self.targets[-1] = cell.blocks

    def end_table(self) -> None:
        self.targets.pop()
        self.targets[-1] += _table([row for row in self.tables.pop() if row])


def _span(value: str | None) -> int:
    return int(value) if value and re.fullmatch("[1-9][0-9]{0,2}", value) else 1


def _table(grid: list[list[Cell]]) -> list[Block]:
    inner = [block for row in grid for cell in row if not cell.names for block in cell.blocks]
    if all(len(row) < 2 for row in grid) or not all(isinstance(block, Text) for block in inner):
        return [block for row in grid for cell in row for block in cell.blocks]  # Only a layout.
    rows = []
    spanning: dict[int, tuple[str, int]] = {}  # By column: a text, and the row where it ends.
    for number, row in enumerate(grid):
        texts = {column: text for column, (text, end) in spanning.items() if number < end}
        column, places = 0, []
        for cell in row:
            parts = [block for block in cell.blocks if isinstance(block, Heading | Text)]
            places += [part.place for part in parts]
            for _ in range(cell.columns):
                while column in texts:
                    column += 1
                texts[column] = " ".join(part[0] for part in parts)
                spanning[column] = texts[column], number + cell.rows
        if places:
            cells = [texts.get(column, "") for column in range(max(texts) + 1)]
            rows.append(Row(cells, Place(places[0].line, places[-1].last_line)))
    names = next([cell.names for cell in row] for row in grid if len(row) > 1)
    return [Table(rows, False if names == [True, False] else all(names[1:]) or None)]
