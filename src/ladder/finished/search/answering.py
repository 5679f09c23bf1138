"""Answer a question with one sentence of the documents, or decline.

The model chooses a sentence, and is then asked two narrow questions about that sentence alone. Its
own words are never shown. Code can check that a sentence is in a document, but not that "yes"
follows from it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ladder.errors import GaveUp
from ladder.finished.search.checking import fits_the_answer, fits_the_question
from ladder.finished.search.choosing import Choice, choose
from ladder.finished.search.index import Hit
from ladder.finished.search.passages import Passage
from ladder.run import Run, Status

Check = Callable[[Run, str, Choice], bool]
CHECKS = (fits_the_answer, fits_the_question)  # Each lets wrong sentences by, but not the same.


@dataclass(frozen=True)
class Finding:
    status: Status
    answer: str  # The quote's text, or why there is none.
    quote: Passage | None = None


def answer_from(
    run: Run,
    question: str,
    hits: Sequence[Hit],
    is_far: bool = False,
    checks: Sequence[Check] = CHECKS,
) -> Finding:
    """`is_far` is `Index.is_far`. From such hits, a small model would take a wrong sentence."""
    if not hits:
        return Finding("declined", "No passage matches the question.")
    if is_far:
        return Finding("declined", "No passage is close to the question.")
    try:
        for choice in choose(run, question, hits):
            if all(check(run, question, choice) for check in checks):
                quote = choice.sentence.quote
                return Finding("answered", " ".join(quote.text.split()), quote)
    except GaveUp:
        return Finding("declined", "The model gave no usable reply.")
    return Finding("declined", "The model found no answer in the closest passages.")
