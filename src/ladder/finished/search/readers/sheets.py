"""Excel workbooks, through `openpyxl`, a row at a time. Rows count as lines."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, time
from pathlib import PurePosixPath
from typing import Any

from openpyxl import load_workbook
from openpyxl.packaging.relationship import get_dependents
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.xml.functions import fromstring

from ladder.finished.search.readers.blocks import Block, Heading, Place, Row, Text
from ladder.finished.search.readers.office import archive, drawn_text
from ladder.finished.search.readers.tables import tables_in_sheet

MERGED = re.compile(rb"<(?:\w+:)?mergeCell [^>]*?ref=.([A-Z]+\d+:[A-Z]+\d+)")
NEVER_CALCULATED = re.compile(rb"(?:</(?:\w+:)?f>|<f [^>]*/>)\s*(?!\s|<(?:\w+:)?v>[^<])")
LITERAL = re.compile(r'"[^"]*"|\\.|_.|\[[^\]]*\]')  # In a number format.


def read(data: bytes, suffix: str) -> Iterator[Block]:
    def sheets(values: bool) -> list[Any]:
        stream = archive(data, suffix)
        return load_workbook(stream, read_only=True, data_only=values, keep_links=False).worksheets

    with_formulas: list[Any] = []
    for number, sheet in enumerate(sheets(values=True)):
        merged, uncalculated = _survey(sheet)
        rows = _cells(sheet)
        if uncalculated:  # A program wrote the file, and stored no results. Show the formulas.
            with_formulas = with_formulas or sheets(values=False)
            rows = _cells(sheet, with_formulas[number])
        found = [Row(cells, Place(n, n, sheet=sheet.title)) for n, cells in _spread(rows, merged)]
        notes = list(_notes(sheet))
        if found or notes:
            yield Heading(sheet.title, 1, (found or notes)[0].place)
            yield from tables_in_sheet(found)
            yield from notes


def _notes(sheet: Any) -> Iterator[Text]:
    """Comments and text boxes. Row by row, `openpyxl` reads neither."""
    packed, path = sheet.parent._archive, PurePosixPath(sheet._worksheet_path)
    links = f"{path.parent}/_rels/{path.name}.rels"
    for link in get_dependents(packed, links) if links in packed.NameToInfo else []:
        if link.Type.endswith(("/comments", "/drawing")) and link.target in packed.NameToInfo:
            root: Any = fromstring(packed.read(link.target))
            for note in root.iter("{*}comment"):
                row = CellRange(note.get("ref")).min_row
                text = "".join(run.text or "" for run in note.iter("{*}t"))
                yield Text(text, Place(row, row, sheet=sheet.title, part="comments"))
            for box in root:
                if text := drawn_text(box):
                    row = int(box.findtext("{*}from/{*}row", "0")) + 1
                    yield Text(text, Place(row, row, sheet=sheet.title, part="text box"))


def _survey(sheet: Any) -> tuple[list[CellRange], bool]:
    """The merged ranges, and whether a formula lacks its result. Row by row, neither is told."""
    with sheet._get_source() as source:
        xml = source.read()
    merged = [CellRange(found.decode()) for found in MERGED.findall(xml)]
    return merged, bool(NEVER_CALCULATED.search(xml))


def _cells(sheet: Any, formulas: Any = None) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # The size that a sheet states may be far too large, or too small.
    if formulas is None:
        yield from ([_shown(cell) for cell in row] for row in sheet.rows)
        return
    formulas.reset_dimensions()
    for row, written in zip(sheet.rows, formulas.rows, strict=True):
        yield [
            _shown(source if cell.value is None and cell.data_type == "n" else cell)
            for cell, source in zip(row, written, strict=True)
        ]


def _spread(rows: Iterator[list[str]], merged: list[CellRange]) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold anything, by number. A merged cell's value fills its whole range."""
    beginning = defaultdict(list)
    for span in merged:
        beginning[span.min_row].append(span)
    current: list[tuple[CellRange, str]] = []
    for number, cells in enumerate(rows, start=1):
        for span in beginning.get(number, []):
            current.append((span, "".join(cells[span.min_col - 1 : span.min_col])))
        current = [(span, text) for span, text in current if text and number <= span.max_row]
        if not any(cells):
            continue
        for span, text in current:
            cells += [""] * (span.max_col - len(cells))
            cells[span.min_col - 1 : span.max_col] = [text] * span.size["columns"]
        while not cells[-1]:
            cells.pop()
        yield number, cells


def _shown(cell: Any) -> str:
    """A value as someone would search for it: 15% and 2025-03-01, not 0.15 and 45717."""
    match value := cell.value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case datetime():
            return str(value.date() if value.time() == time() else value.replace(microsecond=0))
        case int() | float():
            return _number(value, cell.number_format or "General")
    return str(getattr(value, "text", value)).replace("_x000D_", "").strip()


def _number(value: float, style: str) -> str:
    if style == "General":
        return f"{value:.15g}"
    pattern = LITERAL.sub("", style := style.partition(";")[0])
    decimals = len(found[1]) if (found := re.search(r"\.(0+)", pattern)) else 0
    if "%" in pattern:
        return f"{value * 100:.{decimals}f}%"
    if re.fullmatch(r"0+", pattern):  # Zeros lead a postcode or a part number.
        digits = f"{value:0{len(pattern)}.0f}"
    else:
        digits = f"{value:.{decimals}f}" if decimals and "E" not in pattern else f"{value:.15g}"
    currency = re.search(r"[€£¥₹]|(?<!\[)\$", style)
    return currency[0] + digits if currency else digits
