"""List a folder and read its text files, however they were saved."""

import os
import re
import sys
import unicodedata
from contextlib import suppress
from pathlib import Path

CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f]")
TERMINAL_CODES = bytes.maketrans(b"\a\b\x0e\x0f\x1b", b"     ")  # chardet takes them for binary.


def list_files(folder: Path) -> list[str]:
    """The names below `folder`, in the same order on every system. Hidden ones are left out."""
    if not folder.is_dir():
        sys.exit(f"{folder} is not a folder. Check the path.")
    paths = []
    for parent, subfolders, files in os.walk(folder):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        paths += [Path(parent, name) for name in files if not name.startswith(".")]
    return sorted(path.relative_to(folder).as_posix() for path in paths)


def read_text(path: Path, most_bytes: int = 100_000) -> str:
    """Raises ValueError, with the cause, for anything but a text file within the limit."""
    try:
        if not path.is_file():  # Reading a pipe or a device might never end.
            raise ValueError(f"{path.name} does not exist, or is not a regular file.")
        if path.stat().st_size > most_bytes:
            raise ValueError(f"{path.name} is larger than the limit of {most_bytes:,} bytes.")
        data = path.read_bytes()
    except OSError as error:
        raise ValueError(f"{path.name} cannot be read: {error.strerror}.") from error
    try:
        return decode(data)
    except ValueError as error:
        raise ValueError(f"{path.name} cannot be read: {error}. Save it as UTF-8.") from error


def decode(data: bytes, declares_encoding: bool = False) -> str:
    """Bytes as text with LF line ends and composed accents.

    Raises ValueError for binary data. No character is ever dropped or replaced.
    """
    with suppress(UnicodeDecodeError):  # Most files are plain UTF-8, and a guess takes far longer.
        if not (declares_encoding or CONTROL_BYTE.search(data)):
            return _normalised(data.decode("utf-8-sig"))
    import chardet  # It is slow to import.

    guess = chardet.detect(
        data if declares_encoding else data.translate(TERMINAL_CODES),
        # With those of DOS and old Macs among the choices, short Western text is often misread.
        encoding_era=chardet.EncodingEra["ALL" if declares_encoding else "MODERN_WEB"],
        max_bytes=len(data) + 1,  # A file's only accent may come at its end.
        prefer_superset=True,
    )
    if not (encoding := guess["encoding"]):
        raise ValueError("it is binary, not text")
    try:
        return _normalised(data.decode(encoding))
    except UnicodeDecodeError as error:
        raise ValueError("it is not text in a known encoding") from error


def _normalised(text: str) -> str:
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))
