"""Plan with no model: cut a task into clauses, and match each against a few fixed patterns."""

import re
from collections.abc import Callable
from typing import Any

from ladder.finished.service.steps import Step

RESULT = r"(?:(?:the|that|my) (?:(?:last|previous|earlier) )?(?:result|answer)|that|it)"
LIST = r"(?:my |the )?(?:to-?dos?|to do)(?: list)?"
TODO = r"(?:to-?do|item|task) #?(\d{1,9})(?: (?:from|on|in) " + LIST + ")?"
VERBS = (
    "add|put|calculate|compute|what|check|get|show|list|search|find|look|remember|recall|mark|"
    "complete|delete|remove|rename|update|change|multiply|divide|subtract|think|decide"
)
QUOTED = r"""(?<!\w)(?:"[^"]*"|'.*?'(?!\w)|“[^”]*”|‘.*?’(?!\w))"""
JOINT = re.compile(
    rf"{QUOTED}|(?P<joint>(?:[,;.]? (?:and then|and|then)|[,;.]) (?:also )?(?=(?:{VERBS})\b))",
    re.IGNORECASE,
)
SIGNS = {"plus": "+", "minus": "-", "times": "*", "x": "*", "multiplied by": "*", "divided by": "/"}
SIGNS |= {"multiply": "*", "divide": "/", "add": "+", "subtract": "-", "to the power of": "**"}
PREVIOUS = "\0"  # Marks "the result" until we know which step that is.


def _value(text: str) -> str:
    if re.fullmatch(QUOTED, text):
        return text[1:-1]
    return PREVIOUS if re.fullmatch(RESULT, text, re.IGNORECASE) else text


def _expression(text: str) -> str:
    text = re.sub(rf"\b{RESULT}\b", PREVIOUS, _value(text), flags=re.IGNORECASE)
    return re.sub(rf"\b({'|'.join(SIGNS)})\b(?!\()", lambda word: SIGNS[word[0]], text)


def _key(text: str) -> str:
    return re.sub(r"^(?:my|the) ", "", _value(text).lower())


RULES: list[tuple[str, str, Callable[..., dict[str, Any]]]] = [
    (rf"(?:add|put) (.+) (?:to|on) {LIST}", "todo_add", lambda text: {"text": _value(text)}),
    (r"add (?:a )?to-?do(?::| to)? (.+)", "todo_add", lambda text: {"text": _value(text)}),
    (rf"(?:list|show|get|what(?: is|'s) (?:on|in))(?: me)?(?: all)? {LIST}", "todo_list", dict),
    (rf"mark {TODO}(?: as)? (?:done|completed?)", "todo_update", lambda n: {"id": n, "done": True}),
    (rf"complete {TODO}", "todo_update", lambda n: {"id": n, "done": True}),
    (
        rf"(?:rename|update|change) {TODO} to (.+)",
        "todo_update",
        lambda n, text: {"id": n, "text": _value(text)},
    ),
    (rf"(?:delete|remove) {TODO}", "todo_delete", lambda n: {"id": n}),
    (
        r"(?:(?:check|get|show|(?:what|how)(?: is|'s)) )?(?:the )?"
        r"weather (?:like )?(?:in|for|at) ((?:(?! (?-i:and [a-z])).)+)",
        "weather",
        lambda place: {"location": _value(place)},
    ),
    (rf"(?:recall|show|what (?:was|is)) {RESULT}", "recall", lambda: {"key": "last_result"}),
    (r"remember (.+) as (.+)", "remember", lambda v, k: {"key": _key(k), "value": _value(v)}),
    (r"remember that (.+?) is (.+)", "remember", lambda k, v: {"key": _key(k), "value": _value(v)}),
    (r"(?:recall|what is my) (.+)", "recall", lambda key: {"key": _key(key)}),
    (
        rf"(multiply|divide) ({RESULT}|-?[\d.]+) by (-?[\d.]+)",
        "calculator",
        lambda verb, a, b: {"expression": f"{_value(a)} {SIGNS[verb.lower()]} {b}"},
    ),
    (
        rf"(add|subtract) (-?[\d.]+) (?:to|from) ({RESULT}|-?[\d.]+)",
        "calculator",
        lambda verb, b, a: {"expression": f"{_value(a)} {SIGNS[verb.lower()]} {b}"},
    ),
    (
        r"(?:calculate|compute|evaluate|what(?: is|'s)(?= [-(\d])) (.+)",
        "calculator",
        lambda text: {"expression": _expression(text)},
    ),
    (
        r"(?:search(?: the (?:docs|documents))?(?: for)?|look up|"
        r"find(?: information (?:about|on))?) (.+)",
        "search",
        lambda text: {"query": _value(text)},
    ),
    (r"((?:think about|decide) .+)", "reason", lambda question: {"question": question}),
]


def plan_by_rules(task: str) -> list[Step]:
    """Steps for every clause, or none at all: half a task is never run."""
    steps: list[Step] = []
    for clause in _clauses(task):
        if not (step := _match(clause)):
            return []
        if any(PREVIOUS in str(value) for value in step["arguments"].values()):
            steps = steps or [{"tool": "recall", "arguments": {"key": "last_result"}}]
            for name, value in step["arguments"].items():
                if isinstance(value, str):
                    step["arguments"][name] = value.replace(PREVIOUS, f"{{step{len(steps)}}}")
        steps.append(step)
    return steps


def _match(clause: str) -> Step | None:
    for pattern, tool, arguments in RULES:
        if found := re.fullmatch(pattern, clause, re.IGNORECASE):
            return {"tool": tool, "arguments": arguments(*found.groups())}
    return None


def _clauses(task: str) -> list[str]:
    task = " ".join(task.replace(PREVIOUS, " ").split())
    task = re.sub(
        r"^(?:please|can you|could you) |,? please(?=\W*$)", "", task, flags=re.IGNORECASE
    )
    clauses, start = [], 0
    for found in JOINT.finditer(task):
        clause = task[start : found.start()]
        # "add wash and check the van to my todo list" is one clause: its first half is no task.
        if found["joint"] and _match(clause):
            clauses.append(clause)
            start = found.end()
    last = re.sub(r"(?:[.?]|(?<![\d!])!)+$", "", task[start:])
    unplanned = any(found["joint"] for found in re.finditer(rf"{QUOTED}|(?P<joint> then )", last))
    return [*clauses, "" if unplanned else last]
