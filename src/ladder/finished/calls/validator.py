"""A JSON Schema validator that reads patterns, formats and multiples as servers mean them.

A rule that cannot be understood is left to the server, and the other rules still hold.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from fractions import Fraction
from functools import cache
from ipaddress import IPv4Address, IPv6Address
from typing import Any
from uuid import UUID

import regex
from jsonschema import Draft202012Validator, ValidationError, validators
from jsonschema.exceptions import UnknownType
from pydantic import AnyUrl, TypeAdapter
from referencing.exceptions import Unresolvable

from ladder.finished.calls.tool import Schema

NOT_UNDERSTOOD = (Unresolvable, UnknownType, TypeError, re.error)
FORMATS: dict[str, type] = {
    "date": date,
    "date-time": datetime,
    "time": time,
    "duration": timedelta,
    "uri": AnyUrl,
    "url": AnyUrl,
    "uuid": UUID,
    "ipv4": IPv4Address,
    "ipv6": IPv6Address,
}
CODE_POINT = re.compile(r"\\u\{([0-9a-fA-F]+)\}|\\.", re.DOTALL)
DOLLAR = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]|(\$)", re.DOTALL)  # Not escaped, nor in a class.
Errors = Iterator[Exception]


def matches(pattern: str, text: str) -> bool | None:
    """None if the pattern cannot be tried here."""
    try:
        return bool(regex.search(_from_javascript(pattern), text, timeout=1))
    except (regex.error, TimeoutError, TypeError):
        return None


def _from_javascript(pattern: str) -> str:
    r"""`regex` knows \p{L}, but not \u{1F600}, and its `$` would let a last newline through."""
    pattern = CODE_POINT.sub(lambda found: rf"\U{found[1]:0>8}" if found[1] else found[0], pattern)
    return DOLLAR.sub(lambda found: r"\Z" if found[1] else found[0], pattern)


def _pattern(_validator: Any, pattern: str, value: Any, _schema: Schema) -> Errors:
    if isinstance(value, str) and matches(pattern, value) is False:
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _format(_validator: Any, name: str, value: Any, _schema: Schema) -> Errors:
    if isinstance(value, str) and not _has_format(name, value):
        yield ValidationError(f"{value!r} is not in the format {name!r}")


def _has_format(name: str, text: str) -> bool:
    """No stricter than a server that is built on pydantic, as most Python ones are."""
    try:
        if name in FORMATS:
            _reader(name).validate_python(text)
    except ValueError:
        return False
    return name != "email" or "@" in text


@cache
def _reader(name: str) -> TypeAdapter[Any]:
    return TypeAdapter(FORMATS[name])


def _multiple(_validator: Any, step: float, value: Any, _schema: Schema) -> Errors:
    """By the digits as written: in binary, 19.99 is no multiple of 0.01."""
    if type(value) in (int, float) and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError(f"{value!r} is not a multiple of {step}")


def _properties(validator: Any, properties: Schema, value: Any, _schema: Schema) -> Errors:
    for name, rule in properties.items():
        if isinstance(value, dict) and name in value:
            with suppress(*NOT_UNDERSTOOD):
                yield from validator.descend(value[name], rule, path=name, schema_path=name)


def _pattern_properties(validator: Any, patterns: Schema, value: Any, _schema: Schema) -> Errors:
    for name in value if isinstance(value, dict) else ():
        for pattern, rule in patterns.items():
            if matches(pattern, name):
                yield from validator.descend(value[name], rule, path=name, schema_path=pattern)


def _other_properties(validator: Any, rule: Any, value: Any, schema: Schema) -> Errors:
    """The library's own check would read `patternProperties` with Python's `re`."""
    known, patterns = dict(schema.get("properties", {})), schema.get("patternProperties", {})
    for name in value if isinstance(value, dict) else ():
        if any(matches(pattern, name) is not False for pattern in patterns):
            known[name] = True
    check = Draft202012Validator.VALIDATORS["additionalProperties"]
    yield from check(validator, rule, value, {"properties": known})


Validator = validators.extend(  # type: ignore[no-untyped-call]
    Draft202012Validator,
    {
        "pattern": _pattern,
        "format": _format,
        "multipleOf": _multiple,
        "properties": _properties,
        "patternProperties": _pattern_properties,
        "additionalProperties": _other_properties,
    },
)
