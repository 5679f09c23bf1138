"""Better retrieval, and an answer that can be checked.

BM25 weighs rare words, embeddings match meaning, and their fusion uses both. Then code looks for
the model's answer in the sources, and declines any answer that no real sentence carries.

    python demos/05b_rag_vectors.py "What is the deadline for paying a bill?"
    python demos/05b_rag_vectors.py "What is my notice period?" --docs my_documents

Capabilities: strong @2 @5 @8; moderate @1 @6 @7; minor @4.
"""

import logging
import math
import os
import re
import textwrap
from collections import Counter
from pathlib import Path
from statistics import pstdev
from typing import Annotated, Any, Literal

from openai import OpenAI

from helpers.embeddings import embed
from helpers.passages import Passage, load_passages
from helpers.providers import fitted, text_of
from helpers.word_stems import terms

log = logging.getLogger("lesson")
HERE = Path(__file__).resolve().parent

QUESTIONS = [
    "Why is Truck 12 delayed?",
    "y truck 12 late?",
    "Who drives Truck 18?",
    "What is the deadline for paying a bill?",
]
Mode = Literal["keyword", "bm25", "vector", "hybrid"]
RELATED, ALIKE = 0.25, 0.5  # Similarities: enough to be retrieved, and to be on the same subject.


def bm25(question: str, texts: list[str]) -> list[float]:
    """A shared word counts for more if few texts have it, and for less in a long text."""
    counts = [Counter(terms(text)) for text in texts]
    average = sum(count.total() for count in counts) / len(counts) or 1
    scores = [0.0] * len(texts)
    for term in dict.fromkeys(terms(question)):
        having = sum(term in count for count in counts)
        rarity = math.log(1 + (len(texts) - having + 0.5) / (having + 0.5))
        for n, count in enumerate(counts):
            length = 0.25 + 0.75 * count.total() / average
            scores[n] += rarity * count[term] / (count[term] + 1.5 * length)
    return scores


def similarities(question: str, texts: list[str]) -> list[float] | None:
    """Near 1 for the same meaning, and near 0 for none. None if there is no embedding model."""
    if not (vectors := embed([question, *texts])):
        return None
    return [sum(a * b for a, b in zip(vectors[0], other, strict=True)) for other in vectors[1:]]


def ranked(scores: list[float], above: float = 0) -> list[int]:
    """The positions of the texts that match, best first."""
    return sorted((n for n, score in enumerate(scores) if score > above), key=lambda n: -scores[n])


def fuse(words: list[float], meaning: list[float]) -> list[float]:
    """The two scales differ, so each is measured in its own standard deviations, then added."""
    word_unit, meaning_unit = pstdev(words) or 1, pstdev(meaning) or 1
    return [
        w / word_unit + (m + 1) / meaning_unit if w > 0 or m > RELATED else 0
        for w, m in zip(words, meaning, strict=True)
    ]


def retrieve(question: str, passages: list[Passage], mode: Mode, top: int = 2) -> list[Passage]:
    texts = [passage.text for passage in passages]
    if mode == "keyword":
        order = ranked([len(set(terms(question)) & set(terms(text))) for text in texts])
    elif mode == "bm25" or not (meaning := similarities(question, texts)):
        order = ranked(bm25(question, texts))
    elif mode == "vector":
        order = ranked(meaning, RELATED)
    else:
        order = ranked(fuse(bm25(question, texts), meaning))
    return [passages[n] for n in order[:top]]


PROMPT = "Answer the question from the passages, in two lines. If they do not say: I don't know."
EXAMPLE = [
    {
        "role": "user",
        "content": "Passages:\nThe bridge opened in 1932. Its towers are made of granite, and are "
        "89 m high.\n\nQuestion: What are the towers built from?",
    },
    {
        "role": "assistant",
        "content": "Answer: granite\nQuote: Its towers are made of granite, and are 89 m high.",
    },
]
AGAIN = {"role": "user", "content": "That quote is not in the passages. Copy a sentence of them."}
NOT = re.compile(r"(?:\bnot|\bnever|\bno|\bcannot|n['’]t) (?:be )?(\w+)", re.IGNORECASE)


def ask(question: str, found: list[Passage]) -> tuple[str, str]:
    """The model's answer and its quote. Small models often leave the quote out."""
    context = "\n\n".join(passage.text for passage in found)
    asked = {"role": "user", "content": f"Passages:\n{context}\n\nQuestion: {question}"}
    messages: list[Any] = [{"role": "system", "content": PROMPT}, *EXAMPLE, asked]
    for _attempt in range(2):
        request = fitted(model=os.environ["OPENAI_MODEL"], messages=messages, temperature=0)
        response = OpenAI().chat.completions.create(**request)
        text = text_of(response)
        log.info("Model wrote: %s", text)
        if response.choices[0].finish_reason == "length":
            return "", ""
        claim, _, quote = text.replace("**", "").partition("Quote:")
        quote = " ".join(quote.split()).strip('"“”.').casefold()
        if quote in context.casefold() or quote not in EXAMPLE[0]["content"].casefold():
            break
        log.error("Code refused: the quote is from the prompt's example")
        messages = [messages[0], asked, {"role": "assistant", "content": text}, AGAIN]
    return claim.strip().removeprefix("Answer:").strip(), quote


