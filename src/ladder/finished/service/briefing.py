"""What a model is told of an agent's memory and todos: all of it, or what bears on the task."""

from typing import Any

from ladder.finished.context.relevance import ranked
from ladder.text import as_text, shorten

MOST_LINES = 30  # Of each kind.
LONGEST_LINE = 200


def briefing(task: str, values: dict[str, Any], todos: list[dict[str, Any]]) -> str:
    remembered = [f"{as_text([key])[1:-1]} = {as_text([values[key]])[1:-1]}" for key in values]
    listed = [f"{t['id']}. {t['text']}{' (done)' if t['done'] else ''}" for t in todos]
    return f"Memory:{_some(task, remembered)}\nTodo list:{_some(task, listed)}"


def _some(task: str, lines: list[str]) -> str:
    """Those that share words with the task, and then the newest."""
    lines = [shorten(" ".join(line.split()), LONGEST_LINE) for line in lines]
    wanted = dict.fromkeys([*ranked(task, lines), *reversed(range(len(lines)))])
    kept = [lines[at] for at in sorted(list(wanted)[:MOST_LINES])]
    if len(kept) < len(lines):
        kept.append(f"(and {len(lines) - len(kept)} more)")
    return "".join(f"\n{line}" for line in kept) or " empty"
