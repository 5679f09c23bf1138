"""Keep configured secrets out of whatever is shown or stored. They are found by their values."""

import json
import re
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlsplit

MARK = "[key]"
SECRET_NAME = re.compile(
    r"(key|token|secret|passw(or)?d|credentials?|authorization|cookie|(^|[_-])(pat|pass|auth|sig))"
    r"(_?\d+)?$",
    re.IGNORECASE,
)
_known: list[str] = []  # Longest first, so that no secret leaves the end of a longer one behind.
_lock = threading.Lock()


def remember(secret: str) -> None:
    """A short word is a placeholder, such as a local server's `ollama`, and replies may say it."""
    secret = secret.strip()
    is_mixed = any(map(str.isalpha, secret)) and any(map(str.isdigit, secret))
    if len(secret) >= (8 if is_mixed else 12):
        spellings = {secret, json.dumps(secret)[1:-1], quote(secret.encode(errors="replace"), "")}
        with _lock:
            _known[:] = sorted(spellings.union(_known), key=len, reverse=True)


def remember_among(settings: Mapping[str, str]) -> None:
    """Of variables or headers: those that are named as secrets, and any password in a URL."""
    for name, value in settings.items():
        if SECRET_NAME.search(name):
            remember(re.sub(r"(?i)^(bearer|basic|token) ", "", value))
        if "://" in value:
            with suppress(ValueError):
                password = (url := urlsplit(value)).password or ""
                remember(password)
                remember(unquote(password))
                remember_among(dict(parse_qsl(url.query)))


def redact(value: Any) -> Any:
    """Text, or a copy of anything that JSON can hold, with each secret replaced by a mark."""
    if isinstance(value, str):
        for secret in _known:
            value = value.replace(secret, MARK)
        return value
    if isinstance(value, dict):
        return {redact(key): redact(item) for key, item in value.items()}
    return list(map(redact, value)) if isinstance(value, list | tuple) else value


def redact_stream(chunks: list[Any]) -> list[Any]:
    """A stream spells a secret over several chunks, in the same field of each."""
    chunks = list(map(redact, chunks))
    fields = defaultdict(list)
    for chunk in chunks:
        for path, holder in _texts(chunk, ()):
            fields[path].append(holder)
    for path, holders in fields.items():
        for secret in _known:
            _redact_across(holders, path[-1], secret)
    return chunks


def _texts(value: Any, path: tuple[Any, ...]) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """The way to each string, and the list or dict that holds it."""
    if isinstance(value, dict | list):
        if isinstance(value, dict) and type(value.get("index")) is int:
            path = (*path, value["index"])  # Several choices, or calls, may take turns.
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(item, str):
                yield (*path, key), value
            else:
                yield from _texts(item, (*path, key))


def _redact_across(holders: list[Any], key: Any, secret: str) -> None:
    whole = "".join(holder[key] for holder in holders)
    if secret in whole:
        blank = [MARK, *[""] * (len(secret) - 1)]  # As long as the secret, so each piece stays put.
        first, *rest = whole.split(secret)
        letters = iter([*first, *(letter for text in rest for letter in [*blank, *text])])
        for holder in holders:
            holder[key] = "".join(next(letters) for _ in holder[key])
