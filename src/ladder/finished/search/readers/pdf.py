"""The text layer and the annotations of a PDF, page by page, through PDFium."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import closing

import pypdfium2 as pdfium

from ladder.finished.search.cutting import paragraphs
from ladder.finished.search.readers.annotations import read_annotations
from ladder.finished.search.readers.blocks import Block, Gap, Heading, Place, Text, Unreadable, some
from ladder.text import well_formed

STAMP = 100  # Characters. A scanned page may still have this much text: a number, or a stamp.
LOCKED = (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)


def read(data: bytes, suffix: str) -> Iterator[Block]:
    try:
        document = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in LOCKED:
            raise Unreadable("it needs a password; save a copy without one") from error
        raise
    texts, annotations, scans = [], [], []
    with closing(document):
        if document.get_formtype() == pdfium.raw.FORMTYPE_XFA_FULL:
            yield Gap("the form is of the XFA kind, which is not read; print it to a PDF")
        document.init_forms()
        bookmarks = _bookmarks(document)
        for number in range(1, len(document) + 1):
            with closing(document[number - 1]) as page:
                annotations.append(read_annotations(page, number))
            with closing(document[number - 1]) as page:
                texts.append(_text(page))
                if _is_scan(page, texts[-1]):
                    scans.append(str(number))
    if not (any(texts) or any(annotations)):
        raise Unreadable("it has no text layer; if it is a scan, run OCR on it first")
    if scans:
        pages = f"page {scans[0]} has" if len(scans) == 1 else f"pages {some(scans)} have"
        yield Gap(f"{pages} no text layer; if it is a scan, run OCR on it first")
    for number, (text, following) in enumerate(zip(texts, [*texts[1:], ""], strict=True), start=1):
        if text.endswith("-") and following[:1].islower():  # A word goes on overleaf.
            text += following.split(maxsplit=1)[0]
        yield from _sections(text, number, bookmarks.get(number, []))
        yield from annotations[number - 1]


def _text(page: pdfium.PdfPage) -> str:
    """PDFium puts U+FFFE for a hyphen that ends a line. It may be part of the word, so it stays."""
    text = well_formed(page.get_textpage().get_text_range())
    text = text.replace("\ufffe", "-\n").replace("\r\n", "\n")
    return unicodedata.normalize("NFC", re.sub(r"[\x00-\x08\x0b-\x1f]", " ", text)).strip()


def _is_scan(page: pdfium.PdfPage, text: str) -> bool:
    if len(text) > STAMP:
        return False
    width, height = page.get_size()
    images = (image.get_bounds() for image in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]))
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
