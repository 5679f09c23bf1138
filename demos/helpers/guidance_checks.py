"""What code checks of a call that a small model proposes, before the call is handed on.

These make a small model useful, not safe: approval in code is still the guard on writes.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from .guidance_questions import Questions
from .retelling import Story, as_text, pieces
from .signatures import simplified

Json = dict[str, Any]


@dataclass
class Checks:
    story: Story
    tools: dict[str, Json]
    model: Questions
    marks: Mapping[str, bool]  # Whether a tool only reads, where its server says.

    def objection(self, move: Json) -> str:
        """Why the call must not be made, or "" if it may."""
        if "arguments" not in move:
            return "it would reply, but something is missing."
        return self.repeated(move) or self.made_up(move) or self.unasked(move)

    def repeated(self, move: Json) -> str:
        call, result = as_text(move["tool"], move["arguments"]), self.known_result(move)
        if result is None or (not self.writes(call) and self.model.state_of(result) == "under way"):
            return ""
        return f"{call} was already called."

    def made_up(self, move: Json) -> str:
        """A call needs some value that came from somewhere. A code, such as XY-12, always must."""
        story, schema = self.story, simplified(self.tools[move["tool"]]["parameters"])
        results = (result for _, result in story.steps)
        known = " ".join([story.instructions, story.earlier, story.request, *results]).casefold()
        free = (n for n in schema.get("required", []) if not is_a_choice(schema["properties"][n]))
        values = [str(move["arguments"][name]).casefold() for name in free]
        if codes := [code for code in filter(is_code, values) if code not in known]:
            return f"{codes[0]!r} is in neither the request nor a result."
        noted = f"{move['which_is']} {move['asked_for']}"  # Words may have been translated there.
        if not values or any(is_known(value, known, noted) for value in values):
            return ""
        given = numbers(" ".join(values))
        if given and given & numbers(str(self.model.stated_numbers())):  # As in "a dozen".
            return ""
        return f"{values[0]!r} is in neither the request nor a result."

    def unasked(self, move: Json) -> str:
        call, model = as_text(move["tool"], move["arguments"]), self.model
        if not self.writes(call) or (model.wants_a_change() and model.may_go_ahead(call)):
            return ""
        return f"{call} would change something, and the request does not call for that now."

    def is_finished(self, move: Json) -> bool:
        """Once it has what it needs, a small model often adds a repeat, or a write."""
        if self.story.steps:
            if move.get("missing") != "nothing":
                return False
            is_new = "arguments" in move and self.known_result(move) is None
            return not is_new or self.writes(move["tool"])
        # Where no one tool gives the answer, it would rather invent one than begin.
        return "arguments" not in move and not (len(self.tools) > 1 and self.model.needs_a_tool())

    def known_result(self, move: Json) -> str | None:
        """What this very call gave before, unless it reads, and something was written since."""
        call, steps = as_text(move["tool"], move["arguments"]), self.story.steps
        for at, (made, result) in reversed(list(enumerate(steps))):
            if made == call:
                is_stale = any(self.writes(later) for later, _ in steps[at + 1 :])
                return None if is_stale and not self.writes(call) else result
        return None

    def without_failures(self, keep_last: bool = False) -> Story:
        steps = self.story.steps
        last = steps[-1:] if keep_last else []
        kept = [step for step in steps[: len(steps) - len(last)] if not self.has_failed(step)]
        return replace(self.story, steps=kept + last)

    def for_the_answer(self) -> Story:
        """Without the lookups that failed, if a later one did not."""
        steps = self.story.steps
        kept = [step for step in steps if not self.has_failed(step) or self.writes(step[0])]
        return self.story if self.just_failed() else replace(self.story, steps=kept)

    def just_failed(self) -> list[str]:
        """The tools that have failed since the last call that did not."""
        failed = takewhile(self.has_failed, reversed(self.story.steps))
        return [call.partition("(")[0] for call, _ in failed]

    def has_failed(self, step: tuple[str, str]) -> bool:
        """The API has no mark for an error. So the model is asked, of a result that is one line."""
        return len(pieces(step[1])) <= 1 and self.model.state_of(step[1]) == "failed"

    def writes(self, call: str) -> bool:
        name = call.partition("(")[0]
        if name in self.marks or name not in self.tools:
            return not self.marks.get(name, False)
        return not self.model.only_reads(self.tools[name])


def is_a_choice(schema: Json) -> bool:
    return "enum" in schema or schema.get("type") == "boolean"


def is_code(value: str) -> bool:
    """Letters and digits in one word. A path is no code, nor is a date with its time."""
    return bool(re.fullmatch(r"(?=.*\d)(?=.*[a-z]{2})[\w-]+", value))


def is_known(value: str, known: str, noted: str) -> bool:
    if numbers(value):
        return bool(numbers(value) & numbers(known))
    return bool(words(value) & words(f"{known} {noted}") if words(value) else value)


def numbers(text: str) -> set[str]:
    """Without outer zeros, so that 0.08 meets 8%, and 5000 meets 5,000."""
    return {digits.strip("0") for digits in re.findall(r"\d+", text)}


def words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", text.casefold()))
