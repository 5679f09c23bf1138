"""Find calls that a model wrote in its own family's format, and its server passed on as text."""

import ast
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ladder.errors import BadReply
from ladder.finished.calls.arguments import check_call
from ladder.finished.calls.json_text import find_objects, first_value
from ladder.finished.calls.schemas import parameters
from ladder.finished.calls.tool import Call, Tool
from ladder.finished.replies.json_calls import (
    ARGUMENT_KEYS,
    NAME_KEYS,
    REMARKS,
    WRAPPERS,
    read_call,
)
from ladder.finished.replies.labels import OBSERVATION
from ladder.text import as_text

# What opens a call in one family or another. In backticks, it is only being talked about.
MARK = re.compile(
    r"(?<!`)(?:<[|｜/]?[\w:|｜▁]{0,20}(?:tool|function)[_▁ ]?(?:call|use|code)|<tools>\s*[{\[]"
    r"|<function=|<(?:function|[\w:|｜]{0,20}invoke) name=|<use_mcp_tool>|✿FUNCTION✿"
    r"|<\|(?:python_tag|python_start|action_start|START_ACTION)"
    r"|\[TOOL_(?:CALLS|REQUEST)\]|\bto=functions\.|\bfunctools\[)|```tool_(?:code|call)",
    re.IGNORECASE,
)
MADE_UP_RESULT = re.compile(
    r"<[|｜]?(?:tool|function)[_▁](?:response|result|output)|\[TOOL_RESULTS"
)
# Formats with a tag for each argument: Qwen's, Anthropic's and GLM's.
TAGGED_CALL = re.compile(
    r'<(?:function=|function name="|invoke name="|tool_call>\s*)([\w.-]+)"?>?(?=\s*<)'
    r"(.*?)</(?:function|invoke|tool_call)>",
    re.DOTALL,
)
TAGGED_ARGUMENT = re.compile(
    r'<(?:parameter=|parameter name="|arg_key>)([^<>"]+)(?:"?>|</arg_key>\s*<arg_value>)'
    r"\n?(.*?)\n?</(?:parameter|arg_value)>",
    re.DOTALL,
)
TAG_OPENING = re.compile(r"<function=|<(?:function|invoke) name=|<tool_call>\s*[\w.-]+\s*<")
FENCE = re.compile(r"\A```\w*|```\Z")
NOT_A_CALL = (
    "You wrote a call as text, so it did not run. Make it as a real tool call, or answer in words."
)


def calls_in_text(text: str, tools: Sequence[Tool], results: str = "") -> list[Call]:
    """No calls for an ordinary answer. BadReply for a call that cannot be read with certainty.

    A call that is copied from the tools' `results` is a quotation, and never runs.
    """
    mark = MARK.search(text)
    before, body = (text[: mark.start()], text[mark.start() :]) if mark else ("", text)
    body = FENCE.sub("", before_any_result(body)).strip()
    if _letters(body.partition("```")[0] or body) in _letters(results) and _letters(body):
        return []
    # A call amid prose may be an example, unless a mark opens it outside any fence.
    if before.count("```") % 2 and FENCE.sub("", before).strip():
        calls = []
    elif mark or body.startswith(("{", "[")):
        calls = _tagged(body) or _named_json(body, tools) or _json(body, tools) or _python(body)
    else:
        calls = [call for call in _python(body) if call.tool in {tool.name for tool in tools}]
    if not calls and (mark or _has_call_on_a_line(text, tools) or _ends_in_a_call(body, tools)):
        raise BadReply(NOT_A_CALL)
    return [check_call(call, tools) for call in calls]


def before_any_result(text: str) -> str:
    """A result in the same reply as its call is made up."""
    before = MADE_UP_RESULT.split(OBSERVATION.split(text)[0])[0]
    return text if before == text else before.strip()


def _letters(text: str) -> str:
    return re.sub(r"\\[nrt]|\W", "", text)  # The same, however it is escaped and indented.


def _tagged(text: str) -> list[Call]:
    calls = []
    for name, inside in TAGGED_CALL.findall(text):
        pairs = TAGGED_ARGUMENT.findall(inside)
        if TAGGED_ARGUMENT.sub("", inside).strip() or len(dict(pairs)) < len(pairs):
            raise BadReply(NOT_A_CALL)  # An argument would be lost.
        calls.append(Call(name, dict(pairs)))
    if 0 < len(calls) < len(TAG_OPENING.findall(text)):
        raise BadReply(NOT_A_CALL)  # The last is cut off.
    return calls


