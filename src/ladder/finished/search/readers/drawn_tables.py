"""Tables drawn with characters in a text file: with pipes, as a grid, or in ruled columns."""

import re
from bisect import bisect_left
from itertools import pairwise, zip_longest

from ladder.finished.search.readers.blocks import Place, Row, Table

PIPE = re.compile(r"(?<!\\)\|")
PIPE_RULE = re.compile(r"(?=.*[|+])\s*+\|?+\s*+:?-++:?\s*+(?>([|+]\s*+:?-++:?\s*+)*)\|?\s*")
GRID_RULE = re.compile(r"\s*+(?>(\+[-=:]++)+)\+\s*")
COLUMN_RULE = re.compile(r"\s*+[=-]{2,}+(?>( ++[=-]{2,}+)+)\s*")


def table_at(lines: list[str], at: int) -> tuple[Table, int] | None:
    """The table that begins at this line, if one does, and the line that follows it."""
    line, below = lines[at], lines[at + 1] if at + 1 < len(lines) else ""
    if "|" in below and GRID_RULE.fullmatch(line):
        return _grid(lines, at)
    if "|" in line and PIPE_RULE.fullmatch(below):
        end = _first_without("|", lines, at + 2)
        rows = [Row(_cells(lines[n]), Place(n + 1, n + 1)) for n in [at, *range(at + 2, end)]]
        return Table(rows, has_header=any(rows[0].cells)), end
    if COLUMN_RULE.fullmatch(line) and lines[at + 2 : at + 3] == [line]:
        return _columns(lines, at + 1)
    if COLUMN_RULE.fullmatch(below):
        return _columns(lines, at)
    return None


def _first_without(marks: str, lines: list[str], start: int) -> int:
    rest = range(start, len(lines))
    return next((n for n in rest if not any(mark in lines[n] for mark in marks)), len(lines))


def _cells(line: str) -> list[str]:
    inner = line.strip().removeprefix("|").removesuffix("|")
    return [cell.replace("\\|", "|").strip() for cell in PIPE.split(inner)]


def _grid(lines: list[str], at: int) -> tuple[Table, int]:
    """With a rule below every row, a row may take several lines. Otherwise each line is one."""
    end = _first_without("|+", lines, at)
    rules = [n for n in range(at, end) if GRID_RULE.fullmatch(lines[n])]
    if len(rules) > 3:
        spans = [(above + 1, below) for above, below in pairwise([*rules, end])]
    else:
        spans = [(n, n + 1) for n in range(at, end) if n not in rules]
    rows = []
    for first, last in spans:
        columns = zip_longest(*map(_cells, lines[first:last]), fillvalue="")
        rows.append(Row([" ".join(column) for column in columns], Place(first + 1, last)))
    return Table(rows), end


def _columns(lines: list[str], at: int) -> tuple[Table, int]:
    """Each run of `=` or `-` below the names marks where a column begins."""
    starts = [0, *(run.end() for run in re.finditer(r"(?<=\S) +(?=\S)", lines[at + 1]))]
    end = next((n for n in range(at, len(lines)) if not lines[n].strip()), len(lines))
    rows = []
    for n in range(at, end):
        if not COLUMN_RULE.fullmatch(line := lines[n]):
            reached = starts[: bisect_left(starts, len(line))]
            cuts = [line.rfind(" ", 0, start) + 1 for start in reached]  # Never inside a word.
            cells = [line[left:right] for left, right in pairwise([*cuts, None])]
            rows.append(Row(cells, Place(n + 1, n + 1)))
    return Table(rows, has_header=True), end
