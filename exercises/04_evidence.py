"""Check a model's evidence.

Say whether `quote` really occurs in `prompt`. Spacing and line breaks may differ, but the words
and their order may not. An empty quote proves nothing.

    ladder check 04
    ladder hint 04
"""


def is_real(quote: str, prompt: str) -> bool:
    raise NotImplementedError  # Replace this line.
