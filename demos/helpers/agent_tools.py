"""Lesson 09b's tools, other than its todo list. Each raises ValueError if it cannot do its job."""

import zlib
from pathlib import Path
from typing import Any

from . import exact_numbers as exact
from . import math_tools
from .agent_memory import Memory
from .passages import load_passages
from .word_stems import terms

HERE = Path(__file__).resolve().parents[1]  # The lessons' folder.


def calculator(expression: str) -> Any:
    with math_tools.failures_as(ValueError):
        return exact.as_json(math_tools.calculate(expression.strip(" =")))


def weather(location: str) -> str:
    seed = zlib.crc32(location.casefold().encode())
    sky = ("sunny", "cloudy", "rainy", "windy")[seed % 4]
    return f"{location}: {sky}, {5 + seed // 4 % 25} C (simulated, not a real forecast)"


def search(query: str) -> list[dict[str, str]]:
    passages = load_passages(HERE.parent / "rag_docs")
    shared = {p: len(set(terms(query)) & set(terms(p.text))) for p in passages}
    best = sorted(filter(shared.get, passages), key=lambda passage: -shared[passage])[:3]
    return [{"file": passage.file, "text": passage.text} for passage in best]


def remember(memory: Memory, agent_id: str, key: str, value: Any) -> Any:
    memory.add(agent_id, values={key: value})
    return value


def recall(memory: Memory, agent_id: str, key: str) -> Any:
    if not (found := memory.recall(agent_id, key)):
        raise ValueError(f"Nothing is remembered as {key}.")
    return found["value"]
