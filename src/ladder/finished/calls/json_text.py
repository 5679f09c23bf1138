"""Find the JSON in a model's text. Repairs keep every value; nothing is ever completed."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

from ladder.errors import BadReply
from ladder.text import shorten, well_formed

DEEPEST = 32
CUT_OFF = "The output is truncated: its JSON is never closed. Send it again, whole."

# An object starts like this. Other braces, as in "{x}" or "{1, 2}", are prose.
OPENING = re.compile(r"""(?:\[\s*+)?\{\s*+(?:["'}]|\Z|(?P<bare>[A-Za-z_]\w*+\s*+:))""")
TOKEN = re.compile(r"""\s*+([\[\]{}:,"']|[^\s\[\]{}:,"]++)""")
STRING = {quote: re.compile(rf"(?s)(?>(?:[^{quote}\\]++|\\.)*){quote}") for quote in "\"'"}
PYTHON_WORDS = {"True": "true", "False": "false", "None": "null"}


def find_objects(text: str) -> Iterator[dict[str, Any]]:
    """Every complete top-level object, in one pass. A list of objects gives its items."""
    position = 0
    while opening := OPENING.search(text, position):
        tokens, position = _scan(text, opening.start())
        try:
            value = _load(tokens)
        except BadReply:
            if opening["bare"] and '"' not in text[opening.start() : position]:
                continue  # Prose such as "{note: see below}".
            raise
        items = value if isinstance(value, list) else [value]
        if not all(isinstance(item, dict) for item in items):
            raise BadReply("The list mixes objects with other values. Send one JSON object.")
        yield from items


def parse_value(text: str) -> Any:
    """The one JSON value that is the whole of `text`."""
    tokens, end = _scan(text, 0)
    if text[end:].strip():
        raise BadReply(f"There is surplus text after the value: {shorten(text[end:].strip())}")
    return _load(tokens)


def first_value(text: str) -> tuple[Any, str]:
    """The JSON value that `text` starts with, and the text after it."""
    tokens, end = _scan(text, 0)
    return _load(tokens), text[end:]


def _scan(text: str, position: int) -> tuple[list[str], int]:
    """The tokens of one value, rewritten as standard JSON, and where that value ends."""
    tokens: list[str] = []
    depth = 0
    while match := TOKEN.match(text, position):
        token, position = match[1], match.end()
        if token in STRING:
            if not (rest := STRING[token].match(text, position)):
                break
            token, position = _double_quoted(token, rest[0][:-1]), rest.end()
        elif token in ("{", "["):
            depth += 1
            if depth > DEEPEST:
                raise BadReply(f"The JSON is nested more than {DEEPEST} levels deep.")
        elif token in ("}", "]"):
            depth -= 1
            if tokens[-1:] == [","] and tokens[-2] not in ("{", "[", ","):
                tokens.pop()
        elif token == ":" and tokens and tokens[-1].isidentifier():
            tokens[-1] = f'"{tokens[-1]}"'
        tokens.append(PYTHON_WORDS.get(token, token))
        if depth <= 0:
            return tokens, position
    raise BadReply(CUT_OFF)


def _double_quoted(quote: str, body: str) -> str:
    if quote == "'":
        swaps = {"\\'": "'", '"': '\\"'}
        body = re.sub(r'\\.|"', lambda match: swaps.get(match[0], match[0]), body, flags=re.DOTALL)
    return f'"{body}"'


def _load(tokens: list[str]) -> Any:
    text = " ".join(tokens)
    try:
        value = json.loads(
            text,
            strict=False,
            object_pairs_hook=_no_repeats,
            parse_float=_finite,
            parse_constant=_finite,
        )
    except json.JSONDecodeError as error:
        near = text[max(error.pos - 15, 0) : error.pos + 15]
        raise BadReply(f"The JSON has a syntax error: {error.msg}, near `{near}`.") from error
    except ValueError as error:
        raise BadReply("A number has too many digits.") from error
    if well_formed(plain := json.dumps(value, ensure_ascii=False)) != plain:
        raise BadReply("A string holds half of a Unicode character.")
    return value


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if repr(found.setdefault(key, value)) != repr(value):
            raise BadReply(f"Argument {shorten(key)!r} is given twice, with different values.")
    return found


def _finite(digits: str) -> float:
    if not math.isfinite(number := float(digits)):
        raise BadReply(f"{shorten(digits)} is not a finite number.")
    return number
