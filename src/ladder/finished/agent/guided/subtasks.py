"""Split a request into the things that it asks for. A small model does one, and stops."""

import re
from collections.abc import Sequence

from ladder.finished.agent.guided.ids import READING, only_reads
from ladder.finished.calls.tool import Tool
from ladder.finished.context.offered_tools import SAID_OTHERWISE, matching

CHANGING = (
    "add append book cancel change commit copy create delete edit fix forget make move note put "
    "record remember remove rename replace save send set stage store switch update write"
)
VERB = "|".join({*CHANGING.split(), *READING.split(), *SAID_OTHERWISE, "check", "see", "tell"})
JOINT = re.compile(
    rf"""(?<!\w)'[^']*'(?!\w) | "[^"]*"  # Passed over: a quotation holds no order.
    | (?P<joint> (?:[,.;] | \ and | \ then) (?:\ (?:and|then|also|please))* \s )
      (?=(?:{VERB})\b)""",
    re.IGNORECASE | re.VERBOSE,
)
POLITE = re.compile(r"(?:(?:please|now|(?:can|could|would) you),? )*", re.IGNORECASE)
LONGEST = 600  # Characters. A longer request holds a document, whose sentences are no orders.
LIKELY = 3


def subtasks(request: str) -> list[str]:
    """["Read a.txt", "save its title"] for "Read a.txt and save its title."."""
    if len(request) > LONGEST:
        return []
    parts, start = [], 0
    for found in JOINT.finditer(request):
        if found["joint"]:
            parts.append(request[start : found.start()])
            start = found.end()
    return [POLITE.sub("", part, count=1).rstrip(" .?") for part in [*parts, request[start:]]]


def tools_for_change(subtask: str, tools: Sequence[Tool]) -> list[Tool]:
    """If the subtask is to change something, the tools that are likeliest to do it."""
    if subtask.partition(" ")[0].lower() not in CHANGING.split():
        return []
    return matching(subtask, [tool for tool in tools if not only_reads(tool)])[:LIKELY]
