"""Made-up values that fit a schema, and that no real record is likely to have."""

import math
import re
from contextlib import suppress
from typing import Any

from ladder.finished.calls.schemas import alternatives
from ladder.finished.calls.tool import Schema

UNLIKELY = 987_654
FORMATS = {
    "date": "2099-01-01",
    "date-time": "2099-01-01T00:00:00Z",
    "time": "00:00:00",
    "email": "nobody@example.invalid",
    "uri": "https://example.invalid/",
    "uuid": "99999999-9999-4999-8999-999999999999",
}
OTHER_CHOICES = re.compile(r"\|[^)]*")
# One character, class or escape of a plain pattern, and how often it must come.
ATOM = re.compile(r"(\[[^]]+]|\\.|[^^$()])(?:\{(\d{1,3})[,\d]*}|[*+?])?")


def form_of(schema: Any, root: Schema) -> Schema:
    """The first form that a schema allows, other than null."""
    forms = alternatives(schema, root)
    return next((form for form in forms if form.get("type") != "null"), {})


def made_up(schema: Any, root: Schema, turn: int = 0, depth: int = 0) -> Any:
    """Each `turn` gives another value, if the schema allows. An object gets what it requires."""
    form: Schema = form_of(schema, root) if depth < 6 else {"const": None}
    if choices := [form["const"]] if "const" in form else form.get("enum"):
        return choices[turn % len(choices)]
    match form.get("type"):
        case "object":
            fields = form.get("properties", {})
            required = form.get("required", [])
            return {name: made_up(fields.get(name), root, turn, depth + 1) for name in required}
        case "array":
            count = min(max(form.get("minItems", 1), 1), 100)
            kinds = form.get("prefixItems") or [form.get("items")] * count
            return [made_up(kind, root, turn, depth + 1) for kind in kinds]
        case "integer" | "number":
            return _number(form, turn)
        case "boolean":
            return bool(turn % 2)
    return _text(form, turn)


def _number(form: Schema, turn: int) -> Any:
    low: Any = form.get("minimum", form.get("exclusiveMinimum", -(2**53)))
    high: Any = form.get("maximum", form.get("exclusiveMaximum", 2**53))
    first = math.floor(low) + 1 if "exclusiveMinimum" in form else math.ceil(low)
    last = math.ceil(high) - 1 if "exclusiveMaximum" in form else math.floor(high)
    if first > last:  # No whole number lies between them.
        return (low + high) / 2
    return max(first, min(last, max(UNLIKELY, first + UNLIKELY)) - turn)


def _text(form: Schema, turn: int) -> str:
    if form.get("format") in FORMATS:
        return _counted_down(FORMATS[form["format"]], turn)
    if "pattern" in form:
        atoms = ATOM.findall(OTHER_CHOICES.sub("", form["pattern"]).replace("(?:", "("))
        text = "".join(_character(atom) * int(count or 1) for atom, count in atoms)
        with suppress(re.error):
            if re.search(form["pattern"], varied := _counted_down(text, turn)):
                return varied
        return text
    text = f"zz{turn or ''}-no-such-thing"
    return text.ljust(min(form.get("minLength", 0), 1000), "z")[: form.get("maxLength")]


def _counted_down(text: str, turn: int) -> str:
    """The text with its nines lowered, in another way for each turn."""
    digits = map(int, reversed(str(turn)))
    return re.sub("9", lambda _: str(9 - next(digits, 0)), text)


def _character(atom: str) -> str:
    try:
        return next((each for each in "9Zz" if re.fullmatch(atom, each)), atom.strip("[]")[-1:])
    except re.error:
        return atom[-1]
