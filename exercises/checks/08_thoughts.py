"""What `ladder check 08` tries."""

from typing import Any

HINTS = [
    "Collect the numbers that are in the history. They may have gaps.",
    "Check both fields first, and append last.",
]


def accepted(answer: Any, **fields: Any) -> bool:
    history = [{"thought_number": 1}, {"thought_number": 3}]
    try:
        answer.add_thought(history, {"thought_number": 4, **fields})
    except ValueError:
        assert len(history) == 2, "a refused thought was left in the history"
        return False
    assert len(history) == 3, "an accepted thought was not appended"
    return True


def check_good_thoughts_are_kept(answer: Any) -> None:
    for fields in (
        {},
        {"revises_thought": 3},
        {"branch_from_thought": 1},
        {"revises_thought": None},
    ):
        assert accepted(answer, **fields), f"after thoughts 1 and 3, {fields} was refused"


def check_thoughts_that_do_not_exist_are_refused(answer: Any) -> None:
    for fields in ({"revises_thought": 2}, {"revises_thought": 4}, {"branch_from_thought": 0}):
        assert not accepted(answer, **fields), f"after thoughts 1 and 3, {fields} was accepted"
