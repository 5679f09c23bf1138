"""Two narrow questions about a chosen sentence.

Asked to answer, a small model often takes a sentence that is only on the subject. Asked to judge
that one sentence, it does better.
"""

from typing import NamedTuple

from ladder.finished.calls.tool import object_schema
from ladder.finished.search.asking import ask
from ladder.finished.search.choosing import Choice
from ladder.run import Run

STATED = {"type": "string", "enum": ["yes", "no"]}
LEEWAY = (
    "It may use other words for the same thing. A text that is only on a similar subject does not."
)


class Example(NamedTuple):
    text: str
    question: str
    answer: str
    reason: str
    stated: str


EXAMPLES = [
    Example(
        "The bridge opened in 1932.",
        "When was the tunnel opened?",
        "1932",
        "The text dates the bridge, not the tunnel.",
        "no",
    ),
    Example(
        "It has two towers. They are made of granite.",
        "What are the pylons built from?",
        "granite",
        "Pylons are towers, and they are granite.",
        "yes",
    ),
    Example(
        "Steel, such as that of the deck, is a strong material.",
        "What is the strongest material for bridges?",
        "steel",
        "The text does not say which is strongest.",
        "no",
    ),
    Example(
        "Radfahrer dürfen die Brücke nicht benutzen.",
        "Kann ich mit dem Rad hinüber?",
        "dürfen die Brücke nicht benutzen",
        "The text forbids cycling there, which settles it.",
        "yes",
    ),
]


def fits_the_answer(run: Run, question: str, choice: Choice) -> bool:
    """Does the sentence bear out the answer that the model took from it?"""
    prompt = (
        "You check a search engine. Does the text itself state that the proposed answer is the "
        f'answer to this very question? {LEEWAY} Reply in JSON: "stated" is yes or no.'
    )
    form = "Text: {}\nQuestion: {}\nProposed answer: {}".format
    examples = {form(e.text, e.question, e.answer): {"stated": e.stated} for e in EXAMPLES}
    request = form(choice.sentence.in_context, question, choice.answer)
    reply = ask(run, prompt, examples, request, object_schema(stated=STATED))
    return bool(reply["stated"] == "yes")


def fits_the_question(run: Run, question: str, choice: Choice) -> bool:
    """Does it answer the question, to a reader who has not seen that answer?

    Without a reason first, the model often says no to a question in other words than the text.
    """
    prompt = (
        "You check a search engine. Does the text itself state the answer to this very question? "
        f'{LEEWAY} Reply in JSON: "reason" is one short sentence, and "stated" is yes or no.'
    )
    form = "Text: {}\nQuestion: {}".format
    examples = {
        form(e.text, e.question): {"reason": e.reason, "stated": e.stated} for e in EXAMPLES
    }
    schema = object_schema(reason={"type": "string"}, stated=STATED)
    reply = ask(run, prompt, examples, form(choice.sentence.in_context, question), schema)
    return bool(reply["stated"] == "yes")
