"""Find a table's column names, and write each row with them so that it can be understood alone."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise, zip_longest

from ladder.finished.search.cutting import LONGEST_PASSAGE, pieces
from ladder.finished.search.readers.blocks import Heading, Row, Table, Text, one_line

TITLE = 100  # The level of a title above a table: below that of any real heading.
LONGEST_NAME = 200  # Characters. A name is repeated in every row.
NUMBER = re.compile(r"(?!(19|20)\d\d$)[-+(]?[$€£¥]? ?\d[\d,.' ]*[%$€£)]?")  # Years name columns.
DATE = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}([ T][\d:]+)?")


def read_table(table: Table) -> Iterator[Heading | Text]:
    rows = [Row([one_line(cell) for cell in row.cells], row.place) for row in table.rows]
    if not (rows := [row for row in rows if any(row.cells)]):
        return
    start, end = _header(rows, table.has_header)
    titles = [row for row in rows[:start] if _is_title(row)][:2]
    for row in rows[:start]:
        yield from _written([], row)
    for level, row in enumerate(titles, start=TITLE):
        yield Heading(max(row.cells), level, row.place)
    columns = zip_longest(*(row.cells for row in rows[start:end]), fillvalue="")
    names = [" ".join(dict.fromkeys(filter(None, column))) for column in columns]
    used = {n for row in rows[end:] for n, cell in enumerate(row.cells) if cell}
    if any(name and (n not in used or name[LONGEST_NAME:]) for n, name in enumerate(names)):
        yield from _written([], Row(names, rows[start].place))  # No row would carry all of it.
    names = [name[:LONGEST_NAME].rstrip(": ") for name in names]
    for row in rows[end:]:
        yield from _written(names, row)
    yield Heading("", TITLE, rows[-1].place)


def tables_in_sheet(rows: Iterable[Row]) -> Iterator[Table]:
    """A sheet may hold several tables, with empty rows between them."""
    table: list[Row] = []
    for run in _runs(rows):
        wide = [row for row in run[:10] if not _is_title(row)]
        begins = len(wide) > 1 and _names_figures(wide[0], wide[1])
        if begins and table and not _is_preamble(table, wide[0]):
            yield Table(table)
            table = []
        table += run
    yield Table(table)


def _is_preamble(rows: list[Row], header: Row) -> bool:
    """A title and a few lines such as "Author, Ann", above a wider table."""
    narrow = all(len(set(row.cells) - {""}) <= 2 for row in rows[:6])
    return len(rows) < 6 and narrow and len(_filled(header)) > 2


def _runs(rows: Iterable[Row]) -> Iterator[list[Row]]:
    """Rows with no empty one between them. Titles stay with what follows."""
    run: list[Row] = []
    only_titles = True
    for row in rows:
        if not "".join(row.cells).strip():
            continue
        if not only_titles and row.place.line > run[-1].place.last_line + 1:
            yield run
            run, only_titles = [], True
        run.append(row)
        only_titles = only_titles and _is_title(row)
    yield run


def _header(rows: list[Row], stated: bool | None) -> tuple[int, int]:
    """The slice of the rows that names the columns. It is empty if none does."""
    wide = [n for n, row in enumerate(rows[:100]) if not _is_title(row)]
    if stated is False or not (wide or stated):
        return 0, 0
    if stated:
        start = wide[0] if wide and len(_filled(rows[0])) > 1 else 0  # Past a merged title.
    else:  # Past what is much narrower than the table: a title, a date, an author.
        usual = sorted((_filled(rows[n]) for n in wide), key=len)[len(wide) * 3 // 4]
        start = next(n for n in wide if _spans(_filled(rows[n]), usual))
        if start - 1 in wide and _names_figures(rows[start - 1], rows[start]):
            return start - 1, start  # It leaves the last columns unnamed.
        if start + 1 == len(rows) or _same_figures(rows[start], rows[start + 1]):
            return start, start
    end = start + 1
    while end < min(start + 3, len(rows) - 1) and _is_grouped(rows[end - 1], rows[end]):
        end += 1
    return start, end


def _filled(row: Row) -> list[int]:
    return [n for n, cell in enumerate(row.cells) if cell]


def _spans(filled: list[int], usual: list[int]) -> bool:
    return 2 * len(filled) > len(usual) and (len(filled) > 2 or filled[-1] >= usual[-1])


def _is_title(row: Row) -> bool:
    """It has one value, perhaps in a cell that is merged across several columns."""
    return len(set(row.cells) - {""}) == 1


def _figure(cell: str) -> str:
    return "date" if DATE.fullmatch(cell) else "number" if NUMBER.fullmatch(cell) else ""


def _same_figures(row: Row, below: Row) -> bool:
    """A number above a number, or a date above a date, shows that both rows are data."""
    pairs = zip(map(_figure, row.cells), map(_figure, below.cells), strict=False)
    return any(upper and upper == lower for upper, lower in pairs)


def _names_figures(row: Row, below: Row) -> bool:
    """It has no figure, and has a name above each figure of the row below."""
    pairs = zip_longest(row.cells, below.cells, fillvalue="")
    above = [upper for upper, lower in pairs if _figure(lower)]
    return bool(above) and all(above) and not any(map(_figure, row.cells))


def _is_grouped(row: Row, below: Row) -> bool:
    """As with "Sales" merged above "North" and "South"."""
    pairs = zip(pairwise(row.cells), pairwise(below.cells), strict=False)
    spans = any(a and a == b and c != d for (a, b), (c, d) in pairs)
    return spans and not any(map(_figure, below.cells))


def _written(names: list[str], row: Row) -> Iterator[Text]:
    """`Column: value; Column: value`. Each piece of a long row begins with the row's first cell."""
    cells = [(names[n] if n < len(names) else "", row.cells[n]) for n in _filled(row)]
    if _is_title(row) and (not names or (len(cells) > 2 and not _figure(cells[0][1]))):
        yield Text(cells[0][1], row.place)
        return
    label = cells[0][1]
    if not names and len(cells) == 2 and not _figure(label) and len(label) <= LONGEST_NAME:
        cells = [(label.rstrip(": "), cells[1][1])]
    first, *rest = (
        f"{name}: {piece}" if name else piece
        for name, cell in cells
        for _, piece in pieces(cell, LONGEST_PASSAGE - 2 * LONGEST_NAME - 4)
    )
    line = first
    for field in rest:
        if len(line) + len(field) + 2 > LONGEST_PASSAGE:
            yield Text(line, row.place, "row")
            line = first[:LONGEST_NAME]
        line += f"; {field}"
    yield Text(line, row.place, "row")
