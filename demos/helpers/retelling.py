"""A conversation with tool calls, retold as plain text that a small model can follow."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

Json = dict[str, Any]
REMINDER = 400  # Characters of a long request that are said a second time.
PIECE = 100  # Characters.
INDIC = "\u0900-\u0963\u0966-\u0dff"  # `\w` alone would break their words at each vowel sign.
WORD = rf"[\w@#/][\w{INDIC}@#/.:-]*(?<![.:])"  # Or a code, a time or a path.
PAIR = r'"(\w[^"\\]{0,40})": ?(?:"([^"\\]{1,60})|([\w.-]+|\[(?:]|[^][{}]{1,60})))'  # In JSON.


class Made(NamedTuple):
    """A call that was made."""

    tool: str
    arguments: Any
    result: str = ""

    @property
    def call(self) -> str:
        return as_text(self.tool, self.arguments)


@dataclass
class Story:
    instructions: str = ""  # The program's system prompt.
    earlier: str = ""  # All that came before the latest request.
    request: str = ""
    steps: list[Made] = field(default_factory=list)  # The calls since.


def retell(messages: list[Json]) -> Story:
    story, said = Story(), ""
    calls: dict[str, Made] = {}
    for message in messages:
        text = message.get("content") or ""
        if isinstance(text, list):
            text = "\n".join(part["text"] for part in text)
        if message["role"] in ("system", "developer"):
            story.instructions = f"{story.instructions}\n{text}".strip()
        elif message["role"] == "user":
            if story.request or story.steps or said:
                story.earlier += "\n".join(lines(story.request, story.steps)) + f"\n{said}\n"
            story.request, story.steps, said = text, [], ""
        elif message["role"] == "tool":
            made = calls.get(message.get("tool_call_id", ""), Made("?", {}))
            story.steps.append(made._replace(result=compact(text)))
        else:
            said = f"You replied: {text}\n" if text else ""
            for call in message.get("tool_calls") or []:
                name, given = call["function"]["name"], call["function"]["arguments"]
                calls[call.get("id", "")] = Made(name, parsed(given))
    return story


def parsed(text: str) -> Any:
    with suppress(ValueError, TypeError):
        return json.loads(text)
    return None


def pieces(result: str) -> list[str]:
    """Each `key: value` of a result in JSON, or else each line."""
    pairs = re.findall(PAIR, result) if result.startswith(("{", "[")) else []
    return plain([f"{key}: {text or other}" for key, text, other in pairs] or result.splitlines())


def phrases(request: str) -> list[str]:
    """What a request may give: its names and codes, or if it has none, any one to three words."""
    sentences = [re.findall(WORD, sentence) for sentence in re.split(r"[.:!?]\s", request)]
    runs = [s[at : at + n] for s in sentences for at in range(len(s)) for n in (1, 2, 3)]
    if any(stands_out(word) for s in sentences for word in s[1:]):  # Any first word has a capital.
        runs = [run for run in runs if stands_out(run[0]) and stands_out(run[-1])]
    return plain([" ".join(run) for run in runs])


def stands_out(word: str) -> bool:
    return bool(re.search(r"[\d@#/]", word)) or (len(word) > 1 and word != word.lower())


def plain(texts: list[str]) -> list[str]:
    """Short, distinct, and with nothing that JSON would have to escape."""
    cleaned = (re.sub(r'[\s"\\\x00-\x1f]+', " ", text[:PIECE]).strip() for text in texts)
    return list(dict.fromkeys(filter(None, cleaned)))


def situation(request: str, *steps: Made) -> str:
    """The request comes again after the steps: a small model attends to what it read last."""
    again = [f"Request: {reminder(request)}"] if steps else []
    return "\n".join([*lines(request, list(steps)), *again])


def lines(request: str, steps: list[Made]) -> list[str]:
    told = [f"Request: {request}"]
    for number, made in enumerate(steps, start=1):
        told += [f"Step {number}: {made.call}", f"Result {number}: {made.result}"]
    return told


def reminder(request: str) -> str:
    half = REMINDER // 2
    return request if len(request) <= REMINDER else f"{request[:half]} ... {request[-half:]}"


def as_text(name: str, arguments: Any) -> str:
    """`get_order(order_id=1003)`"""
    named = arguments.items() if isinstance(arguments, dict) else []
    given = (f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in named)
    return f"{name}({', '.join(given)})"


def compact(result: str) -> str:
    """JSON on one line, for fewer tokens, and with "Zürich" for "Z\\u00fcrich"."""
    if "\\u" in result and (value := parsed(result)):
        return json.dumps(value, ensure_ascii=False)
    if not (result.startswith(('{\n  "', "[\n  ")) and result.endswith(("\n}", "\n]"))):
        return result or "(nothing)"
    return "".join(line.strip() + " " * line.endswith(",") for line in result.split("\n"))
