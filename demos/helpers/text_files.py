"""List a folder and read its text files, however they were saved."""

import os
import sys
import unicodedata
from pathlib import Path

import chardet

IN_USE = chardet.EncodingEra.MODERN_WEB  # Today's encodings, without those of DOS and old Macs.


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
        plain = data.replace(b"\x1b", b" ")  # chardet takes a log's colour codes for binary.
        guess = chardet.detect(plain, max_bytes=most_bytes, encoding_era=IN_USE)
        if not (encoding := guess["encoding"]):
            raise ValueError(f"{path.name} is binary, not text.")
        text = data.decode(encoding)
    except OSError as error:
        raise ValueError(f"{path.name} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise ValueError(f"{path.name} has an unknown encoding. Save it as UTF-8.") from error
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))
