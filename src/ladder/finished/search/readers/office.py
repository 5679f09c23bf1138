"""What Word, PowerPoint and Excel files share: each is a zip archive of XML parts."""

import io
import zipfile
from typing import Any

from ladder.finished.search.readers.blocks import Unreadable
from ladder.text import size_text

LARGEST_UNPACKED = 500_000_000
OLD_CONTAINER = bytes.fromhex("d0cf11e0a1b11ae1")  # Of .doc, .xls and .ppt, and of encrypted files.


def archive(data: bytes, suffix: str) -> io.BytesIO:
    """The file for a library to open, once it is known to be an archive of a bearable size."""
    if data.startswith(OLD_CONTAINER):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise Unreadable("it needs a password; save a copy without one")
        raise Unreadable(f"it is in the old Office format inside; save it again as {suffix}")
    with zipfile.ZipFile(stream := io.BytesIO(data)) as packed:
        size = sum(part.file_size for part in packed.infolist())
    if size > LARGEST_UNPACKED:
        limit = size_text(LARGEST_UNPACKED)
        raise Unreadable(f"it unpacks to {size_text(size)}, over the limit of {limit}; split it")
    return stream


def tag(element: Any) -> str:
    """An XML element's name, without its namespace."""
    return str(element.tag).rpartition("}")[2]


def related(part: Any, kind: str) -> list[Any]:
    """The parts of one kind, such as "footnotes", that this part refers to."""
    links = (link for link in part.rels.values() if not link.is_external)
    return [link.target_part for link in links if link.reltype.endswith(f"/{kind}")]


def drawn_text(root: Any) -> str:
    """The paragraphs in a SmartArt diagram or a chart, one a line."""
    lines = ("".join(run.text or "" for run in line.iter("{*}t")) for line in root.iter("{*}p"))
    return "\n".join(filter(None, lines))
