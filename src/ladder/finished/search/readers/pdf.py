"""The text layer and the annotations of a PDF, page by page, through PDFium."""

from collections.abc import Iterator
from contextlib import closing

import pypdfium2 as pdfium

from ladder.finished.search.cutting import paragraphs
from ladder.finished.search.readers.blocks import Block, Gap, Heading, Place, Text, Unreadable, some
from ladder.helpers import pdf_pages

STAMP = 100  # Characters. A scanned page may still have this much text: a number, or a stamp.
LOCKED = (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)


def read(data: bytes, suffix: str) -> Iterator[Block]:
    try:
        document = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in LOCKED:
            raise Unreadable("it needs a password; save a copy without one") from error
        raise
    with closing(document):
        if document.get_formtype() == pdfium.raw.FORMTYPE_XFA_FULL:
            yield Gap("the form is of the XFA kind, which is not read; print it to a PDF")
        bookmarks = _bookmarks(document)
        pages = list(pdf_pages.read_pages(document))
        texts = [page.text for page in pages]
        scans = [str(n + 1) for n, text in enumerate(texts) if _is_scan(document, n, text)]
    if not any(page.text or page.fields or page.comments for page in pages):
        raise Unreadable("it has no text layer; if it is a scan, run OCR on it first")
    if scans:
        which = f"page {scans[0]} has" if len(scans) == 1 else f"pages {some(scans)} have"
        yield Gap(f"{which} no text layer; if it is a scan, run OCR on it first")
    for number, (text, following) in enumerate(zip(texts, [*texts[1:], ""], strict=True), start=1):
        if text.endswith("-") and following[:1].islower():  # A word goes on overleaf.
            text += following.split(maxsplit=1)[0]
        yield from _sections(text, number, bookmarks.get(number, []))
        for field in pages[number - 1].fields:
            yield Text(field, Place(page=number, part="form"), "row")
        for comment in pages[number - 1].comments:
            yield Text(comment, Place(page=number, part="comments"))


def _is_scan(document: pdfium.PdfDocument, index: int, text: str) -> bool:
    if len(text) > STAMP:
        return False
    with closing(document[index]) as page:
        width, height = page.get_size()
        images = [image.get_bounds() for image in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE])]
    covered = [(right - left) * (top - bottom) for left, bottom, right, top in images]
    return sum(covered) > (0.8 * width * height if text else 0)


def _bookmarks(document: pdfium.PdfDocument) -> dict[int, list[tuple[str, int]]]:
    """Titles and their levels, by page. They are the only headings that a PDF reliably marks."""
    found: dict[int, list[tuple[str, int]]] = {}
    for mark in document.get_toc():
        if (target := mark.get_dest()) and (index := target.get_index()) is not None:
            found.setdefault(index + 1, []).append((mark.get_title(), mark.level))
    return found


def _sections(text: str, page: int, bookmarks: list[tuple[str, int]]) -> Iterator[Block]:
    """A heading begins at the line that holds its title, or else as early as it can."""
    lines, start = text.split("\n"), 0
    squeezed = ["".join(line.split()).casefold() for line in lines]
    for title, level in bookmarks:
        wanted = "".join(title.split()).casefold()
        rest = range(start, len(lines))
        at = next((n for n in rest if squeezed[n].lstrip("0123456789.") == wanted), start)
        at = squeezed.index(wanted, start) if wanted in squeezed[start:] else at
        yield from _paragraphs(lines, start, at, page)
        yield Heading(title, level, Place(at + 1, at + 1, page))
        start = at
    yield from _paragraphs(lines, start, len(lines), page)


def _paragraphs(lines: list[str], start: int, end: int, page: int) -> Iterator[Text]:
    for line, text in paragraphs("\n".join(lines[start:end])):
        yield Text(text, Place(start + line, page=page), verbatim=True)
