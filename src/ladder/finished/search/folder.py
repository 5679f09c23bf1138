"""Read every document below a folder. Whatever is skipped gets a warning that names it."""

import json
import os
from collections.abc import Callable
from dataclasses import astuple
from pathlib import Path

from ladder.errors import ToolFailure
from ladder.finished.search.cache import Cache, digest
from ladder.finished.search.passages import TEXT_SUFFIXES, Passage, read_passages
from ladder.finished.tools.files import list_files, read_bytes
from ladder.text import well_formed

LARGEST_DOCUMENT = 20_000_000


def read_folder(folder: Path, cache: Cache, notice: Callable[[str], None]) -> list[Passage]:
    known, current, passages = cache.load("passages"), {}, []
    for name in list_files(folder):
        try:
            data = _document(folder, name)
            key = digest(name, data)
            if key in known:
                found = [Passage(*fields) for fields in json.loads(known[key])]
            else:
                found = read_passages(well_formed(name), data)
            current[key] = known.get(key) or json.dumps([astuple(p) for p in found]).encode()
            passages += found
        except (ToolFailure, ValueError) as reason:
            notice(f"Skipped {name}: {str(reason).rstrip('.')}.")
    new = {key: value for key, value in current.items() if key not in known}
    cache.update("passages", new, gone=known.keys() - current.keys())
    return passages


def _document(folder: Path, name: str) -> bytes:
    path = Path(os.path.realpath(folder / name))
    if not path.is_relative_to(folder.resolve()):
        raise ValueError("it is a link that leads out of the folder")
    if path.is_dir():
        raise ValueError("it is a link to a folder, or a folder that cannot be opened")
    if Path(name).suffix.lower() not in (*TEXT_SUFFIXES, ".pdf"):
        raise ValueError("only text, Markdown and PDF files are read")
    return read_bytes(path, LARGEST_DOCUMENT)
