"""Better retrieval, and an answer that can be checked.

BM25 weighs rare words, embeddings match meaning, and their fusion beats both. Then code looks for
the model's answer in the sources, and declines any answer that no real sentence carries.

    python demos/05b_rag_vectors.py "Who drives Truck 18?"
    python demos/05b_rag_vectors.py "What is my notice period?" --docs my_documents --live

Capabilities: strong @2 @5 @8; moderate @1 @6 @7; minor @4.
"""

import re
from pathlib import Path
from typing import Annotated

from openai.types.chat import ChatCompletion

from ladder import COURSE, BadReply, Outcome, Run, answered, declined, main
from ladder.agents.repair import Messages, chat, with_repair
from ladder.display.progress import progress_bar
from ladder.retrieval.index import Index, Mode
from ladder.retrieval.passages import Passage, sentences
from ladder.retrieval.terms import terms
from ladder.text import shorten

QUESTIONS = [
    "Why is Truck 12 delayed?",
    "y truck 12 late?",
    "Who drives Truck 18?",
    "What is the deadline for paying a bill?",
]
VARIANTS = [[], ["--mode", "bm25"]]  # Both are recorded: not everyone has the embedding model.
SHARED_TERMS, ALIKE = 0.5, 0.5  # A passage is on the subject if it reaches either.
DECIMAL = r"\d+(?:\.\d+)?"  # As terms, the 5 of 1.5 would pass for 5.
LINKS = set(terms("due because about approximately"))  # Words that add no fact to an answer.

PROMPT = "Answer the question from the passages, in two lines. If they do not say: I don't know."
EXAMPLE = {
    "Passages:\nThe bridge opened in 1932. Its towers are made of granite, and are 89 m high.\n\n"
    "Question: What are the towers built from?": (
        "Answer: granite\nQuote: Its towers are made of granite, and are 89 m high."
    )
}


def propose(run: Run, messages: Messages) -> ChatCompletion:
    return run.client.chat.completions.create(model=run.model, messages=messages, temperature=0)


def ask(run: Run, question: str, passages: list[Passage]) -> tuple[str, str]:
    """The model's answer and its quote. Small models often leave the quote out."""
    context = "\n\n".join(passage.text for passage in passages)
    messages = chat(PROMPT, f"Passages:\n{context}\n\nQuestion: {question}", EXAMPLE)
    reply = with_repair(run, messages, propose, read=lambda text: text.replace("**", ""))
    claim, _, quote = reply.partition("Quote:")
    return claim.strip().removeprefix("Answer:").strip(), quote.strip()


def find_evidence(
    question: str, claim: str, quote: str, found: list[Passage]
) -> tuple[str, Passage]:
    """A real sentence that carries the claim, and its passage. Raises BadReply if there is none."""
    wanted, said = set(terms(question)), set(terms(claim)) - LINKS
    if not (news := said - wanted):
        raise BadReply("The answer only repeats the question.")
    quote = " ".join(quote.split()).strip('"“”.').casefold()
    if not (quoted := [p for p in found if quote in " ".join(p.text.split()).casefold()]):
        raise BadReply("The quote is in none of the passages.")
    evidence = [
        (sentence, passage)
        for passage in quoted
        for sentence in sentences(passage.text)
        if news <= set(terms(sentence))
        and said <= set(terms(passage.text))
        and set(re.findall(DECIMAL, claim)) <= set(re.findall(DECIMAL, passage.text))
    ]
    if not evidence:
        raise BadReply("No sentence in the passages holds the answer's words.")
    return max(evidence, key=lambda pair: len(wanted & set(terms(pair[0]))))


def check_subject(index: Index, mode: Mode, question: str, passage: Passage) -> None:
    """A true sentence about something else is the commonest wrong answer."""
    wanted = set(terms(question, index.english))
    if len(wanted & set(terms(passage.text, index.english))) >= SHARED_TERMS * len(wanted):
        return
    vectors = index.vectors if mode in ("vector", "hybrid") else None
    if not vectors or vectors.scores(question)[index.passages.index(passage)] < ALIKE:
        raise BadReply("The quoted passage is about something else.")


def answer_from(run: Run, index: Index, question: str, mode: Mode, guard: bool) -> Outcome:
    if not (found := [hit.passage for hit in index.search(question, mode, top=2)]):
        return declined("No passage matches the question.")
    claim, quote = ask(run, question, found)
    if not claim or re.search(r"\bI (don.t|do not) know\b", claim, re.IGNORECASE):
        return declined("The documents do not say.")
    if not guard:
        return answered(claim)
    try:
        sentence, passage = find_evidence(question, claim, quote, found)
        check_subject(index, mode, question, passage)
    except BadReply as refusal:
        run.refused(refusal)
        return declined("The documents do not support an answer.")
    run.checked(f"the quote is in {passage.place}")
    return answered(f'{claim}\n"{sentence}" ({passage.place})')


def answer(
    run: Run,
    question: str,
    *,
    docs: Annotated[Path, "a folder of your own documents"] = COURSE / "rag_docs",
    mode: Annotated[Mode, "the ranking that the answer uses"] = "hybrid",
    no_guard: Annotated[bool, "trust the model's answer"] = False,
) -> Outcome:
    with progress_bar() as progress:
        index = Index.of_folder(docs, notice=run.notice, progress=progress)
        compared: list[Mode] = ["bm25", "vector", "hybrid"] if mode == "hybrid" else [mode]
        for ranking in compared:
            best = [hit.passage for hit in index.search(question, ranking, top=2)]
            lines = (f"[{p.place}] {shorten(' '.join(p.text.split()))}" for p in best)
            run.show(f"By {ranking}", "\n".join(lines) or "(no match)")
    return answer_from(run, index, question, mode, guard=not no_guard)


if __name__ == "__main__":
    main(answer, QUESTIONS)
