"""Lesson 09b's planner for `--rules`: fixed patterns in place of a model, as in lesson 01a."""

import re
from typing import Any

HELP = (
    "The rules know: calculate ..., check the weather in ..., add ... to my todo list, list my "
    "todos, complete todo N, rename todo N to ..., delete todo N, search for ..., remember ... as "
    "..., recall ..., and decide ..., joined by 'and' or 'then'."
)
RESULT = (
    r"\b(?:the|that|my) (?:last |previous |earlier )?(?:result|answer|total)\b"
    r"|^(?:it|that|this)$"
)
LIST = r"(?:my |the )?(?:to-?dos?|to do)(?: list)?"
TODO = rf"(?:to-?do|item|task) #?(?P<id>\d{{1,9}})(?: (?:from|on|in) {LIST})?"
RULES = [  # A tool, and a pattern whose named groups are its arguments.
    ("todo_add", rf"(?:add|put) (?P<text>.+) (?:to|on) {LIST}"),
    ("todo_add", r"add (?:a )?to-?do(?::| to)? (?P<text>.+)"),
    ("todo_list", rf"(?:list|show|get|what(?: is|'s)(?: on| in)?)(?: me)?(?: all)? {LIST}"),
    ("todo_update", rf"(?P<done>complete) {TODO}"),
    ("todo_update", rf"mark {TODO}(?: as)? (?P<done>done|completed?)"),
    ("todo_update", rf"(?:rename|update|change) {TODO} to (?P<text>.+)"),
    ("todo_delete", rf"(?:delete|remove) {TODO}"),
    (
        "weather",
        r"(?:check |get |show |what is |what's )?(?:the )?weather (?:in|for) (?P<location>.+)",
    ),
    ("remember", r"remember that (?:my |the )?(?P<key>.+?) is (?P<value>.+)"),
    ("remember", rf"remember (?!{RESULT})my (?P<key>.+?) as (?P<value>.+)"),
    ("remember", r"remember (?P<value>.+) as (?:my |the )?(?P<key>.+)"),
    ("recall", r"(?:recall|what is my) (?:my )?(?P<key>.+)"),
    ("calculator", r"(?:calculate|compute|evaluate|what(?: is|'s)(?= [-(\d])) (?P<expression>.+)"),
    ("calculator", r"(?P<expression>(?:multiply|divide) .+ by .+)"),
    ("search", r"(?:search(?: the (?:docs|documents))?(?: for)?|look up|find) (?P<query>.+)"),
    ("reason", r"(?P<question>(?:think about|decide) .+)"),
]
VERBS = (
    "add|put|list|show|get|what|complete|mark|rename|update|change|delete|remove|check|remember|"
    "recall|calculate|compute|evaluate|multiply|divide|search|think|decide"
)
QUOTED = r"""(?<!\w)(?:"[^"]*"|'(?>(?:[^']|'(?=\w))*)'|“[^”]*”|‘(?>(?:[^’]|’(?=\w))*)’)"""
JOINT = rf"[,;.]? (?:and )?then |[;?] |(?:[,.]? and|[,.]) (?=(?:{VERBS})\b)"
SIGNS = {"plus": "+", "minus": "-", "times": "*", "x": "*", "multiplied by": "*", "divided by": "/"}


def plan_by_rules(task: str) -> list[dict[str, Any]]:
    """A step for every clause. Raises ValueError if one has none: half a task is never run."""
    task = re.sub(r"[.?;]?\s*\n", "; ", task.strip())
    task = re.sub(r"(?i)^please |[.?]+$", "", " ".join(task.split()))
    clauses = re.findall(rf"(?i)((?:{QUOTED}|.)+?)(?:{JOINT}|$)", task)
    steps: list[dict[str, Any]] = []
    for clause in clauses or [task]:
        matches = ((tool, re.fullmatch(pattern, clause, re.IGNORECASE)) for tool, pattern in RULES)
        tool, match = next(((tool, match) for tool, match in matches if match), ("", None))
        given = match.groupdict() if match else {}
        if not match or any(swallows(name, text, bool(steps)) for name, text in given.items()):
            raise ValueError(f"This part was not understood: {clause!r}. {HELP}")
        if not steps and any(refers_back(name, text) for name, text in given.items()):
            steps.append({"tool": "recall", "arguments": {"key": "last_result"}})
        source = max((n for n, s in enumerate(steps, 1) if "todo" not in s["tool"]), default=0)
        arguments = {name: argument(name, text, source) for name, text in given.items()}
        steps.append({"tool": tool, "arguments": arguments})
    return steps


def swallows(name: str, text: str, after_a_step: bool) -> bool:
    """Whether a blank may hold more than its pattern takes it for: an order, a condition, a sum."""
    if name == "expression":  # The calculator refuses what it cannot read, but too late.
        return bool(re.search(r"(?i)\b(?:and|if|unless)\b", text))
    if name == "question" or re.fullmatch(f"{QUOTED}|{RESULT}", text, re.IGNORECASE):
        return False
    signs = rf"\b(?:if|unless|but|my|list|{RESULT})\b|\d ?[*%]|['\"] and ['\"]"
    if name != "text":
        signs += r"|\b(?:and|or|it|today|tomorrow)\b|^the\b"
    elif after_a_step:
        signs += r"|^the\b|\b(?:it|that|this)\b"  # "The forecast" may be that step's result.
    return bool(re.search(signs, text, re.IGNORECASE))


def refers_back(name: str, text: str) -> bool:
    find = re.search if name == "expression" else re.fullmatch
    return name != "key" and bool(find(RESULT, text, re.IGNORECASE))


def argument(name: str, text: str, previous: int) -> Any:
    if refers_back(name, text):
        text = re.sub(RESULT, f"{{step{previous}}}", text, flags=re.IGNORECASE)
    text = text[1:-1] if re.fullmatch(QUOTED, text) else text
    match name:
        case "id":
            return int(text)
        case "done":
            return True
        case "key":
            return "last_result" if re.fullmatch(RESULT, text, re.IGNORECASE) else text.lower()
        case "expression":
            text = re.sub(r"(?i)^multiply (.+) by (.+)", r"(\1) * (\2)", text)
            text = re.sub(r"(?i)^divide (.+) by (.+)", r"(\1) / (\2)", text)
            text = re.sub(r"(?i)(?<=divided by )[\d.]+/[\d.]+", r"(\g<0>)", text)
            return re.sub(rf"\b({'|'.join(SIGNS)})\b", lambda word: SIGNS[word[0]], text.lower())
    return text
