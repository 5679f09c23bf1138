"""Find calls that a model wrote in its own family's format, and its server passed on as text."""

import ast
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ladder.errors import BadReply
from ladder.finished.calls.arguments import check_call
from ladder.finished.calls.json_text import find_objects
from ladder.finished.calls.tool import Call, Tool
from ladder.finished.replies.json_calls import ARGUMENT_KEYS, NAME_KEYS, WRAPPERS, read_call
from ladder.finished.replies.labels import OBSERVATION
from ladder.text import as_text

# What opens a call in one family or another. In backticks, it is only being talked about.
MARK = re.compile(
    r"(?<!`)(?:<[|｜/]?[\w:|｜▁]{0,20}(?:tool|function)[_▁ ]?(?:call|use|code)|<tools>"
    r"|<function[= ]"
    r"|<[\w:|｜]{0,20}invoke name|<\|(?:python_tag|python_start|action_start|START_ACTION)"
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
FENCE = re.compile(r"\A```\w*|```\Z")
NOT_A_CALL = (
    "You wrote a call as text, so it did not run. Make it as a real tool call, or answer in words."
)


def stray_calls(text: str, tools: Sequence[Tool]) -> list[Call]:
    """No calls for an ordinary answer. BadReply for a call that cannot be read with certainty."""
    mark = MARK.search(text)
    body = text[mark.start() :] if mark else text
    body = FENCE.sub("", MADE_UP_RESULT.split(OBSERVATION.split(body)[0])[0].strip()).strip()
    # With no mark, a call amid prose may be an example or a quotation, so it does not run.
    if mark or body.startswith(("{", "[")):
        calls = _tagged(body) or _json(body, tools) or _named_json(body, tools) or _python(body)
    else:
        calls = [call for call in _python(body) if call.tool in {tool.name for tool in tools}]
    if not calls and (mark or _has_call_on_a_line(text, tools)):
        raise BadReply(NOT_A_CALL)
    return [check_call(call, tools) for call in calls]


def _tagged(text: str) -> list[Call]:
    calls = []
    for name, inside in TAGGED_CALL.findall(text):
        pairs = TAGGED_ARGUMENT.findall(inside)
        if TAGGED_ARGUMENT.sub("", inside).strip() or len(dict(pairs)) < len(pairs):
            raise BadReply(NOT_A_CALL)  # An argument would be lost.
        calls.append(Call(name, dict(pairs)))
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
        known = any(tool.name in names for tool in tools)
        return known or any(isinstance(found.get(key), dict) for key in ARGUMENT_KEYS)
    wrapped = (found[key] for key in WRAPPERS if key in found)
    inner = (item for value in wrapped for item in (value if isinstance(value, list) else [value]))
    return any(isinstance(item, dict) and _is_call(item, tools) for item in inner)


def _named_json(text: str, tools: Sequence[Tool]) -> list[Call]:
    """A tool's name, then markup, then its arguments: Mistral, DeepSeek, Kimi, gpt-oss, Llama."""
    before, brace, _ = text.partition("{")
    named = [tool for tool in tools if tool.name in re.findall(r"[\w-]+", before)]
    if not (brace and MARK.match(text) and len(named) == 1) or "(" in before:
        return []
    return [Call(named[0].name, arguments) for arguments in _objects(text)[:1]]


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
    starts = rf"^[\s\[]*(?:functions\.)?(?:{names})(?:\(|\s*\{{)|<(?:{names})>\s*[<{{]"
    labelled = rf"^\W*(?:action|function.call|tool.call)\W+(?:{names})\b"
    cut_off = rf'\{{\s*["\'](?:{"|".join(NAME_KEYS)})["\']\s*:\s*["\'](?:{names})["\']\s*,\s*["\']'
    keys = "|".join(ARGUMENT_KEYS)
    pattern = f"{starts}|{labelled}|{cut_off}(?:{keys})"
    in_prose = any(_is_call(found, tools) for found in _objects(text))
    return in_prose or bool(re.search(pattern, text, re.IGNORECASE | re.MULTILINE))


def _objects(text: str) -> list[dict[str, Any]]:
    with suppress(BadReply):
        return list(find_objects(text))
    return []
