"""CSV, whichever character separates its fields."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from ladder.finished.search.readers.blocks import Block, Gap, Place, Row
from ladder.finished.search.readers.tables import tables_in_sheet
from ladder.finished.search.readers.terminal import shown_text

DELIMITERS = "\t;,|"  # On a tie the first wins: commas also stand in numbers and in prose.


def read(data: bytes, suffix: str) -> Iterator[Block]:
    text = shown_text(data)
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    if stated := re.match(r'(?i)"?sep=(.)"?\1*(?=\n)', text):  # Excel's hint.
        text, delimiter = text[stated.end() :], stated[1]
    else:
        delimiter = max(DELIMITERS, key=lambda candidate: _fit(text[:200_000], candidate))
    try:
        rows = list(_rows(text, delimiter, strict=True))
    except csv.Error:
        rows = list(_rows(text, delimiter))
        if runaway := next((r.place for r in rows if r.place.last_line > r.place.line), None):
            yield Gap(f"a quote is out of place, so rows from line {runaway.line} may run together")
    yield from tables_in_sheet(rows)


def _rows(text: str, delimiter: str, strict: bool = False) -> Iterator[Row]:
    records = csv.reader(
        io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict
    )
    line = 1
    for cells in records:
        yield Row([cell.strip() for cell in cells], Place(line, records.line_num))
        line = records.line_num + 1


def _fit(text: str, delimiter: str) -> int:
    """How many rows it cuts into the same number of fields. Title rows mislead `csv.Sniffer`."""
    widths = Counter(len(row.cells) for row in islice(_rows(text, delimiter), 200))
    return max((rows for width, rows in widths.items() if width > 1), default=0)
