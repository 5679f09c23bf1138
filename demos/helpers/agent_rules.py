"""Plan with no model, as lesson 01a did: for `--rules`, in lesson 09b and the service.

A task is taken only if fixed patterns account for every word of it. The danger lies in their
blanks, which could swallow a further order. So each kind of blank has a reader, in
`agent_rule_blanks.py`, and a clause whose blank holds more than it should is not understood.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from . import agent_rule_blanks as readers
from .agent_rule_blanks import LIST, PREVIOUS, QUOTED, RESULT, Unclear
from .agent_steps import MOST_STEPS, Step, quoted, referred_to

HELP = (
    "The rules know: calculate ..., check the weather in ..., add ... to my todo list, list my "
    "todos, complete todo N, delete todo N, search for ..., remember ... as ..., recall ..., and "
    "decide ..., joined by 'and' or 'then'. Put text in quotes to have it taken as it is."
)
TODO = rf"(?:to-?do|item|task) #?(?P<id>\d{{1,9}})(?: (?:from|on|in) {LIST})?"
NUMBER = rf"(?:{RESULT}|-?[\d.]+)"
RULES = [  # A tool, and a pattern. Each named group is a kind of blank.
    ("todo_add", rf"(?:add|put) (?P<item>.+) (?:to|on) {LIST}"),
    ("todo_add", r"add (?:a )?to-?do(?::| to)? (?P<text>.+)"),
    ("todo_list", rf"(?:list|show|get|what(?: is|'s| are)(?: on| in)?)(?: me)?(?: all)? {LIST}"),
    ("todo_update", rf"mark {TODO}(?: as)? (?P<done>done|completed?)"),
    ("todo_update", rf"(?P<done>complete) {TODO}"),
    ("todo_update", rf"(?:rename|update|change) {TODO} to (?P<text>.+)"),
    ("todo_delete", rf"(?:delete|remove) {TODO}"),
    (
        "weather",
        r"(?:(?:check|get|show|(?:what|how)(?: is|'s)) )?(?:the )?"
        r"weather (?:like )?(?:in|for|at) (?P<location>.+)",
    ),
    ("recall", rf"(?:recall|show|what (?:was|is)) (?P<key>{RESULT})"),
    ("recall", r"(?:recall|what is my) (?P<key>.+)"),
    ("remember", r"remember that (?!as )(?P<key>.+?) is (?P<value>.+)"),
    ("remember", rf"remember (?!{RESULT} as )my (?P<key>.+?) as (?P<value>.+)"),
    (
        "remember",
        rf"remember (?!that (?!as |result |answer ))(?P<literal>{QUOTED}|.+?) as (?P<key>.+)",
    ),
    ("calculator", rf"(?P<expression>(?:multiply|divide) {NUMBER} by -?[\d.]+)"),
    ("calculator", rf"(?P<expression>(?:add|subtract) -?[\d.]+ (?:to|from) {NUMBER})"),
    ("calculator", r"(?:calculate|compute|evaluate|what(?: is|'s)(?= [-(\d])) (?P<expression>.+)"),
    ("search", r"search(?: the (?:docs|documents))?(?: for)? (?P<query>.+)"),
    ("search", r"find information (?:about|on) (?P<query>.+)"),
    ("search", r"(?:look up|find) (?P<sought>.+)"),
    ("reason", r"(?P<question>(?:think about|decide) .+)"),
]
# For each kind of blank: the argument that it fills, and its reader.
BLANKS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "item": ("text", readers.item),
    "text": ("text", readers.phrase),
    "value": ("value", readers.value),
    "literal": ("value", readers.literal),
    "query": ("query", readers.phrase),
    "sought": ("query", readers.sought),
    "question": ("question", readers.question),
    "key": ("key", readers.key),
    "location": ("location", readers.place),
    "expression": ("expression", readers.expression),
    "id": ("id", int),
    "done": ("done", bool),
}
JOINT = re.compile(rf"{QUOTED}|(?P<joint>(?:{readers.JOINT})+)", re.IGNORECASE)
POLITE = re.compile(
    r"^(?:(?:please|can you|could you|also|first|next|now|finally),? )+|,? please$", re.IGNORECASE
)
MOST_PIECES = 12  # Of one clause: "add salt, pepper and oil to my todo list" has three.


def plan_by_rules(task: str) -> list[Step]:
    """Steps for all of the task. Raises ValueError, with the first part that has none."""
    task = re.sub(r"[^\S\n]+", " ", task.replace(PREVIOUS, " ").replace("’s ", "'s ")).strip()
    task = re.sub(r"(?:[.?;]|(?<![\d!])!)+$", "", task)
    joints = [found.span() for found in JOINT.finditer(task) if found["joint"]]
    starts, ends = [0, *(end for _, end in joints)], [*(start for start, _ in joints), len(task)]
    plans: dict[int, list[Step]] = {0: []}  # The steps for the first so many pieces.
    for first in range(len(starts)):
        if first not in plans or len(plans[first]) > MOST_STEPS:
            continue
        for last in range(first, min(first + MOST_PIECES, len(ends))):
            clause = POLITE.sub("", task[starts[first] : ends[last]])
            after = task[ends[last] : ends[min(last + 1, len(ends) - 1)]]
            if last + 1 not in plans and (steps := _with_clause(plans[first], clause, after)):
                plans[last + 1] = steps
    if (understood := max(plans)) == len(starts) or len(plans[understood]) > MOST_STEPS:
        return plans[understood]
    part = task[starts[understood] : ends[understood]] or task
    raise ValueError(f"This part was not understood: {quoted(part)}. {HELP}")


def _with_clause(steps: list[Step], clause: str, after: str) -> list[Step] | None:
    for tool, pattern in RULES:
        if found := re.fullmatch(pattern, clause, re.IGNORECASE):
            with suppress(Unclear):
                blanks = found.groupdict()
                if "text" in blanks:
                    readers.refuse_running_on(blanks["text"], after)
                arguments = {BLANKS[kind][0]: BLANKS[kind][1](blanks[kind]) for kind in blanks}
                return _linked(steps, {"tool": tool, "arguments": arguments}, blanks)
    return None


def _linked(steps: list[Step], step: Step, blanks: dict[str, str]) -> list[Step]:
    """The steps with one more, whose "it" or "the result" now names an earlier step."""
    given = step["arguments"]
    if not any(PREVIOUS in str(value) for value in given.values()):
        if any(not earlier["tool"].startswith("todo_") for earlier in steps):
            for kind in blanks.keys() & {"item", "text", "value", "literal", "query", "sought"}:
                readers.refuse_pointing_back(blanks[kind], opening_too=step["tool"] != "search")
        return [*steps, step]
    steps = steps or [{"tool": "recall", "arguments": {"key": "last_result"}}]
    source = len(steps)
    if steps[-1]["tool"].startswith("todo_"):  # "It" is still what went on the list, if anything.
        source = max(referred_to(steps[-1]["arguments"]), default=0)
    if not source or (steps[source - 1]["tool"] == "search" and step["tool"] != "remember"):
        raise Unclear
    named = {
        name: value.replace(PREVIOUS, f"{{step{source}}}") if isinstance(value, str) else value
        for name, value in given.items()
    }
    return [*steps, step | {"arguments": named}]
