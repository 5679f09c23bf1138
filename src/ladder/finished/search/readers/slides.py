"""PowerPoint decks, through `python-pptx`. A slide's text is one passage, below its title."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.oxml import parse_xml
from pptx.package import Package
from pptx.shapes.group import GroupShape

from ladder.finished.search.readers.blocks import Block, Gap, Heading, Place, Row, Table, Text, some
from ladder.finished.search.readers.office import archive, drawn_text, related

TITLES = (PP_PLACEHOLDER.TITLE, PP_PLACEHOLDER.CENTER_TITLE, PP_PLACEHOLDER.VERTICAL_TITLE)
FURNITURE = (PP_PLACEHOLDER.SLIDE_NUMBER, PP_PLACEHOLDER.DATE)


def read(data: bytes, suffix: str) -> Iterator[Block]:
    package: Any = Package.open(archive(data, suffix))  # `Presentation` would refuse a .ppsx.
    pictures = []
    for number, slide in enumerate(package.main_document_part.presentation.slides, start=1):
        blocks = list(_slide(slide, Place(slide=number)))
        yield from blocks
        if not any(block[0] for block in blocks) and related(slide.part, "image"):
            pictures.append(str(number))
    if pictures:
        slides = (
            f"slide {pictures[0]} has" if len(pictures) == 1 else f"slides {some(pictures)} have"
        )
        yield Gap(f"{slides} only pictures; to search their text, run OCR on them first")


def _slide(slide: Any, place: Place) -> Iterator[Block]:
    shapes = list(_ungrouped(slide.shapes))
    titles = [shape for shape in shapes if _role(shape) in TITLES]
    yield Heading(" ".join(map(_text, titles)), 1, place)
    texts = [_text(shape) for shape in shapes if _role(shape) not in (*TITLES, *FURNITURE)]
    texts += [drawn_text(parse_xml(part.blob)) for part in related(slide.part, "diagramData")]
    yield Text("\n".join(filter(None, texts)), place)
    for shape in shapes:
        if getattr(shape, "has_table", False):
            yield _table(shape.table, place)
        elif getattr(shape, "has_chart", False):
            yield from _chart(shape.chart, place._replace(part="chart"))
    if slide.has_notes_slide:
        notes = [shape for shape in slide.notes_slide.shapes if _role(shape) not in FURNITURE]
        yield Text("\n".join(map(_text, notes)).strip(), place._replace(part="notes"))
    for part in related(slide.part, "comments"):
        for comment in parse_xml(part.blob):  # Older versions of PowerPoint write a plain <text>.
            text = comment.findtext("{*}text") or drawn_text(comment)
            yield Text(text, place._replace(part="comments"))


def _ungrouped(shapes: Any) -> Iterator[Any]:
    for shape in shapes:
        yield from _ungrouped(shape.shapes) if isinstance(shape, GroupShape) else [shape]


def _role(shape: Any) -> PP_PLACEHOLDER | None:
    return shape.placeholder_format.type if shape.is_placeholder else None


def _text(shape: Any) -> str:
    return shape.text_frame.text.replace("\v", "\n").strip() if shape.has_text_frame else ""


def _table(table: Any, place: Place) -> Table:
    grid = [list(row.cells) for row in table.rows]
    texts = [[cell.text for cell in cells] for cells in grid]
    for top, cells in enumerate(grid):
        for left, cell in enumerate(cells):
            if cell.is_merge_origin:
                for row in texts[top : top + cell.span_height]:
                    row[left : left + cell.span_width] = [cell.text] * cell.span_width
    return Table([Row(row, place) for row in texts], table.first_row or None)


def _chart(chart: Any, place: Place) -> Iterator[Block]:
    """Its titles, and its data as a table. The XML is alike for every kind; the API is not."""
    yield Text(drawn_text(chart.element), place)
    series = list(chart.element.iter("{*}ser"))
    columns = [["", *_points(one, "cat")] for one in series[:1]]
    columns += [[" ".join(_points(one, "tx")), *_points(one, "val")] for one in series]
    yield Table([Row(list(row), place) for row in zip_longest(*columns, fillvalue="")], True)


def _points(series: Any, name: str) -> list[str]:
    found: dict[int, str] = {}
    for point in series.iterfind(f"{{*}}{name}//{{*}}pt"):
        found.setdefault(int(point.get("idx")), point.findtext("{*}v", ""))
    return [found.get(n, "") for n in range(max(found, default=-1) + 1)]
