"""A model's plan may change only the todos and values that the task names: in 09b and the service.

The model is asked afresh what the task speaks of, and by which word. It must pick what the plan
picked, and code checks that the word fits no other entry.
"""

from .agent_questions import Ask, contexts, entries_named
from .agent_quotes import closest, is_quote, plain, shared
from .agent_steps import REFERENCE, Step, quoted
from .agent_todos import Todo

MOST_SHOWN = 20  # Entries, in one question.
LONGEST_SHOWN = 100  # Characters of each.
BY_CHANCE = 1  # Runs of letters that any two texts may share.


def check_targets(
    task: str, steps: list[Step], todos: list[Todo], keys: list[str], ask: Ask
) -> None:
    """Raises ValueError. A step may say, as its `part`, which words of the task it is for."""
    texts = {str(todo["id"]): todo["text"] for todo in todos}
    for number, step in enumerate(steps, start=1):
        given, words = step["arguments"], step.get("part", task)
        if step["tool"] == "todo_add":  # A later step can point at it.
            texts[f"{{step{number}}}"] = given["text"]
        elif "id" in given:
            _check_todo(str(given["id"]), texts, words, task, ask)
        elif "key" in given and given["key"] != "last_result":  # Almost any step replaces that.
            _check_key(given["key"], keys, words, task, ask)


def _check_todo(todo: str, texts: dict[str, str], words: str, task: str, ask: Ask) -> None:
    if todo not in texts:
        raise ValueError(f"There is no todo {todo}. The task must name one, or give its number.")
    labels = {
        n: f"{text[:LONGEST_SHOWN]} ({n if n.isdigit() else 'just added'})"
        for n, text in texts.items()
    }
    if not any(_is_named(todo, texts, labels, words, c, ask) for c in contexts(words, task)):
        raise ValueError(
            f"The task does not clearly name todo {todo}, {quoted(texts[todo])}. "
            "If that one is meant, the task must give its number."
        )


def _check_key(key: str, keys: list[str], words: str, task: str, ask: Ask) -> None:
    if not REFERENCE.search(key):  # Otherwise it could turn out to be any key.
        spelled_out = [other for other in keys if f" {plain(other)} " in f" {plain(words)} "]
        if key not in keys or spelled_out == [key]:
            return
        names = {other: other for other in keys}
        if any(_is_named(key, names, names, words, c, ask) for c in contexts(words, task)):
            return
    raise ValueError(
        f"The task does not clearly name {key!r}. If that one is meant, the task must give its key."
    )


def _is_named(
    target: str, texts: dict[str, str], labels: dict[str, str], words: str, task: str, ask: Ask
) -> bool:
    every = list(labels)
    likeliest = {every[at] for at in closest(words, list(texts.values()), MOST_SHOWN)}
    shown = [labels[name] for name in every if name in likeliest or name == target]
    named = entries_named(shown, words, task, ask)
    if labels[target] not in named:
        return False
    fitting = _fitting(named[labels[target]], texts)
    if fitting and is_quote(named[labels[target]], task):
        return fitting == {target}
    # The word is a translation or a paraphrase. Then no other entry may look more like the task.
    rivals = [shared(words, texts[name]) for name in every if labels[name] not in named]
    return fitting <= {target} and max(rivals, default=0) <= max(
        shared(words, texts[target]), BY_CHANCE
    )


def _fitting(word: str, texts: dict[str, str]) -> set[str]:
    """The entries that a word is the number of, or else the whole of, or else a part of."""
    if plain(word).isdigit() and plain(word) in texts:
        return {plain(word)}
    whole = {name for name, text in texts.items() if plain(text) == plain(word)}
    return whole or {name for name, text in texts.items() if is_quote(word, text)}
