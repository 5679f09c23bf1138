"""Text on its way in and out: decoding users' files, and showing text that we do not trust."""

import codecs
import json
import os
import re
import tempfile
import unicodedata
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from ladder.errors import UsageError

MARKS = [  # UTF-32 first: its little-endian mark begins with UTF-16's.
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
BINARY = re.compile(r"[\x00-\x06\x0e-\x19\x1c-\x1f]")
UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def decode(data: bytes) -> str:
    """UTF-8, UTF-16 or Windows-1252 bytes as text with LF line ends and composed accents.

    Raises ValueError for anything else. No character is ever dropped or replaced.
    """
    for encoding in _likely_encodings(data):
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if BINARY.search(text):
            break
        return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))
    raise ValueError("it is binary, or not text in UTF-8, UTF-16 or Windows-1252")


def _likely_encodings(data: bytes) -> list[str]:
    for mark, encoding in MARKS:
        if data.startswith(mark):
            return [encoding]
    # Unmarked UTF-16 shows itself by zero bytes that fall on one side of each pair.
    even, odd = data[::2].count(0), data[1::2].count(0)
    if max(even, odd) > max(len(data) // 8, 4 * min(even, odd)):
        return ["utf-16-be" if even > odd else "utf-16-le"]
    return ["utf-8", "cp1252"]


def read_text(path: Path) -> str:
    """Read a file that the user named, or say why that is impossible."""
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except ValueError as error:
        raise UsageError(f"Cannot read {path}: {error}. Save it as UTF-8.") from error


def write_text(path: Path, text: str, private: bool = False) -> None:
    """Replace a file in one step, so that an interruption leaves the old one whole."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder) / path.name
        draft.write_text(text, encoding="utf-8", newline="\n")
        if private:
            draft.chmod(0o600)
        elif path.exists():
            draft.chmod(path.stat().st_mode)
        os.replace(draft, path)


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey instead of showing."""
    return UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def well_formed(text: str) -> str:
    """Replace half characters (lone surrogates), which cannot be sent or stored as UTF-8."""
    with suppress(UnicodeError):  # In an ASCII locale, UTF-8 arguments arrive as such halves.
        return text.encode(errors="surrogateescape").decode()
    return re.sub(r"[\ud800-\udfff]", "\ufffd", text)


def as_text(value: Any) -> str:
    """A string as it is, and any other value as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def shorten(text: str, limit: int = 80) -> str:
    if len(text) <= limit:
        return text
    return f"{text[:limit]}... ({len(text) - limit} more characters)"


def last_lines(stderr: IO[bytes]) -> str:
    """The end of what a failed server printed, to follow the message about it."""
    stderr.seek(max(stderr.seek(0, os.SEEK_END) - 2000, 0))
    lines = stderr.read().decode(errors="replace").splitlines()
    last = [line for line in lines if line.strip() and not line.startswith("Traceback")][-8:]
    return "\n  ".join(["\nIts stderr:", *last]) if last else ""


def size_text(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
