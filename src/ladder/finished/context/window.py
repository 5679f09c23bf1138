"""Count tokens without the model's tokenizer, and learn from the counts that its server reports."""

import json
import re
from dataclasses import dataclass
from typing import Any

from ladder.text import as_text

# About one token each: a short word, a few digits, a little punctuation, or any other character.
PIECE = re.compile(
    r"[A-Z]?[a-z]{1,7}|[ \t]{2,8}|[A-Z]{1,3}|[0-9]{1,3}|[!-/:-@\[-`{-~]{1,2}|\n|[^\x00-\x7f]"
)
FOR_THE_REPLY = 1 / 8
CHARACTERS_A_TOKEN = 4
LARGEST_SCALE = 3.0


def estimate(value: Any) -> int:
    return PIECE.subn("", as_text(value))[1]


@dataclass
class Window:
    tokens: int
    characters: int
    reserved: int = 0  # Tokens that each request gains after it is measured here.
    scale: float = 1.0  # Real tokens for each estimated one.

    @property
    def room(self) -> int:
        """Estimated tokens that one request may hold."""
        for_the_request = self.tokens * (1 - FOR_THE_REPLY) / self.scale
        whole = int(min(for_the_request, self.characters / CHARACTERS_A_TOKEN))
        return max(whole - self.reserved, 0)

    def fullness(self, request: Any) -> float:
        """Above 1, the request does not fit."""
        text = json.dumps(request, ensure_ascii=False)
        characters = len(text) + self.reserved * CHARACTERS_A_TOKEN
        return max(estimate(text) / max(self.room, 1), characters / self.characters)

    def learn(self, request: Any, reported: int) -> None:
        """Only upwards: some servers leave out of their count what they had cached."""
        self.scale = min(max(self.scale, reported / self._size(request)), LARGEST_SCALE)

    def shrink_below(self, request: Any) -> None:
        """The server found this request too long, whatever we were told of its context."""
        self.tokens = min(self.tokens, int(self._size(request) * self.scale * 0.8))

    def _size(self, request: Any) -> int:
        return estimate(request) + self.reserved
