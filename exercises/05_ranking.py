"""Write a ranking.

Return the passages that share words with the question: those that share most different words come
first. Case and punctuation must not hide a match. A passage that shares none is left out.

    ladder check 05
    ladder hint 05
"""


def rank(question: str, passages: list[str]) -> list[str]:
    raise NotImplementedError  # Replace this line.