def verdict(claim: str) -> str:
    """The yes or no that an answer begins with, if any. No document need hold that word."""
    found = re.match(r"(yes|no)(?:[.,!]|$)", claim.lower())
    return found[1] if found else ""


def find_evidence(question: str, claim: str, quote: str, found: list[Passage]) -> Passage:
    """The real sentence that carries the claim. Raises ValueError if there is none."""
    asked, said = set(terms(question)), set(terms(claim)) - {"yes", "no"}
    if not (added := said - asked) and not (quote and verdict(claim)):
        raise ValueError("The answer only repeats the question.")
    if not (quoted := [passage for passage in found if quote in passage.text.casefold()]):
        raise ValueError("The quote is in none of the passages.")
    evidence = [
        passage._replace(text=sentence)
        for passage in quoted
        for sentence in re.split(r"(?<=[.!?]) (?=[A-Z])", passage.text)
        if len(added - set(terms(sentence))) <= len(added) // 4  # One word in four may be its own.
        and said & asked <= set(terms(passage.text))
        and (added or quote in sentence.casefold() or sentence.casefold().strip(".") in quote)
    ]
    if not evidence:
        raise ValueError("No sentence in the passages holds the answer's words.")
    return max(evidence, key=lambda sentence: len(asked & set(terms(sentence.text))))


def check_names(question: str, claim: str, sentence: str) -> None:
    """A sentence about truck 12 does not answer a question about truck 18."""

    def names(text: str) -> set[str]:
        return {term for term in terms(text) if re.fullmatch(r"[A-Za-z]|.*\d", term)}

    missing = names(question) - names(sentence)
    if missing and names(sentence) - names(question) - names(claim):
        raise ValueError(f"The sentence is not about {', '.join(sorted(missing)).upper()}.")


def check_denial(question: str, claim: str, sentence: str) -> None:
    """The word "allowed" is in "Refunds are not allowed", and so is every word of a false yes."""
    denied = set(terms(" ".join(NOT.findall(sentence))))
    affirmed = question if verdict(claim) == "yes" else claim
    if denied & set(terms(affirmed)) and not NOT.search(affirmed):
        raise ValueError("The sentence denies what the answer says.")
    repeated = set(terms(question)) <= set(terms(sentence))
    if verdict(claim) == "no" and repeated and not denied:
        raise ValueError("The sentence says what the answer denies.")


def check_subject(question: str, text: str, mode: Mode) -> None:
    """A true sentence about something else is the commonest wrong answer."""
    asked = set(terms(question))
    if len(asked & set(terms(text))) >= len(asked) / 2:
        return
    meaning = similarities(question, [text]) if mode in ("vector", "hybrid") else None
    if not meaning or meaning[0] < ALIKE:
        raise ValueError("The quoted passage is about something else.")


def answer_from(question: str, found: list[Passage], mode: Mode, check: bool) -> tuple[str, Any]:
    if not found:
        return "declined", "No passage matches the question."
    claim, quote = ask(question, found)
    if not claim:
        return "gave_up", "The model's reply was empty or cut off."
    if re.search(r"\bI (don.t|do not) know\b", claim, re.IGNORECASE):
        return "declined", "The documents do not say."
    if not check:
        return "answered", claim
    try:
        sentence = find_evidence(question, claim, quote, found)
        check_names(question, claim, sentence.text)
        check_denial(question, claim, sentence.text)
        check_subject(question, next(p.text for p in found if sentence.text in p.text), mode)
    except ValueError as fault:
        log.error("Code refused: %s", fault)
        return "declined", "The documents do not support an answer."
    log.info("Code checked: the quote is in %s", sentence.place)
    source = f'"{sentence.text}" ({sentence.place})'
    # Code can find words in a sentence. It cannot tell whether they add up to a yes or a no.
    if verdict(claim) or set(terms(claim)) - set(terms(sentence.text)):
        log.info("Code checked: the answer has words of its own, so only the source is shown")
        return "answered", source
    return "answered", f"{claim}\n{source}"


def answer(
    question: str,
    *,
    docs: Annotated[Path, "a folder of your own documents"] = HERE.parent / "rag_docs",
    mode: Annotated[Mode, "the ranking that the answer uses"] = "hybrid",
    no_guard: Annotated[bool, "trust the model's answer"] = False,
) -> tuple[str, Any]:
    if not (passages := load_passages(docs)):
        return "declined", f"{docs} holds no text to search."
    compared: list[Mode] = ["bm25", "vector", "hybrid"] if mode == "hybrid" else [mode]
    for ranking in compared:
        found = retrieve(question, passages, ranking)
        lines = [f"[{passage.place}] {textwrap.shorten(passage.text, 80)}" for passage in found]
        log.info("By %s: %s", ranking, "\n".join(lines) or "(no match)")
    return answer_from(question, found, mode, check=not no_guard)


if __name__ == "__main__":
    from ladder import main  # The course: replay, flags, --json and --trace.

    main(answer, QUESTIONS)