def _json(text: str, tools: Sequence[Tool]) -> list[Call]:
    found = _objects(text)
    return [read_call(as_text(item), tools) for item in found if _is_call(item, tools)]


def _is_call(found: dict[str, Any], tools: Sequence[Tool]) -> bool:
    """A `name` alone is not enough: `{"name": "Ann", "age": 3}` is an answer."""
    names = [found[key] for key in NAME_KEYS if isinstance(found.get(key), str)]
    if "description" in found and "arguments" not in found:  # A tool's entry, or a list of them.
        return False
    if names:
        has_arguments = any(isinstance(found.get(key), dict) for key in ARGUMENT_KEYS)
        usual = {*NAME_KEYS, *ARGUMENT_KEYS, *REMARKS}
        if not (named := [tool for tool in tools if tool.name in names]):
            return has_arguments and found.keys() <= usual
        others = found.keys() - usual
        return has_arguments or not others or bool(others & parameters(named[0]).keys())
    wrapped = (found[key] for key in WRAPPERS if key in found)
    inner = (item for value in wrapped for item in (value if isinstance(value, list) else [value]))
    return any(isinstance(item, dict) and _is_call(item, tools) for item in inner)


def _named_json(text: str, tools: Sequence[Tool]) -> list[Call]:
    """A tool's name, then markup, then its arguments: Mistral, DeepSeek, Kimi, gpt-oss, Llama."""
    calls: list[Call] = []
    while MARK.match(text) or calls:
        before, brace, rest = text.partition("{")
        named = [tool for tool in tools if tool.name in re.findall(r"[\w-]+", before)]
        if brace and len(named) == 1 and "(" not in before:
            arguments, text = first_value(brace + rest)
            calls.append(Call(named[0].name, arguments))
        elif calls and (brace or named):
            raise BadReply(NOT_A_CALL)  # One of several would be lost.
        else:
            break
    return calls


def _python(text: str) -> list[Call]:
    """`name(key=value)`, or a list of those. Values are literals, and nothing is evaluated."""
    with suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        tree = ast.parse(re.sub(r"^<[^<>]+>|<[^<>]+>$", "", text).strip(), mode="eval").body
        calls = []
        for node in tree.elts if isinstance(tree, ast.List) else [tree]:
            if not isinstance(node, ast.Call) or node.args:
                return []
            arguments = {str(word.arg): ast.literal_eval(word.value) for word in node.keywords}
            calls.append(Call(ast.unparse(node.func), arguments))
        return calls
    return []


def _has_call_on_a_line(text: str, tools: Sequence[Tool]) -> bool:
    names = "|".join(re.escape(tool.name) for tool in tools) or "(?!)"
    no_words_after = r"(?![^\n]{0,500}\)[^()\n\w]*+\w[^()\n]*+$)"  # Not "add(2, 3) gave 5."
    opening = rf"(?:{names})(?:\({no_words_after}|\s*\{{)"
    starts = rf"^[\s\[]*(?:functions\.)?{opening}|<(?:{names})>\s*[<{{]"
    labelled = rf"^\W*(?:action|function.call|tool.call)\W+(?:{names})\b(?! [a-z])"
    cut_off = rf'\{{\s*["\'](?:{"|".join(NAME_KEYS)})["\']\s*:\s*["\'](?:{names})["\']\s*,\s*["\']'
    keys = "|".join(ARGUMENT_KEYS)
    pattern = f"{starts}|{labelled}|{cut_off}(?:{keys})"
    known = (found for found in _objects(text) if re.search(f'"(?:{names})"', as_text(found)))
    in_prose = any(_is_call(found, tools) for found in known)
    return in_prose or bool(re.search(pattern, text, re.IGNORECASE | re.MULTILINE))


def _ends_in_a_call(text: str, tools: Sequence[Tool]) -> bool:
    """In any format: a tool's name, soon an argument's, and no sentence to finish."""
    if not text.endswith(("}", ")", "]", ">")):
        return False
    for tool in tools:
        keys = "|".join(map(re.escape, parameters(tool))) or "(?!)"
        given = rf"""(?:(?!description).){{0,80}}?\b(?:{keys})(?:["']\s*[:>]|[=>])"""
        empty = r"""["':\s]*+(?:\{\s*+\}|\(\))\W*+\Z"""
        if re.search(rf"\b{re.escape(tool.name)}\b(?:{given}|{empty})", text, re.DOTALL):
            return True
    return False


def _objects(text: str) -> list[dict[str, Any]]:
    with suppress(BadReply):
        return list(find_objects(text))
    return []
