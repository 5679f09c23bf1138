"""Check a model's evidence."""


def is_real(quote: str, prompt: str) -> bool:
    words = " ".join(quote.split())
    return bool(words) and words in " ".join(prompt.split())
