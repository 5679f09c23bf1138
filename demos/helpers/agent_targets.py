"""A model's plan may delete or overwrite only what the task names: in 09b and the service.

What a sentence means is never judged. The task's words are compared with what is stored, and
whatever that leaves in doubt is refused, so that the user can give the todo's number.
"""

import re
import unicodedata
from collections import Counter

from .agent_steps import MENU, REFERENCE, Step, as_text, quoted
from .agent_todos import Todo
from .word_stems import terms

NO_ID = re.compile(r"\d+(?:[.:/]\d+)+")  # Neither 2.5 nor 2:30 is todo 2.
ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670\u0640\u00ad\u200b-\u200d]")
SIGN = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0002ffff]")
LONG_WORD = 5  # Letters. The words that say least tend to be short.
FAIR_SHARE = 0.35  # Of a text's letters.


def check_targets(task: str, steps: list[Step], todos: list[Todo], keys: list[str]) -> None:
    """Raises ValueError. A step may say, as its `part`, which words of the task it is for."""
    _check_todos(task, steps, todos)
    _check_keys(task, steps, keys)


def _check_keys(task: str, steps: list[Step], keys: list[str]) -> None:
    """Raises ValueError if a step may replace a stored value whose key the task does not name."""
    written = {step["arguments"]["key"] for step in steps if step["tool"] == "remember"}
    for key in sorted(written - {"last_result"}):  # Almost any step replaces that one.
        others = [other for other in keys if other != key]
        if REFERENCE.search(key) or (key in keys and not _names(set(_words(task)), key, others)):
            raise ValueError(
                f"The task does not clearly name {key!r}, whose value would be lost. "
                "If that one is meant, the task must give its key."
            )


def _check_todos(task: str, steps: list[Step], todos: list[Todo]) -> None:
    """Raises ValueError if a step may delete or reword a todo that the task does not name."""
    if not any(map(_loses_text, steps)):
        return
    texts = {todo["id"]: todo["text"] for todo in todos}
    said = _spare_words(task, steps, texts)
    for step in steps:
        if _loses_text(step) and (number := _target(step, steps)) is not None:
            own = said & set(_words(step.get("part", task)))  # So two steps cannot swap todos.
            if not _names_todo(own if _hinted_at(own, texts) else said, number, texts):
                raise ValueError(
                    f"The task does not clearly name {_shown(number, texts)}. "
                    "If that one is meant, the task must give its number."
                )

    changed = {_target(step, steps) for step in steps if "id" in step["arguments"]}
    explained = {word for n in changed for word in [str(n), *_words(texts.get(n, ""))]}
    if missed := [n for n in _hinted_at(said - explained, texts) if n not in changed]:
        raise ValueError(
            f"The task may mean {_shown(missed[0], texts)}, which the plan leaves alone. "
            "To change another todo, the task must name it by its number alone."
        )


def _loses_text(step: Step) -> bool:
    rewords = step["tool"] == "todo_update" and bool(step["arguments"].get("text"))
    return rewords or step["tool"] == "todo_delete"


def _target(step: Step, steps: list[Step]) -> int | None:
    """The number of the todo that a step changes. None for one that the plan itself adds."""
    number = step["arguments"]["id"]
    if not isinstance(number, str):
        return int(number)
    if reference := REFERENCE.fullmatch(number):
        source = steps[int(reference[1]) - 1]
        if source["tool"] == "todo_add":
            return None
        if "id" in source["arguments"]:
            return _target(source, steps)
    raise ValueError(f"{number} is no todo. The task must name the todo, or give its number.")


def _spare_words(task: str, steps: list[Step], texts: dict[int, str]) -> set[str]:
    """The task's words that no step uses otherwise: the 2 of "add 2 eggs" names no todo.

    Nor does a word of a tool's name, which any task may hold.
    """
    spare = Counter(_words(task))
    for step in steps:
        given = step["arguments"]
        values = [as_text(given[name]) for name in given.keys() - {"id", "done"} if given[name]]
        used = _words(REFERENCE.sub(" ", " ".join([step.get("when", ""), *values])))
        kept = _words(texts.get(given.get("id"), ""))  # A rewording may repeat the old words.
        spare -= Counter(word for word in used if word not in kept)
    return set(spare) - set(_words(" ".join(MENU)))


def _names_todo(said: set[str], number: int, texts: dict[int, str]) -> bool:
    others = [text for other, text in texts.items() if other != number]
    if str(number) not in said:
        return number in texts and _names(said - set(map(str, texts)), texts[number], others)
    meant = (found for found in map(_words, others) if _stands_out(said, found))
    return not any(str(number) in found for found in meant)  # As in "the 2 litres of milk one".


def _names(said: set[str], text: str, others: list[str]) -> bool:
    """Whether these words fit one text better than any of the others."""
    own = _words(text)
    shared, is_whole = said.intersection(own), said.issuperset(own)
    for other in map(_words, others):
        theirs = said.intersection(other)
        if shared < theirs or (shared == theirs and (said.issuperset(other) or not is_whole)):
            return False
    if is_whole:
        return bool(own)
    return shared != {own[0]} and _stands_out(said, own)  # "Buy milk" does not name "Buy bread".


def _hinted_at(said: set[str], texts: dict[int, str]) -> list[int]:
    return [n for n, text in texts.items() if str(n) in said or _stands_out(said, _words(text))]


def _stands_out(said: set[str], text: list[str]) -> bool:
    """Whether more of a text was said than chance explains."""
    lengths = [len(word) for word in said.intersection(text) if not word.isdigit()]
    enough = FAIR_SHARE * sum(map(len, set(text)))
    return bool(lengths) and (max(lengths) >= LONG_WORD or sum(lengths) >= enough)


def _words(text: str) -> list[str]:
    """In order, and stemmed if plain. In Chinese, Japanese and Korean, each sign counts as one."""
    plain = ACCENTS.sub("", unicodedata.normalize("NFKD", NO_ID.sub(" ", text)).casefold())
    spaced = SIGN.sub(r" \g<0> ", unicodedata.normalize("NFC", plain))
    # Letters, their marks and numbers. `\w` would cut a Hindi word at each vowel sign.
    words = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in spaced).split()
    return [
        stem
        for word in words
        for stem in (terms(word) if word.isascii() and word.isalpha() else [word])
    ]


def _shown(number: int, texts: dict[int, str]) -> str:
    return f"todo {number}" + (f", {quoted(texts[number])}" if number in texts else "")
