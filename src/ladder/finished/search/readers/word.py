"""Word documents. `python-docx` opens them, and their XML is walked here, because its own list of
paragraphs leaves out text boxes, tracked insertions, content controls and notes."""

from collections.abc import Iterator
from typing import Any

from docx.oxml.parser import parse_xml
from docx.package import Package

from ladder.finished.search.readers.blocks import Block, Heading, Place, Row, Table, Text
from ladder.finished.search.readers.office import archive, drawn_text, related, tag

# Deleted or moved text, a text box's second copy, a pronunciation guide, and formatting.
UNSEEN = {"del", "moveFrom", "Fallback", "rt", "pPr", "rPr"}
SIGNS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
ASIDES = ("header", "footer", "footnotes", "endnotes", "comments")


def read(data: bytes, suffix: str) -> Iterator[Block]:
    (main,) = related(Package.open(archive(data, suffix)), "officeDocument")
    body = _xml(main).find("{*}body")
    styles = [style for part in related(main, "styles") for style in _xml(part).iter("{*}style")]
    by_id = {_attribute(style, "styleId"): style for style in styles}
    yield from Story(body, by_id).blocks(body)
    yield Heading("", 0, Place())
    seen = set()  # Each section may repeat the same header.
    for kind in ASIDES:
        for root in map(_xml, related(main, kind)):
            if (text := "".join(root.itertext())) not in seen:
                seen.add(text)
                yield from Story(root, by_id, kind).blocks(root)
    for diagram in related(main, "diagramData"):
        yield Text(drawn_text(_xml(diagram)), Place(part="diagram"))


class Story:
    """One flow of text, such as the body or the footnotes. Its paragraphs count as its lines."""

    def __init__(self, root: Any, styles: dict[str, Any], part: str = "") -> None:
        self.styles, self.part, self.pages, self.count = styles, part, _pages(root), 0

    def blocks(self, parent: Any) -> Iterator[Block]:
        for element in _find(parent, "p", "tbl"):
            if tag(element) == "tbl":
                yield from self.table(element)
                continue
            if text := _text(element):
                yield self.paragraph(element, text)
            for box in _find(element, "txbxContent"):
                yield from self.blocks(box)

    def paragraph(self, element: Any, text: str) -> Block:
        formats = self.formats(element)
        level = next(filter(None, (_value(f, "pPr", "outlineLvl") for f in formats)), "9")
        names = [_value(style, "name").lower() for style in formats[1:]]
        if not self.part and ("title" in names[:1] or level != "9"):
            return Heading(text, 0 if level == "9" else int(level) + 1, self.place(element))
        listed = any(_value(f, "pPr", "numPr", "numId") not in ("", "0") for f in formats)
        return Text(text, self.place(element), in_list=listed)

    def formats(self, paragraph: Any) -> list[Any]:
        """The paragraph, its style, the style that that is based on, and so on."""
        found, name = [paragraph], _value(paragraph, "pPr", "pStyle")
        while name in self.styles and self.styles[name] not in found:
            found.append(self.styles[name])
            name = _value(found[-1], "basedOn")
        return found

    def table(self, element: Any) -> Iterator[Block]:
        grid = [(row, list(_find(row, "tc"))) for row in _find(element, "tr")]
        frames_another = len(grid) < 3 and element.find(".//{*}tbl") is not None
        if frames_another or all(len(cells) < 2 for _, cells in grid):
            for _, cells in grid:  # It only lays out the page.
                for cell in cells:
                    yield from self.blocks(cell)
            return
        rows: list[Row] = []
        for row, cells in grid:
            texts = [""] * int(_value(row, "trPr", "gridBefore") or 0)
            for cell in cells:
                text = " ".join(map(_text, _paragraphs(cell)))
                if rows and not text.strip() and cell.find("{*}tcPr/{*}vMerge") is not None:
                    text = "".join(rows[-1].cells[len(texts) : len(texts) + 1])
                texts += [text] * int(_value(cell, "tcPr", "gridSpan") or 1)
            rows.append(Row(texts, self.place(row.find(".//{*}p"))))
        yield Table(rows, _has_header(*grid[0]))

    def place(self, paragraph: Any) -> Place:
        self.count += 1
        return Place(self.count, self.count, self.pages.get(paragraph), part=self.part)


def _has_header(row: Any, cells: list[Any]) -> bool | None:
    """A form has a bold label at the left of each row, and no names above its columns."""
    if row.find("{*}trPr/{*}tblHeader") is not None:
        return True
    marks = [cell.find(".//{*}r/{*}rPr/{*}b") for cell in cells]
    bold = [mark is not None and _attribute(mark, "val") not in ("0", "false") for mark in marks]
    return False if bold == [True, False] else None


def _pages(root: Any) -> dict[Any, int]:
    """Each paragraph's page. Only Word notes where pages broke when it saved the file."""
    if root.find(".//{*}lastRenderedPageBreak") is None:
        return {}
    pages: dict[Any, int] = {}
    page, page_has_text, broken_row = 1, False, None
    for element in root.iter("{*}t", "{*}br", "{*}lastRenderedPageBreak"):
        if tag(element) == "t":
            pages.setdefault(next(element.iterancestors("{*}p"), root), page)
            page_has_text = True
        elif page_has_text and (tag(element) != "br" or _attribute(element, "type") == "page"):
            row = next(element.iterancestors("{*}tr"), None)
            if row is None or row is not broken_row:  # Each cell of a row notes the same break.
                page, page_has_text, broken_row = page + 1, False, row
    return pages


def _find(parent: Any, *tags: str) -> Iterator[Any]:
    """The outermost elements with these names, whatever they are wrapped in."""
    for child in parent:
        if (name := tag(child)) in tags:
            yield child
        elif name not in UNSEEN:
            yield from _find(child, *tags)


def _paragraphs(parent: Any) -> Iterator[Any]:
    for paragraph in _find(parent, "p"):
        yield paragraph
        yield from _paragraphs(paragraph)  # In its text boxes.


def _text(paragraph: Any) -> str:
    found = _find(paragraph, "t", "txbxContent", *SIGNS)
    return "".join(e.text or "" if tag(e) == "t" else SIGNS.get(tag(e), "") for e in found).strip()


def _xml(part: Any) -> Any:
    return part.element if hasattr(part, "element") else parse_xml(part.blob)


def _attribute(element: Any, name: str) -> str:
    return str(element.get(element.tag.removesuffix(tag(element)) + name, ""))


def _value(element: Any, *path: str) -> str:
    found = element.find("/".join(f"{{*}}{step}" for step in path))
    return "" if found is None else _attribute(found, "val")
