"""Cut a folder's text files and PDFs into passages: pieces small enough for a prompt."""

import logging
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from .text_files import list_files, read_text

log = logging.getLogger("lesson")

LARGEST_FILE, LONGEST_PASSAGE = 5_000_000, 1000  # Bytes, and characters.


class Passage(NamedTuple):
    file: str
    place: str  # The file with its line or page.
    text: str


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
    return passages


def paragraphs(path: Path) -> Iterator[tuple[str, str]]:
    line = 1
    for text in re.split(r"(\n\s*\n)", read_text(path, LARGEST_FILE)):
        yield f":{line}", re.sub(r"\x1b\[[\d;]*[a-zA-Z]", "", text)  # A log's colour codes.
        line += text.count("\n")


def pages(path: Path) -> list[tuple[str, str]]:
    from pypdf import PdfReader  # It is slow to import, and most folders hold no PDF.

    try:
        texts = [f"{page.extract_text()} {filled_in(page)}" for page in PdfReader(path).pages]
    except Exception as error:  # A damaged or locked PDF fails in many ways.
        raise ValueError(f"{path.name} cannot be read as a PDF: {error}.") from error
    if not any(text.strip() for text in texts):
        raise ValueError(f"{path.name} holds no text. A scan needs OCR first.")
    return [(f", page {number}", text) for number, text in enumerate(texts, start=1)]


def filled_in(page: Any) -> str:
    """What was typed into a form is no part of its page's text."""
    boxes = [box.get_object() for box in page.annotations or []]
    fields = (box if "/T" in box else box.get("/Parent", {}) for box in boxes)
    return " ".join(f"{field['/T']}: {field['/V']}." for field in fields if "/V" in field)
