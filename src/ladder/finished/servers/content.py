"""Turn every kind of MCP content into text. What is not text is saved to a file, and named."""

import base64
import binascii
import hashlib
import json
import mimetypes
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from mcp import types

from ladder.errors import ToolFailure
from ladder.finished.calls.rounded import Rounded
from ladder.finished.calls.tool import Result
from ladder.text import as_text, well_formed

FILES = Path("ladder_output")
NOTHING = "(The tool succeeded, and returned nothing.)"
Content = types.ContentBlock | types.TextResourceContents | types.BlobResourceContents


def read_result(result: types.CallToolResult) -> Result:
    """The structured content as the value. The text has the blocks too, where they say more."""
    texts = list(map(text_of, result.content))
    text = "\n".join(texts)
    saved = {_data(block): note for block, note in zip(result.content, texts, strict=True)}
    value = _replaced(result.structured_content, saved)
    if result.is_error:
        ours = text.startswith("Error executing tool ") and ": " in text
        words = [text.partition(": ")[2] if ours else text, as_text(value) if value else ""]
        raise ToolFailure("\n".join(dict.fromkeys(filter(None, words))) or "The tool failed.")
    if value is None:
        return Result(text, text or NOTHING)
    only = next(iter(value.values())) if isinstance(value, dict) and len(value) == 1 else None
    known = [value, only, *(only if isinstance(only, list) else [])]
    if isinstance(value, dict) and list(value) == ["result"]:
        value = Rounded.described(only, text)
    if only == text or isinstance(value, Rounded):
        return Result(value, (text or NOTHING) if isinstance(only, str) else as_text(value))
    more = [part for part in texts if part not in known and _parsed(part) not in known]
    return Result(value, "\n".join([as_text(value), *more]))


def joined(blocks: Iterable[Content]) -> str:
    return "\n".join(map(text_of, blocks))


def text_of(block: Content) -> str:
    match block:
        case types.TextContent() | types.TextResourceContents():
            return well_formed(block.text)
        case types.EmbeddedResource():
            return f"[{block.resource.uri}]\n{text_of(block.resource)}"
        case types.ResourceLink():
            about = filter(None, [block.title or block.name, block.mime_type, block.description])
            return f"[A link to the resource {block.uri}: {', '.join(about)}]"
    return _binary(_data(block) or "", block.mime_type or "application/octet-stream")


def _data(block: Content) -> str | None:
    inner = block.resource if isinstance(block, types.EmbeddedResource) else block
    return getattr(inner, "data", None) or getattr(inner, "blob", None)


def _binary(encoded: str, kind: str) -> str:
    try:
        # Some send a data: URL, the alphabet for URLs, or no padding.
        data = base64.urlsafe_b64decode(encoded.rpartition(",")[2] + "==")
    except (binascii.Error, ValueError):
        return f"[{kind} that the server encoded wrongly]"
    if kind.startswith("text/") or kind.endswith(("json", "xml")):
        with suppress(UnicodeDecodeError):
            return data.decode("utf-8-sig")
    # The name is ours: a server chooses neither the folder nor a file to overwrite.
    ending = mimetypes.guess_extension(kind.partition(";")[0]) or ".bin"
    path = FILES / f"result-{hashlib.sha256(data).hexdigest()[:12]}{ending}"
    try:
        FILES.mkdir(exist_ok=True)
        path.write_bytes(data)
    except OSError as error:
        return f"[{kind}, {len(data):,} bytes, not saved to {FILES}: {error.strerror}]"
    return f"[{kind}, {len(data):,} bytes, saved as {path.as_posix()}]"


def _replaced(value: Any, notes: dict[str | None, str]) -> Any:
    """Structured content may repeat a block's base64."""
    if isinstance(value, dict):
        return {key: _replaced(item, notes) for key, item in value.items()}
    if isinstance(value, list):
        return [_replaced(item, notes) for item in value]
    return notes.get(value, value) if isinstance(value, str) else value


def _parsed(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return text
