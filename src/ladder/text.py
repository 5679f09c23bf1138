"""Text on its way in and out: decoding users' files, and showing text that we do not trust."""

import json
import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from ladder.errors import UsageError

UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def decode(data: bytes, declares_encoding: bool = False) -> str:
    """Bytes as text. Raises ValueError for binary data."""
    from ladder.helpers import text_files  # Here, so that a learner's slip in it gets a message.

    return text_files.decode(data, declares_encoding)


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
        with draft.open("wb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())  # Or a power cut could leave an empty file in its place.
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


def laid_out(value: Any, indent: str = "") -> str:
    """JSON in which whatever fits on one line stays on one line."""
    line = json.dumps(value, ensure_ascii=False)
    if not (value and isinstance(value, dict | list) and len(indent) < 72 <= len(indent + line)):
        return line
    inner = indent + "  "
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + laid_out(item, inner) for item in value) + f"\n{indent}]"
    rows = (f"{inner}{laid_out(key)}: {laid_out(item, inner)}" for key, item in value.items())
    return "{\n" + ",\n".join(rows) + f"\n{indent}}}"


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


def table(header: list[str], rows: list[list[str]]) -> str:
    """In Markdown."""
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
