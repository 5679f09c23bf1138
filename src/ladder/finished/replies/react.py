"""Read a ReAct reply: Thought, then Action and Action Input, or Final Answer."""

import ast
import json
import re
import warnings
from collections.abc import Sequence

from ladder.errors import BadReply
from ladder.finished.calls.arguments import check_call, find_tool
from ladder.finished.calls.json_text import find_objects
from ladder.finished.calls.schemas import parameters
from ladder.finished.calls.tool import Call, Tool
from ladder.finished.replies.json_calls import SEVERAL
from ladder.finished.replies.labels import (
    cut_invented,
    is_nothing,
    label_pattern,
    only_answer,
    refuse_misspelt_label,
    sections,
    texts,
)
from ladder.finished.replies.reading import Answer, Decline, Reading, without_reasoning

LABELS = label_pattern("thought", "action input", "action", "final answer", "fallback")
ACTION = label_pattern("action")
CLAIMED_RESULT = re.compile(r"=[-\d.,$ ]++$")
JSON_WORDS = {"true": True, "false": False, "null": None}


def read_react(text: str, tools: Sequence[Tool]) -> Reading:
    """An action wins over an answer in the same reply: that answer came before any result."""
    found = sections(without_invention(text), LABELS)
    if actions := texts(found, "action"):
        inputs = texts(found, "action input")
        if len(actions) > 1 or len(inputs) > 1:
            raise BadReply(SEVERAL)
        return _call(actions[0], "".join(inputs), tools)
    refuse_misspelt_label(without_reasoning(text), "Action")
    if answers := [item.text for item in found if item.label == "final answer" and item.text]:
        return Answer(only_answer(answers))
    if reasons := texts(found, "fallback"):
        return Decline(reasons[0])
    raise BadReply(
        "The reply has no action and no final answer. Write `Action:` and `Action Input:`, "
        "or `Final Answer:`."
    )


def without_invention(text: str) -> str:
    return cut_invented(without_reasoning(text), ACTION)


def react_history(text: str, call: Call) -> str:
    """The turn as the history keeps it: the first thought and the call, and nothing after."""
    thoughts = texts(sections(ACTION.split(without_reasoning(text))[0], LABELS), "thought")
    lines = [f"Thought: {thought}" for thought in thoughts[:1]]
    arguments = json.dumps(call.arguments, ensure_ascii=False)
    return "\n".join([*lines, f"Action: {call.tool}", f"Action Input: {arguments}"])


def _call(action: str, given: str, tools: Sequence[Tool]) -> Call:
    name, bracket, rest = action.partition("(")
    tool = find_tool(name, tools)
    if not bracket:
        return check_call(Call(tool.name, _arguments(given, tool)), tools)
    call = check_call(Call(tool.name, _in_brackets(bracket + rest, tool)), tools)
    if given and _call(name, given, tools) != call:
        raise BadReply("Action and Action Input disagree. Put only the tool's name after Action.")
    return call


def _in_brackets(text: str, tool: Tool) -> dict[str, object]:
    """`Action: add(2, b=3)` has one plain meaning too. It is parsed, and never evaluated."""
    source = "tool" + CLAIMED_RESULT.sub("", text.strip("`\n "))
    try:
        with warnings.catch_warnings(action="ignore"):
            written = ast.parse(source, mode="eval").body
        if not (isinstance(written, ast.Call) and isinstance(written.func, ast.Name)):
            raise ValueError("not one call")
        values = [_literal(node) for node in written.args]
        named = {str(word.arg): _literal(word.value) for word in written.keywords}
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError) as error:
        raise BadReply(
            "Put only the tool's name after Action, and its arguments after Action Input."
        ) from error
    names = list(parameters(tool))
    arguments = dict(zip(names, values, strict=False)) | named
    if len(arguments) < len(written.args) + len(written.keywords):
        raise BadReply(f"Surplus or repeated arguments: {tool.name} takes {', '.join(names)}.")
    return arguments


def _literal(node: ast.expr) -> object:
    """A value that JSON can carry, in Python's spelling or in JSON's."""
    match node:
        case ast.Name(id=word) if word in JSON_WORDS:
            return JSON_WORDS[word]
        case ast.List(elts=items):
            return [_literal(item) for item in items]
        case ast.Dict(keys=keys, values=items) if all(keys):  # `**more` has no key.
            pairs = zip(filter(None, keys), items, strict=True)
            return {str(_literal(key)): _literal(item) for key, item in pairs}
    return json.loads(json.dumps(ast.literal_eval(node), allow_nan=False))


def _arguments(text: str, tool: Tool) -> dict[str, object]:
    if objects := list(find_objects(text)):
        if any(other != objects[0] for other in objects):
            raise BadReply(SEVERAL)
        return objects[0]
    if is_nothing(text):
        return {}
    if len(names := list(parameters(tool))) == 1 and "\n" not in text:
        return {names[0]: text.strip("`\"'")}  # One bare value can only be the one argument.
    raise BadReply(f"Action Input must be a JSON object with the keys: {', '.join(names)}.")
