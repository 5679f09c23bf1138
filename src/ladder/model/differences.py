"""How a request differs from the nearest one that was recorded."""

import difflib
import json
from collections.abc import Iterable
from typing import Any

from ladder.model.shapes import turns_of
from ladder.text import shorten

MOST_LINES = 24
LONGEST_LINE = 400


def difference(request: dict[str, Any], recorded: Iterable[dict[str, Any]]) -> str:
    """Lines of a diff, or "" if there is nothing to compare with."""
    sent = _lines(request)
    nearest = max(map(_lines, recorded), key=lambda lines: _likeness(lines, sent), default=None)
    if nearest is None:
        return ""
    diff = list(difflib.unified_diff(nearest, sent, n=1, lineterm=""))[3:]
    shown = [
        "  ..." if line.startswith("@@") else f"{line[0]} {shorten(line[1:], LONGEST_LINE)}"
        for line in diff[:MOST_LINES]
    ]
    more = [f"  ... and {len(diff) - MOST_LINES} more lines"] if diff[MOST_LINES:] else []
    return "\n".join(["From the nearest recording (-) to this request (+):", *shown, *more])


def _likeness(recorded: list[str], sent: list[str]) -> float:
    """By words, so that a line with one changed word counts as nearly the same."""
    old, new = (" ".join(lines).split() for lines in (recorded, sent))
    return difflib.SequenceMatcher(None, old, new).quick_ratio()


def _lines(request: dict[str, Any]) -> list[str]:
    """A prompt's lines as they were typed, and everything else as JSON."""
    lines = []
    for name, value in sorted(request.items()):
        if turns_of({name: value}):
            for message in value:
                lines += _message_lines(message)
        else:
            lines += f"{name}: {json.dumps(value, indent=1, ensure_ascii=False)}".split("\n")
    return lines


def _message_lines(message: dict[str, Any]) -> list[str]:
    text = message["content"] if isinstance(message.get("content"), str) else None
    plain = ("role",) if text is None else ("role", "content")
    others = {name: value for name, value in message.items() if name not in plain}
    extra = [json.dumps(others, ensure_ascii=False)] if others else []
    return [f"[{message.get('role') or message.get('type')}]", *(text or "").split("\n"), *extra]
