"""Which reader takes a file, and how large the file may be."""

from collections.abc import Iterator
from importlib import import_module

from ladder.finished.search.readers import source
from ladder.finished.search.readers.blocks import Block, Unreadable

SUFFIXES = {  # By the module that reads them, which is imported only if such a file is met.
    "prose": ("", ".txt", ".text", ".md", ".markdown", ".mdx", ".rst"),
    "delimited": (".csv", ".tsv"),
    "web": (".html", ".htm", ".xhtml"),
    "pdf": (".pdf",),
    "word": (".docx", ".docm", ".dotx"),
    "slides": (".pptx", ".pptm", ".ppsx"),
    "sheets": (".xlsx", ".xlsm", ".xltx"),
}
READERS = {suffix: reader for reader, suffixes in SUFFIXES.items() for suffix in suffixes}
PACKED = ("pdf", "word", "slides", "sheets")  # Mostly pictures, when they are large.
LARGEST_PACKED, LARGEST_PLAIN = 200_000_000, 50_000_000
SAVE_AS = {
    **dict.fromkeys((".doc", ".odt", ".rtf", ".pages"), ".docx"),
    **dict.fromkeys((".xls", ".xlsb", ".ods", ".numbers"), ".xlsx"),
    **dict.fromkeys((".ppt", ".pps", ".odp"), ".pptx"),
}


class OtherKind(Unreadable):
    """It is no document, such as a photograph or a program."""


def reader_for(suffix: str) -> str:
    if suffix in READERS:
        return READERS[suffix]
    if suffix in SAVE_AS:
        raise Unreadable(f"the {suffix} format is not read; save it as {SAVE_AS[suffix]}")
    if suffix in source.suffixes():
        return "source"
    raise OtherKind(f"{suffix} files are not read")


def largest(suffix: str) -> int:
    return LARGEST_PACKED if reader_for(suffix) in PACKED else LARGEST_PLAIN


def read_blocks(data: bytes, suffix: str) -> Iterator[Block]:
    reader = reader_for(suffix)
    module = import_module(f"{__package__}.{reader}")
    try:
        yield from module.read(data, suffix)
    except (Unreadable, MemoryError):
        raise
    except Exception as error:  # A damaged file can make a library raise nearly anything.
        if isinstance(error, ValueError) and reader not in PACKED:
            raise Unreadable(f"{error}; if it is text, save it as UTF-8") from error
        fix = "open it and save it again"
        raise Unreadable(f"it is damaged, or is no {suffix} file; {fix}") from error
