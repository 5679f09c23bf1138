"""What `ladder check 10` tries."""

from typing import Any

HINTS = [
    "Compare numbers, not text: '42' is in '420'.",
    "True == 1 in Python, and float() loses digits past the 16th. Try decimal.Decimal.",
]


def check_returned_numbers_pass(answer: Any) -> None:
    for claim in ("420", "[420.0]", "103", "0.1"):
        assert answer.is_backed(claim, [[101, 103], 420, 0.1]), f"{claim} was returned by a tool"


def check_other_claims_fail(answer: Any) -> None:
    for claim in ("42", "204", "1", "lots", ""):
        assert not answer.is_backed(claim, [[101, 103], 420, True]), f"no tool returned {claim!r}"


def check_every_digit_counts(answer: Any) -> None:
    assert not answer.is_backed(str(10**20 + 1), [10**20]), "10**20 + 1 was taken for 10**20"
