"""Cut a folder's text files and PDFs into passages: pieces small enough for a prompt."""

import logging
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .text_files import list_files, read_text

log = logging.getLogger("lesson")

LARGEST_FILE, LONGEST_PASSAGE = 5_000_000, 1000  # Bytes, and characters.


class Passage(NamedTuple):
    file: str
    place: str  # The file with its line or page.
    text: str

    @property
    def cited(self) -> str:
        return f'"{self.text}" ({self.place})'


def load_passages(folder: Path) -> list[Passage]:
    """Each paragraph of each file. A file that cannot be read is named, and skipped."""
    passages = []
    for name in list_files(folder):
        path = folder / name
        try:
            if not (path.is_file() and path.resolve().is_relative_to(folder.resolve())):
                raise ValueError(f"{name} is not a regular file inside the folder.")
            for where, text in pages(path) if path.suffix.lower() == ".pdf" else paragraphs(path):
                pieces = textwrap.wrap(" ".join(text.split()), LONGEST_PASSAGE)
                passages += [Passage(name, name + where, piece) for piece in pieces]
        except ValueError as error:
            log.warning("Skipped: %s", error)
    if not passages:
        log.warning("Notice: %s holds no text to search.", folder)
    return passages


def listed(passages: list[Passage]) -> str:
    """One short line for each, to show."""
    lines = [f"[{passage.place}] {textwrap.shorten(passage.text, 80)}" for passage in passages]
    return "\n".join(lines) or "(no match)"


def paragraphs(path: Path) -> Iterator[tuple[str, str]]:
    line = 1
    for text in re.split(r"(\n\s*\n)", read_text(path, LARGEST_FILE)):
        yield f":{line}", re.sub(r"\x1b\[[\d;]*[a-zA-Z]", "", text)  # A log's colour codes.
        line += text.count("\n")


def pages(path: Path) -> list[tuple[str, str]]:
    import pypdfium2  # It is slow to import, and most folders hold no PDF.

    from .pdf_pages import read_pages

    try:
        with pypdfium2.PdfDocument(path) as document:
            parts = [[page.text, *page.fields, *page.comments] for page in read_pages(document)]
    except (OSError, pypdfium2.PdfiumError) as error:
        raise ValueError(f"{path.name} cannot be read as a PDF: {error}") from error
    found = [(f", page {n}", text) for n, texts in enumerate(parts, 1) for text in texts if text]
    if not found:
        raise ValueError(f"{path.name} holds no text. A scan needs OCR first.")
    return found
