"""Have the model point at the sentence that answers a question."""

from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from ladder.finished.calls.tool import object_schema
from ladder.finished.search.asking import ask
from ladder.finished.search.index import Hit
from ladder.finished.search.passages import Passage
from ladder.finished.search.readers.blocks import one_line
from ladder.finished.search.sentences import Sentence, sentences_of
from ladder.finished.search.terms import terms
from ladder.run import Run

ROOM = 1600  # Characters of passages in a request. A local model reads about 100 tokens a second.
NEARLY_BEST = 0.85  # Of the best hit's score.
LITTLE_ROOM = 500  # A hit that scores less is shown only if all of them fit in this.

PROMPT = (
    "Answer the question from the numbered sentences alone. They may use other words than the "
    'question. Reply in JSON: "answer" is a few words copied from them, and "sentence" is the '
    "number of the sentence that has those words. Often they are on the subject but do not give "
    "the answer. Then both are null."
)
BRIDGE = """\
[1] The bridge opened in 1932.
[2] It has two towers.
[3] They are made of granite, and are 89 m high.
[4] Cyclists may not use it."""
MUSEUM = "[1] Das Museum zeigt alte Uhren.\n[2] Montags bleibt es geschlossen."
EXAMPLES = [
    (BRIDGE, "What are the pylons built from?", "granite", 3),
    (BRIDGE, "When was the tunnel opened?", None, None),
    (MUSEUM, "Kann ich am Montag hinein?", "Montags bleibt es geschlossen", 2),
    (MUSEUM, "Wer leitet das Museum?", None, None),
]


class Choice(NamedTuple):
    answer: str  # As the model wrote it.
    sentence: Sentence


def choose(run: Run, question: str, hits: Sequence[Hit]) -> list[Choice]:
    """The sentence that the model means, if any. Two, if its words and its number disagree."""
    shown = _worth_reading(hits)
    sentences = [sentence for passage in shown for sentence in sentences_of(passage)]
    number = {"type": "integer", "minimum": 1, "maximum": len(sentences)}
    schema = object_schema(
        answer={"type": ["string", "null"]}, sentence={"anyOf": [number, {"type": "null"}]}
    )
    examples = {_request(text, q): {"answer": a, "sentence": n} for text, q, a, n in EXAMPLES}
    reply = ask(run, PROMPT, examples, _request(_numbered(shown), question), schema)
    if not (reply["answer"] and reply["sentence"]):
        return []
    # A small model copies better than it counts, so a sentence that has its words goes first.
    named = sentences[reply["sentence"] - 1]
    copied = set(terms(reply["answer"], english=False))
    holding = (s for s in [named, *sentences] if copied <= set(terms(s.quote.text, english=False)))
    return [Choice(reply["answer"], s) for s in dict.fromkeys([next(holding, named), named])]


def _worth_reading(hits: Sequence[Hit]) -> list[Passage]:
    """A small model answers from whatever it is shown, so it is shown little."""
    best, *others = hits
    shown = [best.passage]
    for hit in others:
        room = ROOM if hit.score >= NEARLY_BEST * best.score else LITTLE_ROOM
        if sum(len(passage.whole) for passage in [*shown, hit.passage]) <= room:
            shown.append(hit.passage)
    return shown


def _numbered(passages: list[Passage]) -> str:
    numbers, blocks = count(1), []
    for passage in passages:
        lines = [f"[{next(numbers)}] {one_line(s.quote.text)}" for s in sentences_of(passage)]
        blocks.append("\n".join(filter(None, [passage.heading, *lines])))
    return "\n\n".join(blocks)


def _request(numbered: str, question: str) -> str:
    return f"{numbered}\n\nQuestion: {question}"
