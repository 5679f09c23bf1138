"""What to try after a tool fails. Left alone, a small model makes the same call again."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from zoneinfo import available_timezones

from ladder.finished.agent.guided.ids import key_of, only_reads
from ladder.finished.agent.guided.subtasks import LIKELY
from ladder.finished.calls.schemas import parameters
from ladder.finished.calls.tool import Call, Tool
from ladder.finished.context.offered_tools import matching

NO_FILE = re.compile(r"no such file|not found|not exist", re.IGNORECASE)


@dataclass(frozen=True)
class Advice:
    need: str  # What the model's next note says.
    lookups: set[str] = field(default_factory=set)  # If any, it has to call one of these.


def advise(
    call: Call, tool: Tool, cause: str, question: str, tools: Sequence[Tool]
) -> Advice | None:
    """Advice only ever leads to a lookup: code does not push the model into another change."""
    siblings = [other for other in tools if other.server == tool.server]
    if isinstance(path := call.arguments.get("path"), str):
        if NO_FILE.search(cause):
            listers = taking_a_path("list", siblings)
            need = f"to see which files are in {PurePath(path).parent}"
            return Advice(need, listers) if listers and path not in question else None
        if not only_reads(tool) and (readers := taking_a_path("read", siblings)):
            return Advice(f"to read {path} first", readers)
    if not only_reads(tool) or key_of(tool):
        return None
    cities = [value for name, value in call.arguments.items() if "zone" in name.lower()]
    if names := [f"{zone} for {city}" for city in cities for zone in _zones(str(city))[:1]]:
        return Advice(f"to write {', and '.join(names)}", {tool.name})
    others = [other for other in tools if only_reads(other) and other.name != tool.name]
    if "path" in call.arguments:  # Every other tool would fail on that path too.
        others = [other for other in others if other not in siblings]
    if likely := [other.name for other in matching(question, others)[:LIKELY]]:
        return Advice(f"another tool, such as {' or '.join(likely)}")
    return None


def taking_a_path(verb: str, tools: Sequence[Tool]) -> set[str]:
    """The lookups with this verb in their name, such as `read_file` for "read"."""
    named = (tool for tool in tools if verb in tool.name.lower())
    return {tool.name for tool in named if only_reads(tool) and "path" in parameters(tool)}


def _zones(place: str) -> list[str]:
    """["Asia/Hong_Kong"] for "hong kong". The model writes the city, and cannot mend it."""
    known = available_timezones()
    ending = f"/{place.rpartition('/')[2]}".replace(" ", "_").lower()
    return [] if place in known else sorted(zone for zone in known if zone.lower().endswith(ending))
