"""One reply, a token at a time: which token comes next, which may follow, and when it ends."""

from collections import Counter

import numpy as np
from llguidance import LLMatcher, LLTokenizer
from numpy.typing import NDArray

from ladder.model.api.chat import Request
from ladder.model.engine.store import CONTEXT_TOKENS, REPLY_TOKENS
from ladder.model.engine.vino.grammar import CALL_OPENS, calls_in, matcher_for

# Tokens that match earlier text, and how many are then drafted: a long match is a safer guess.
DRAFTED = {1: 1, 2: 2, 3: 3, 5: 5, 8: 7}


class Writer:
    def __init__(self, prompt: str, request: Request, words: LLTokenizer, unseen: set[int]) -> None:
        """`unseen` are the tokens that stand for no text."""
        self.request, self.words, self.unseen = request, words, unseen
        opening = CALL_OPENS if request.must_call else ""
        self.tokens = words.tokenize_str(prompt + opening)
        self.text = request.begun + opening
        self.calls_from = len(request.begun) if opening else None  # A place in `text`.
        self.prompt_length = len(self.tokens)
        most = self.prompt_length + (request.max_tokens or REPLY_TOKENS)
        self.most_tokens = min(most, CONTEXT_TOKENS)
        self.finish = self.fault = self.stop = ""
        self._bytes = self.text.encode()
        self._grammar = matcher_for(request, words)
        self._random = np.random.default_rng(None if request.seed is None else abs(request.seed))

    @property
    def written(self) -> int:
        return len(self.tokens) - self.prompt_length

    @property
    def grammar(self) -> LLMatcher | None:
        """With tools, the model is free until it opens a call."""
        return None if self.request.callable and self.calls_from is None else self._grammar

    @property
    def said(self) -> str:
        """The words before any call, without an end that may yet turn into something else."""
        if self.finish or self.calls_from is not None:
            return self.text[: self.calls_from]
        text = self.text.rstrip("\ufffd")  # Part of a character.
        marks = [*self.request.stop, *[CALL_OPENS] * bool(self.request.callable)]
        begun = (n for mark in marks for n in range(1, len(mark)) if text.endswith(mark[:n]))
        return text[: len(text) - max(begun, default=0)]

    @property
    def calls(self) -> list[tuple[str, str]]:
        return [] if self.calls_from is None else calls_in(self.text[self.calls_from :])

    def fail(self, fault: str) -> None:
        self.finish, self.fault = "stop", fault.partition("\n")[0]

    def draft(self, room: int, lately: list[int]) -> list[int]:
        """A guess at what comes next: what the grammar forces, then what followed it before."""
        draft = self.grammar.compute_ff_tokens() if self.grammar else []
        draft += continuation(self.tokens + draft, lately)
        del draft[min(room, self.most_tokens - len(self.tokens) - 1) :]
        return draft[: self.grammar.validate_tokens(draft)] if self.grammar and draft else draft

    def choose(self, rows: NDArray[np.float32], draft: list[int]) -> None:
        """A row counts only if the draft before it was right, so drafts never change a reply."""
        for logits, guess in zip(rows, [*draft, None], strict=True):
            self._add(token := self._pick(logits))
            if self.finish or token != guess:
                return

    def _pick(self, logits: NDArray[np.float32]) -> int:
        asked = self.request
        for token, bias in asked.logit_bias.items():
            logits[token : token + 1] += bias
        if asked.presence_penalty or asked.frequency_penalty:
            for token, times in Counter(self.tokens[self.prompt_length :]).items():
                logits[token] -= asked.presence_penalty + times * asked.frequency_penalty
        if self.grammar:
            allowed = np.frombuffer(self.grammar.compute_logit_bias(), np.uint8)
            logits[allowed[: len(logits)] == 0] = -np.inf
        if not asked.temperature:
            return int(logits.argmax())
        best = np.argsort(-logits)[: asked.top_k or None]
        below = logits[best].astype(float) - logits[best[0]]
        odds = np.exp(below)
        kept = (odds >= asked.min_p) & (odds.cumsum() - odds <= asked.top_p * odds.sum())
        odds = np.exp(below[kept] / asked.temperature)
        return int(self._random.choice(best[kept], p=odds / odds.sum()))

    def _add(self, token: int) -> None:
        self.tokens.append(token)
        if self.grammar and not self.grammar.consume_token(token):
            return self.fail(self.grammar.get_error())
        if token not in self.unseen:
            self._bytes += self.words.decode_bytes([token])
        self.text = self._bytes.decode(errors="replace")
        if self._grammar and not self.grammar and self.text.rstrip().endswith(CALL_OPENS):
            self.calls_from = self.text.rindex(CALL_OPENS)
        places = (
            (self.text.find(stop, len(self.request.begun)), stop) for stop in self.request.stop
        )
        if stops := [found for found in places if found[0] >= 0]:
            end, self.stop = min(stops)
            self.finish, self.text = "stop", self.text[:end]
        elif token in self.words.eos_tokens:
            self.finish = "stop"
        elif len(self.tokens) >= self.most_tokens:
            self.finish = "length"


def continuation(tokens: list[int], lately: list[int]) -> list[int]:
    """What came after the last few tokens when they last stood together."""
    text = "".join(map(chr, both := lately + tokens))  # A string, for its quick search.
    for length, count in reversed(DRAFTED.items()):
        if (found := text.rfind(text[-length:], 0, -1)) >= 0:
            return both[found + length : found + length + count]
    return []
