"""What `ladder check 04` tries."""

from typing import Any

HINTS = [
    '" ".join(text.split()) makes all spacing alike.',
    "In Python, the empty string is in every string.",
]

PROMPT = "Think step by step.\nNever  guess a\nnumber."


def check_real_quotes_pass(answer: Any) -> None:
    for quote in ("Think step by step.", "Never guess a number.", " step by\nstep "):
        assert answer.is_real(quote, PROMPT), f"{quote!r} is in the prompt"


def check_invented_quotes_fail(answer: Any) -> None:
    for quote in ("Always guess a number.", "guess Never a number."):
        assert not answer.is_real(quote, PROMPT), f"{quote!r} is not in the prompt"


def check_an_empty_quote_fails(answer: Any) -> None:
    for quote in ("", "  \n"):
        assert not answer.is_real(quote, PROMPT), f"{quote!r} was taken as evidence"
