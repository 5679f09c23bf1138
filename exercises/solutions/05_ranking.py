"""Write a ranking."""

import re


def rank(question: str, passages: list[str]) -> list[str]:
    def shared(passage: str) -> int:
        return len(words(question) & words(passage))

    return sorted(filter(shared, passages), key=shared, reverse=True)


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))
