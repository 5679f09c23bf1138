"""Learn from a server's refusals how it wants its requests."""

import re
from dataclasses import dataclass, field
from typing import Any

from ladder.model.failures import Failure
from ladder.model.settings import DEFAULT_MODEL

# Options that a request can do without, and the words by which a server names each. Where two
# match the same word, the earlier goes first.
OPTIONAL = {
    "temperature": r"temperature",
    "response_format": r"response.?format|schema(?!s? for function)|grammar|structured output",
    "strict": r"strict|schema|grammar",  # Of a tool.
    "reasoning_effort": r"reasoning.?effort",
    "max_tokens": r"max_tokens",
    "parallel_tool_calls": r"parallel_tool_calls",
    "tool_choice": r"tool_choice",
    "stream_options": r"stream_options",
    "top_p": r"top_p",
    "seed": r"\bseed\b",
    "stop": r"\bstop(?:\b|_seq)",
}


@dataclass
class Adapter:
    rejected: set[str] = field(default_factory=set)
    no_reasoning: bool = False

    def apply(self, request: dict[str, Any]) -> dict[str, Any]:
        body = dict(request)
        if body["model"] == DEFAULT_MODEL:  # As its makers advise, so that it needs no refusals.
            body.setdefault("reasoning_effort", "none")
            body.pop("stop", None)  # Our readers cut the text themselves.
        if self.no_reasoning:
            body["reasoning_effort"] = "none"
        if "max_tokens" in body and "max_tokens" in self.rejected:
            body["max_completion_tokens"] = body["max_tokens"]
        if "strict" in self.rejected and _has(body, "strict"):
            body["tools"] = list(map(_lenient, body["tools"]))
        return {key: value for key, value in body.items() if key not in self.rejected}

    def learn(self, failure: Failure, body: dict[str, Any]) -> str | None:
        """Change one thing and say what, or give None. No change is made twice."""
        if failure.status not in (400, 422, 500, 501):
            return None
        words = f"{failure.parameter} {failure.message}".lower()
        if (
            "tool" in words
            and re.search(OPTIONAL["reasoning_effort"], words)
            and body.get("reasoning_effort") != "none"
            and "reasoning_effort" not in self.rejected
        ):
            self.no_reasoning = True
            return 'The server refused tools with reasoning. Trying `reasoning_effort="none"`.'
        found = {name: re.search(OPTIONAL[name], words) for name in OPTIONAL if _has(body, name)}
        positions = {name: match.start() for name, match in found.items() if match}
        if not positions:
            return None
        option = min(positions, key=positions.__getitem__)  # The first one named is the subject.
        self.rejected.add(option)
        return f"The server rejected `{option}`, so this run goes on without it."


def _has(body: dict[str, Any], option: str) -> bool:
    if option == "strict":
        return any("strict" in tool.get("function", {}) for tool in body.get("tools") or [])
    return option in body


def _lenient(tool: dict[str, Any]) -> dict[str, Any]:
    if "function" not in tool:
        return tool
    return tool | {"function": {k: v for k, v in tool["function"].items() if k != "strict"}}
