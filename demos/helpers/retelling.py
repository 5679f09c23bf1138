"""A conversation with tool calls, retold as plain text that a small model can follow."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]
REMINDER = 400  # Characters of a long request that are said a second time.
PIECE = 100  # Characters.
PAIR = r'"(\w[^"\\]{0,40})": ?(?:"([^"\\]{1,60})|([\w.-]+|\[(?:]|[^][{}]{1,60})))'  # In JSON.


@dataclass
class Story:
    instructions: str = ""  # The program's system prompt.
    earlier: str = ""  # All that came before the latest request.
    request: str = ""
    steps: list[tuple[str, str]] = field(default_factory=list)  # Each call since, and its result.


def retell(messages: list[Json]) -> Story:
    story, said = Story(), ""
    calls: dict[str, str] = {}
    for message in messages:
        text = message.get("content") or ""
        if message["role"] == "system":
            story.instructions = f"{story.instructions}\n{text}".strip()
        elif message["role"] == "user":
            if story.request or story.steps or said:
                story.earlier += "\n".join(lines(story.request, story.steps)) + f"\n{said}\n"
            story.request, story.steps, said = text, [], ""
        elif message["role"] == "tool":
            story.steps.append((calls.get(message.get("tool_call_id", ""), "?"), compact(text)))
        else:
            said = f"You replied: {text}\n" if text else ""
            for call in message.get("tool_calls") or []:
                name, given = call["function"]["name"], call["function"]["arguments"]
                calls[call.get("id", "")] = as_text(name, json.loads(given or "{}"))
    return story


def pieces(result: str) -> list[str]:
    """Each `key: value` of a result in JSON, or else each line."""
    pairs = re.findall(PAIR, result) if result.startswith(("{", "[")) else []
    return plain([f"{key}: {text or other}" for key, text, other in pairs] or result.splitlines())


def phrases(request: str) -> list[str]:
    """Each run of one to three words."""
    words = [word.strip(",.;:!?¿¡'«»“”()") for word in request.split()]
    return plain([" ".join(words[at : at + n]) for at in range(len(words)) for n in (1, 2, 3)])


def plain(texts: list[str]) -> list[str]:
    """Short, distinct, and with nothing that JSON would have to escape."""
    cleaned = (re.sub(r'[\s"\\\x00-\x1f]+', " ", text[:PIECE]).strip() for text in texts)
    return list(dict.fromkeys(filter(None, cleaned)))


def situation(request: str, *steps: tuple[str, str]) -> str:
    """The request comes again after the steps: a small model attends to what it read last."""
    again = [f"Request: {reminder(request)}"] if steps else []
    return "\n".join([*lines(request, list(steps)), *again])


def lines(request: str, steps: list[tuple[str, str]]) -> list[str]:
    told = [f"Request: {request}"]
    for number, (call, result) in enumerate(steps, start=1):
        told += [f"Step {number}: {call}", f"Result {number}: {result}"]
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
    """Indented JSON on one line, for fewer tokens. No value changes: none holds a line's end."""
    if not (result.startswith(('{\n  "', "[\n  ")) and result.endswith(("\n}", "\n]"))):
        return result or "(nothing)"
    return "".join(line.strip() + " " * line.endswith(",") for line in result.split("\n"))
