"""Read a SQuAD-format file for the retrieval benchmarks."""

import json
from pathlib import Path
from typing import NamedTuple


class Question(NamedTuple):
    text: str
    answers: list[str]
    file: str  # The paragraph that answers it.


def read_squad(path: Path) -> tuple[dict[str, str], list[Question]]:
    """Each paragraph as a file's name and text, and every answerable question."""
    articles = json.loads(path.read_bytes())["data"]
    paragraphs = [paragraph for article in articles for paragraph in article["paragraphs"]]
    files = {f"{n}.txt": paragraph["context"] for n, paragraph in enumerate(paragraphs)}
    questions = [
        Question(item["question"], [answer["text"] for answer in item["answers"]], f"{n}.txt")
        for n, paragraph in enumerate(paragraphs)
        for item in paragraph["qas"]
        if item["answers"]
    ]
    return files, questions
