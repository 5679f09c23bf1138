"""The shipped replies to the earlier release's scripts, for learners who kept one of those."""

from collections.abc import Callable

from ladder.model.recordings import LESSON_MODEL, RECORDINGS, Recording, recordings_of


def recordings_for(plain: bool) -> Callable[[str], list[Recording]]:
    return recordings_of if plain else _with_earlier


def _with_earlier(lesson: str) -> list[Recording]:
    found = {item.path.parent.name: item for item in recordings_of(lesson)}
    for path in sorted(RECORDINGS.glob(f"earlier/*/{lesson}.jsonl")):
        found.pop(LESSON_MODEL, None)  # It has answered only the plain script of that name.
        earlier = Recording(path)
        if current := found.get(path.parent.name):
            earlier.exchanges |= current.exchanges
        found[path.parent.name] = earlier
    return list(found.values())
