"""Answer a question with one sentence of the documents, or decline.

The model's own answer only helps to find that sentence, and is never shown. Code can check that a
sentence is in a document, but not that "yes" follows from it.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ladder.errors import BadReply, GaveUp
from ladder.finished.agent.repair import Messages, chat, with_repair
from ladder.finished.replies.labels import is_nothing, label_pattern, sections
from ladder.finished.search.evidence import Evidence, Unsupported, facts, find_evidence
from ladder.finished.search.index import Hit, Index, Mode
from ladder.finished.search.passages import Passage
from ladder.finished.search.terms import COMMON, seems_english, words
from ladder.run import Run, Status

if TYPE_CHECKING:
    from openai.types.chat import ChatCompletion

ROOM = 1600  # Characters of passages in a request. A local model reads about 100 a second.
NEARLY_AS_CLOSE = 0.2  # A passage whose closeness is further than this below the best is left out.
SURE = 1.1  # Below this closeness, most passages are only on a like subject.
ATTEMPTS = 2
LABELS = label_pattern("quote", "answer")
RUN_IN = re.compile(r"(?<=[.;,]) +(?=Answer:)")  # Both labels on one line.
UNKNOWN = re.compile(r"\bI (?:don.t|do not) know\b", re.IGNORECASE)

PROMPT = """\
Answer the question from the passages alone, in two lines. First copy the one sentence that gives \
the answer. Then give the answer in a few words of that sentence. Often the passages are on the \
subject but do not give the answer. Then write: Quote: none"""
OPINION = (
    "You check a search engine. Does the text itself state the answer to the question? It may use "
    "other words for the same thing. A text that is only on a similar subject does not. Reply yes "
    "or no."
)


def _request(passages: str, question: str) -> str:
    return f"Passages:\n{passages}\n\nQuestion: {question}"


def _doubt(text: str, question: str) -> str:
    return f'Question: {question}\nText: {text}\nDoes the text state the answer to "{question}"'


BRIDGE = (
    "The bridge opened in 1932. Its towers are made of granite, and are 89 m high. Cyclists may "
    "not use it."
)
EXAMPLES = {
    _request(BRIDGE, "What are the towers built from?"): (
        "Quote: Its towers are made of granite, and are 89 m high.\nAnswer: granite"
    ),
    _request(BRIDGE, "When was the tunnel opened?"): "Quote: none",
    _request(BRIDGE, "Can I cycle over the bridge?"): "Quote: Cyclists may not use it.\nAnswer: No",
    _request(BRIDGE, "Who designed the towers?"): "Quote: none",
}
OPINIONS = {
    _doubt("The bridge opened in 1932.", "When was the tunnel opened?"): "no",
    _doubt("Its towers are made of granite.", "What are the pylons built from?"): "yes",
    _doubt("Its towers are made of granite.", "Who designed the towers?"): "no",
    _doubt("Cyclists may not use the bridge.", "Can I ride a bike over it?"): "yes",
}


@dataclass(frozen=True)
class Finding:
    status: Status
    answer: str  # The quote's text, or why there is none.
    quote: Passage | None = None


def answer_from(run: Run, index: Index, question: str, hits: Sequence[Hit], mode: Mode) -> Finding:
    if not hits:
        return Finding("declined", "No passage matches the question.")
    close = closeness(index, question, [hit.passage for hit in hits], mode)
    shown = _worth_reading(close)
    request = _request("\n\n".join(passage.whole for passage in shown), question)
    try:
        read = partial(_read, question, shown)
        evidence = with_repair(run, chat(PROMPT, request, EXAMPLES), _ask, read, ATTEMPTS)
        english = index.english and seems_english([question, evidence.sentence.text])
        sure = english and close[evidence.passage] >= SURE
        if not (sure or _states_the_answer(run, question, evidence)):
            raise Unsupported("The closest sentence is only on a like subject.")
    except Unsupported as fault:
        return Finding("declined", f"The documents do not give an answer. {fault}".strip())
    except GaveUp:
        return Finding("declined", "The model gave no answer with a quote from the documents.")
    return Finding("answered", " ".join(evidence.sentence.text.split()), evidence.sentence)


def closeness(
    index: Index, question: str, passages: list[Passage], mode: Mode
) -> dict[Passage, float]:
    """Up to 1 for holding the question's words, the rare ones above all, and up to 1 for meaning.

    A search score only ranks, and something always comes first. This compares between questions.
    """
    numbers = [index.passages.index(passage) for passage in passages]
    held, total = np.zeros(len(numbers)), 0.0
    for word in set(words(question)) - COMMON:
        having = index.bm25.scores(word) > 0
        rarity = math.log((len(having) + 1) / (having.sum() + 0.5))
        held, total = held + rarity * having[numbers], total + rarity
    share = held / (total or 1)
    vectors = mode in ("hybrid", "vector") and index.understands(question) and index.vectors
    meaning = vectors.scores(question)[numbers] if vectors else share
    return dict(zip(passages, map(float, share + meaning), strict=True))


def _worth_reading(close: dict[Passage, float]) -> list[Passage]:
    """A small model answers from whatever it is shown, so it is shown little."""
    best, *others = sorted(close, key=lambda passage: -close[passage])
    shown = [best]
    for passage in others:
        fits = sum(len(each.whole) for each in [*shown, passage]) <= ROOM
        if fits and close[passage] >= close[best] - NEARLY_AS_CLOSE:
            shown.append(passage)
    return shown


def _ask(run: Run, messages: Messages) -> "ChatCompletion":
    return run.chat(messages)


def _read(question: str, shown: list[Passage], text: str) -> Evidence:
    labelled = dict(reversed(sections(RUN_IN.sub("\n", text), LABELS)))
    quote = labelled.get("quote", "")
    claim = " ".join(labelled.get("answer", LABELS.split(text)[0]).replace("**", "").split())
    if ("quote" in labelled and is_nothing(quote)) or UNKNOWN.search(claim):
        raise Unsupported
    if not claim:
        raise BadReply("Write two lines, one after `Quote:` and one after `Answer:`.")
    if quote and not seems_english([question, quote]) and not facts(claim) <= facts(quote):
        claim = quote  # The model has put its answer into English, which no check can follow.
    return find_evidence(question, claim, quote, shown)


def _states_the_answer(run: Run, question: str, evidence: Evidence) -> bool:
    """A second opinion. Asked to answer, a model seldom declines; asked to judge, it does."""
    messages = chat(OPINION, _doubt(evidence.context, question), OPINIONS)
    return with_repair(run, messages, _ask, lambda text: words(text)[:1] == ["yes"], ATTEMPTS)
