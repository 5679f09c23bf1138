"""What `ladder check 05` tries."""

from typing import Any

HINTS = [
    're.findall(r"\\w+", text.casefold()) gives the words.',
    "Make sets of them, and sort by the size of the intersection.",
]


def check_most_shared_words_come_first(answer: Any) -> None:
    passages = ["van van van van", "the red van is late", "a red van"]
    got = answer.rank("is the red van late", passages)
    assert got == [passages[1], passages[2], passages[0]], f"the order was {got}"


def check_case_and_punctuation_do_not_matter(answer: Any) -> None:
    assert answer.rank("FLOOD?", ["A flood."]) == ["A flood."], "'FLOOD?' must match 'flood.'"


def check_no_match_is_left_out(answer: Any) -> None:
    got = answer.rank("rain", ["The train left.", "Dry all week."])
    assert got == [], f"no passage has the word 'rain', but you returned {got}"
