"""Retrieval by word overlap.

Code finds the passages that share words with the question and puts them in the prompt. The model
answers from them alone, or declines. That is all there is to retrieval-augmented generation.

    python demos/05a_rag_keyword.py "y truck 12 late?"
    python demos/05a_rag_keyword.py "Who drives Truck 18?"

Capabilities: strong @1 @2 @8; moderate @4 @5 @6 @7 @9.
"""

import re
import unicodedata
from pathlib import Path
from typing import Annotated, NamedTuple

from openai.types.chat import ChatCompletion

from ladder import COURSE, Outcome, Run, ToolFailure, answered, declined, main
from ladder.agents.repair import Messages, chat, with_repair
from ladder.tools.files import confine, list_files, read_small_text

QUESTIONS = ["Why is Truck 12 delayed?", "y truck 12 late?", "Who drives Truck 18?"]
COMMON = "a an and are at do does for how in is it of on the to was what when where which who why"


class Passage(NamedTuple):
    file: str
    text: str


def load_passages(run: Run, docs: Path) -> list[Passage]:
    """Each paragraph of each text file."""
    passages = []
    for name in list_files(docs):
        try:
            paragraphs = re.split(r"\n\s*\n", read_small_text(confine(docs, name)))
            passages += [Passage(name, text.strip()) for text in paragraphs]
        except ToolFailure as failure:
            run.notice(f"Skipped: {failure}")
    return passages


def words(text: str) -> set[str]:
    folded = unicodedata.normalize("NFKC", text).casefold()
    return set(re.findall(r"\w+", folded)) - set(COMMON.split())


def retrieve(question: str, passages: list[Passage], top: int = 3) -> list[Passage]:
    """The passages that share most words with the question. None shared, none returned."""
    asked = words(question)
    matches = [passage for passage in passages if asked & words(passage.text)]
    return sorted(matches, key=lambda passage: -len(asked & words(passage.text)))[:top]


PROMPT = """\
Answer the question in one short sentence, using only the passages.
If the passages do not say, reply: I don't know."""


def propose(run: Run, messages: Messages) -> ChatCompletion:
    return run.client.chat.completions.create(model=run.model, messages=messages, temperature=0)


def answer(
    run: Run,
    question: str,
    *,
    docs: Annotated[Path, "a folder of your own text files"] = COURSE / "rag_docs",
) -> Outcome:
    found = retrieve(question, load_passages(run, docs))
    if not found:
        return declined("No passage shares a word with the question.")
    context = "\n".join(f"[{passage.file}] {passage.text}" for passage in found)
    run.show("Retrieved", context)

    messages = chat(PROMPT, f"Passages:\n{context}\n\nQuestion: {question}")
    reply = with_repair(run, messages, propose, read=str.strip)
    if re.search(r"\bI (don.t|do not) know\b", reply, re.IGNORECASE):
        return declined("The documents do not say.")
    source = retrieve(reply, found, top=1) or found  # The passage closest to what it wrote.
    return answered(f"{reply} (source: {source[0].file})")


if __name__ == "__main__":
    main(answer, QUESTIONS)
