"""Read the line protocol: THINK, CHECK, then FUNCTION_CALL, FINAL_ANSWER or FALLBACK."""

import re
from collections.abc import Sequence
from typing import Any

from ladder.errors import BadReply
from ladder.finished.calls.arguments import check_call, find_tool, read_number
from ladder.finished.calls.schemas import alternatives, parameters
from ladder.finished.calls.tool import Call, Tool
from ladder.finished.replies.json_calls import SEVERAL
from ladder.finished.replies.labels import (
    cut_invented,
    label_pattern,
    only_answer,
    refuse_misspelt_label,
    sections,
    texts,
)
from ladder.finished.replies.reading import Answer, Decline, Reading, without_reasoning
from ladder.text import shorten

LABELS = label_pattern(
    "think", "check", "function call", "fallback", "final answer", "automation done"
)
CALL = label_pattern("function call")
CALL_TEXT = re.compile(r'(?>(?:"[^"]*+"|[^\n"]++|\n(?=[ \t]*+\|))*)')
FIELD = re.compile(r'(?:\s*+(?:\w++=)?"[^"]*+")?[^|]*+')  # A quoted value may hold a bar.


def read_lines(text: str, tools: Sequence[Tool]) -> Reading:
    """A call wins over an answer in the same reply: that answer came before any result."""
    found = sections(without_invention(text), LABELS)
    for body in texts(found, "function call"):
        _require_whole(body)
    if calls := {_call_line(body) for body in texts(found, "function call")}:
        if len(calls) > 1:
            raise BadReply(SEVERAL)
        name, *values = _fields(calls.pop())
        tool = find_tool(name, tools)
        return check_call(Call(tool.name, _bind(values, tool)), tools)
    refuse_misspelt_label(without_reasoning(text), "FUNCTION_CALL")
    answers, reasons = texts(found, "final answer"), texts(found, "fallback")
    if answers and reasons:
        raise BadReply("The reply holds both FINAL_ANSWER and FALLBACK. Give one.")
    if answers:
        return Answer(only_answer([_unbracket(answer) for answer in answers]))
    if reasons:
        return Decline(_unbracket(reasons[0]))
    raise BadReply("The reply has no FUNCTION_CALL, FINAL_ANSWER or FALLBACK line. Write one.")


def without_invention(text: str) -> str:
    return cut_invented(without_reasoning(text), CALL)


def lines_history(text: str) -> str:
    """The turn as the history keeps it: up to the end of the call's line."""
    text = without_invention(text)
    if call := CALL.search(text):
        before = re.split(r"(?im)^[ \t*-]*+FINAL.ANSWER", text[: call.start()])[0]
        return f"{before}FUNCTION_CALL: {_call_line(text[call.end() :].strip())}"
    return text


def _call_line(body: str) -> str:
    """The call, which ends at a line break unless a quote is open or a bar comes next."""
    line = body[: next(CALL_TEXT.finditer(body)).end()].strip()
    for mark in ("**", "`"):
        if line.startswith(mark) and line.endswith(mark):
            line = line[len(mark) : -len(mark)]
    return line


def _require_whole(body: str) -> None:
    end = next(CALL_TEXT.finditer(body)).end()
    if body[end : end + 1] == '"':
        raise BadReply("The output is truncated: a quote is never closed.")
    ends_in_text = "|" in body[:end] and not re.search(r'[\d\]}"`]$', body[:end].rstrip())
    if ends_in_text and re.match(r"\n[^\S\n]*+[^\s`]", body[end:]):
        raise BadReply("Text follows the call. Put an argument of several lines in double quotes.")


def _fields(line: str) -> list[str]:
    fields, position = [], 0
    while position <= len(line) and (match := FIELD.match(line, position)):
        fields.append(match[0].strip())
        position = match.end() + 1
    return fields


def _bind(values: list[str], tool: Tool) -> dict[str, Any]:
    """Give each value its argument's name. They are text here; the schema converts them later."""
    known = parameters(tool)
    names = list(known)
    while values and not values[-1]:
        values.pop()
    if len(names) == 1 and len(values) > 1 and not any("[" in value for value in values):
        forms = alternatives(known[names[0]], tool.schema)
        if all(form.get("type") == "array" for form in forms):
            return {names[0]: values}
    if len(values) > len(names):
        raise BadReply(
            f"Surplus arguments: {tool.name} takes {len(names)} ({', '.join(names)}), "
            f"but got {len(values)}. Nothing was run."
        )
    arguments: dict[str, Any] = {}
    for name, value in zip(names, values, strict=False):
        key, equals, rest = value.partition("=")
        if equals and key.strip() in known:
            name, value = key.strip(), rest.strip()
        if name in arguments:
            raise BadReply(f"Argument {name} is given twice.")
        if value:
            quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "\"'"
            arguments[name] = value[1:-1] if quoted else value
    return arguments


def _unbracket(body: str) -> str:
    body = body.strip(" \t\r\n`*")
    if not body.startswith("["):
        return body
    if "]" not in body:
        raise BadReply(f"The output is truncated: {shorten(body)} is never closed.")
    first, _, rest = body[1:].partition("]")
    if read_number(first) is not None and "[" not in rest:
        return first.strip()  # The rest is a remark.
    is_wrapped = body.rstrip(".").endswith("]") and ("[" in first or "[" not in rest)
    return body[1 : body.rindex("]")].strip() if is_wrapped else body  # Not "[FILE] a.txt".
