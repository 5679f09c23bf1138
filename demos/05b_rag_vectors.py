"""Better retrieval, and an answer that can be checked.

    BM25: rare shared words --+
                              +--> fusion
    vectors: like meaning ----+

The model answers from the best passages, and code checks its quote against them.

    python demos/05b_rag_vectors.py "What is the deadline for paying a bill?"
    python demos/05b_rag_vectors.py "What is my notice period?" --docs my_documents

Capabilities: strong @2 @5 @8; moderate @1 @6 @7; minor @4.
"""

import logging
import math
import os
import re
from collections import Counter
from pathlib import Path
from statistics import pstdev
from typing import Annotated, Any, Literal

from openai import OpenAI

from helpers.embeddings import embed
from helpers.passages import Passage, listed, load_passages
from helpers.providers import fitted, text_of
from helpers.word_stems import labels, sentences, terms

log = logging.getLogger("lesson")
HERE = Path(__file__).resolve().parent

QUESTIONS = [
    "Why is Truck 12 delayed?",
    "y truck 12 late?",
    "Who drives Truck 18?",
    "What is the deadline for paying a bill?",  # The documents say "invoices".
]
Mode = Literal["keyword", "bm25", "vector", "hybrid"]
RELATED = 0.25  # Below this similarity, a text is not a match by meaning.
ALIKE = 0.5  # From this one up, it is on the question's subject.


def retrieve(question: str, passages: list[Passage], mode: Mode, top: int = 2) -> list[Passage]:
    """The best passages, by words, by meaning or by both. A score of 0 is no match."""
    texts = [passage.text for passage in passages]
    if mode == "keyword":
        scores = [float(len(set(terms(question)) & set(terms(text)))) for text in texts]
    elif mode == "bm25" or not (meaning := similarities(question, texts)):
        scores = bm25(question, texts)
    elif mode == "vector":
        scores = [similarity if similarity > RELATED else 0 for similarity in meaning]
    else:
        scores = fuse(bm25(question, texts), meaning)
    best = sorted(range(len(texts)), key=lambda n: -scores[n])[:top]
    return [passages[n] for n in best if scores[n] > 0]


def bm25(question: str, texts: list[str]) -> list[float]:
    """A shared word counts for more if few texts have it, and for less in a long text."""
    counts = [Counter(terms(text)) for text in texts]
    average = sum(count.total() for count in counts) / (len(counts) or 1) or 1
    scores = [0.0] * len(texts)
    for term in dict.fromkeys(terms(question)):
        having = sum(term in count for count in counts)
        rarity = math.log(1 + (len(texts) - having + 0.5) / (having + 0.5))
        for n, count in enumerate(counts):
            length = 0.25 + 0.75 * count.total() / average
            scores[n] += rarity * count[term] / (count[term] + 1.5 * length)
    return scores


def similarities(question: str, texts: list[str]) -> list[float]:
    """Near 1 for the same meaning, and near 0 for none. Empty if there is no embedding model."""
    vectors = embed([question, *texts]) or []
    return [sum(a * b for a, b in zip(vectors[0], other, strict=True)) for other in vectors[1:]]


def fuse(words: list[float], meaning: list[float]) -> list[float]:
    """The two scales differ, so each is measured in its own standard deviations, then added."""
    word_unit, meaning_unit = pstdev(words) or 1, pstdev(meaning) or 1
    return [
        w / word_unit + (m + 1) / meaning_unit if w > 0 or m > RELATED else 0
        for w, m in zip(words, meaning, strict=True)
    ]


PROMPT = "Answer the question from the passages, in two lines. If they do not say: I don't know."
TOWERS = "Its towers are made of granite, and are 89 m high."
EXAMPLE = f"The bridge opened in 1932. {TOWERS}\n\nQuestion: What are the towers built from?"


def ask(question: str, found: list[Passage]) -> tuple[str, str]:
    """The model's answer and its quote. Both are empty if the reply was cut off."""
    context = "\n\n".join(passage.text for passage in found)
    messages = [
        {"role": "system", "content": PROMPT},
        {"role": "user", "content": f"Passages:\n{EXAMPLE}"},
        {"role": "assistant", "content": f"Answer: granite\nQuote: {TOWERS}"},
        {"role": "user", "content": f"Passages:\n{context}\n\nQuestion: {question}"},
    ]
    request = fitted(model=os.environ["OPENAI_MODEL"], messages=messages, temperature=0)
    response = OpenAI().chat.completions.create(**request)
    log.info("Model wrote: %s", text_of(response))
    text = "" if response.choices[0].finish_reason == "length" else text_of(response)
    claim, _, quote = " ".join(text.replace("**", "").split()).partition("Quote:")
    return claim.removeprefix("Answer:").strip(), quote.strip(' "“”.')


def source_of(question: str, claim: str, quote: str, found: list[Passage]) -> Passage | None:
    """A sentence of the quoted passage that has the answer's words. It compares words, no more."""
    asked, said = set(terms(question)), set(terms(claim))
    added, exact = said - asked, labels(question) | labels(claim)
    for passage in found:
        if quote.casefold() in passage.text.casefold() and said & asked <= set(terms(passage.text)):
            for sentence in sentences(passage.text, closest_to=[claim, quote, question]):
                held = set(terms(sentence))
                if added & held and len(added - held) <= len(added) // 4 and exact <= held:
                    return passage._replace(text=sentence)
    return None


def is_about(question: str, text: str, mode: Mode) -> bool:
    """A true sentence about something else is the commonest wrong answer."""
    asked = set(terms(question))
    if len(asked & set(terms(text))) >= len(asked) / 2:
        return True
    return mode in ("vector", "hybrid") and max(similarities(question, [text]), default=0) >= ALIKE


def answer(
    question: str,
    *,
    docs: Annotated[Path, "a folder of your own documents"] = HERE.parent / "rag_docs",
    mode: Annotated[Mode, "the ranking that the answer uses"] = "hybrid",
    no_guard: Annotated[bool, "trust the model's answer"] = False,
) -> tuple[str, Any]:
    passages = load_passages(docs)
    compared: list[Mode] = ["bm25", "vector", "hybrid"] if mode == "hybrid" else [mode]
    for ranking in compared:
        found = retrieve(question, passages, ranking)
        log.info("By %s: %s", ranking, listed(found))
    if not found:
        return "declined", "No passage matches the question."
    claim, quote = ask(question, found)
    if not claim:
        return "gave_up", "The model's reply was empty or cut off."
    if re.search(r"\bI (don.t|do not) know\b", claim, re.IGNORECASE):
        return "declined", "The documents do not say."
    if no_guard:
        return "answered", claim
    on_subject = [passage for passage in found if is_about(question, passage.text, mode)]
    if not (source := source_of(question, claim, quote, on_subject)):
        log.error("Code refused: no passage on the subject has the quote and the answer's words")
        return "declined", f"The passages do not support that answer. Nearest: {found[0].cited}"
    log.info("Code checked: the answer's words are in %s", source.place)
    return "answered", source.cited  # The document's own sentence, and never the model's.


if __name__ == "__main__":
    from ladder import main  # The course: replay, flags, --json and --trace.

    main(answer, QUESTIONS)
