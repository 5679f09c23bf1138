"""Find the real sentence that carries a model's answer: the finished form of lesson 05b's check."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ladder.errors import BadReply
from ladder.finished.search.cutting import SENTENCE_END
from ladder.finished.search.passages import Passage
from ladder.finished.search.terms import COMMON, terms, words

NUMBER = re.compile(r"(?:(?<![\w)])-)?\d+(?:[.,]\d+)*")  # Whole: neither -18 nor 1.18 is 18.
LABEL = re.compile(r"([^\W\d_]{2,})[ :#-]{1,2}(\d+(?:[.,]\d+)*|[A-Z])\b")  # Truck 12, PX-101.
ITEM = re.compile(r"\n(?=[ \t]*(?:[|*•-]|\d+[.)] ))")  # A table's row, or an item of a list.
DENIAL = re.compile(r"\b(?:no|not|never|neither|cannot)\b|n['’]t\b", re.IGNORECASE)
VERDICT = re.compile(r"(yes|no)(?:[.,!;:]|$)", re.IGNORECASE)
REACH = 2  # Terms after a "not" that it denies.
ALIKE = 0.7  # The share of a quote's terms that a sentence needs, to count as its source.


class Unsupported(Exception):
    """The documents do not carry the answer. The message says how they fail to."""


@dataclass(frozen=True)
class Evidence:
    sentence: Passage  # In the document's own words, and with its own line.
    passage: Passage
    before: str  # What is needed to read it: the sentence before, or a table's first line.

    @property
    def context(self) -> str:
        return "\n".join(filter(None, (self.passage.heading, self.before, self.sentence.text)))


def facts(text: str) -> set[str]:
    """Its terms, with each number whole and without its thousands separators."""
    text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
    numbers = {re.sub(r",(?=\d{3})", "", number) for number in NUMBER.findall(text)}
    joined = re.sub(r"-\n\s*", "", text)  # A word that a PDF split across lines counts both ways.
    return numbers.union(*(terms(NUMBER.sub(" ", form)) for form in {text, joined}))


def find_evidence(question: str, claim: str, quote: str, shown: Sequence[Passage]) -> Evidence:
    """Raises BadReply if the quote is the fault, and Unsupported if the answer is."""
    every = [evidence for passage in shown for evidence in _sentences(passage)]
    quoted = facts(quote)
    every.sort(key=lambda evidence: -len(quoted & facts(evidence.sentence.text)))
    if quote and not any(_quotes(quote, passage.whole) for passage in shown):
        raise BadReply("That quote is not in the passages. Copy a sentence of the last passages.")
    if verdict := VERDICT.match(claim):
        if not quote:
            raise BadReply("Copy the sentence that shows it.")
        found = every[0]
        _check_verdict(question, verdict[1].lower() == "yes", found.sentence.text)
    else:
        found = _holding(question, claim, every)
        _check_denial(claim, found.sentence.text)
    _check_labels(question, claim, found)
    return found


def _sentences(passage: Passage) -> Iterator[Evidence]:
    text, start, before = passage.text, 0, ""
    by_line = passage.kind != "text"
    ends = [*re.finditer("\n", text)] if by_line else [*SENTENCE_END.finditer(text)]
    has_its_lines = passage.last_line - passage.line == text.count("\n")
    for end in sorted({*(found.end() for found in [*ends, *ITEM.finditer(text)]), len(text)}):
        if sentence := text[start:end].strip():
            own = replace(passage, text=sentence)
            if has_its_lines:
                line = passage.line + text.count("\n", 0, text.index(sentence, start))
                own = replace(own, line=line, last_line=line + sentence.count("\n"))
            yield Evidence(own, passage, before)
            if not by_line or (sentence.startswith("|") and not before):
                before = sentence
        start = end


def _quotes(quote: str, text: str) -> bool:
    """Models shorten and reorder what they copy. The reader is shown the source, not the copy."""
    quoted = facts(quote)
    return len(quoted & facts(text)) >= ALIKE * len(quoted)


def _holding(question: str, claim: str, every: list[Evidence]) -> Evidence:
    """The sentence most like the quote, of those with the words that the answer adds."""
    said, asked = facts(claim), facts(question)
    added = said - asked or (said if "or" in words(question) else set())
    if not said and (plain := set(words(claim)) - set(words(question))):  # "IT", "the will".
        holding = (evidence for evidence in every if plain <= set(words(evidence.sentence.text)))
    elif not added:
        raise Unsupported("The answer only repeats the question.")
    else:
        holding = (evidence for evidence in every if _holds(evidence, added, said & asked))
    if found := next(holding, None):
        return found
    raise Unsupported("No sentence in the passages holds the answer's words.")


def _holds(evidence: Evidence, added: set[str], repeated: set[str]) -> bool:
    """One word in four may be the model's own, but no number."""
    own = added - facts(evidence.sentence.text)
    few = len(own) <= len(added) // 4 and not any(map(NUMBER.fullmatch, own))
    return few and repeated <= facts(evidence.passage.whole)


def _denied(sentence: str) -> set[str]:
    parts = DENIAL.split(re.sub(r"(?i)\bnot only\b", "", sentence))[1:]
    return {term for part in parts for term in terms(re.split(r"[,;:]", part)[0])[:REACH]}


def _check_denial(claim: str, sentence: str) -> None:
    if (terms(claim) or [""])[0] in _denied(sentence) and not DENIAL.search(claim):
        raise Unsupported("The sentence denies what the answer says.")


def _check_verdict(question: str, yes: bool, sentence: str) -> None:
    """Code can tell only when the sentence says, or denies, the very words of the question."""
    if DENIAL.search(question):
        return
    asked = facts(question)
    if yes and asked & _denied(sentence):
        raise Unsupported("The sentence denies what the answer says.")
    if not yes and asked <= facts(sentence) and not DENIAL.search(sentence):
        raise Unsupported("The sentence says what the answer denies.")


def _check_labels(question: str, claim: str, evidence: Evidence) -> None:
    """A sentence about truck 12 does not answer a question about truck 18."""
    stated = _labels(evidence.sentence.text)
    for kind, label in _labels(question):
        others = {other for same, other in stated if same == kind} - facts(claim)
        if others and label not in others | facts(evidence.sentence.text):
            raise Unsupported(f"The sentence is not about {kind} {label}.")


def _labels(text: str) -> set[tuple[str, str]]:
    pairs = ((kind.lower(), label.replace(",", "")) for kind, label in LABEL.findall(text))
    return {(kind, label) for kind, label in pairs if kind not in COMMON and label != "I"}
