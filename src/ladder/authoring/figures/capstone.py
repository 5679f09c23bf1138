"""What `benchmarks/capstone.py` found, as it is saved, and the tables made from it."""

from collections.abc import Sequence
from pathlib import Path
from statistics import mean
from typing import Literal

from pydantic import BaseModel

from ladder.grading.evaluation.results import wilson
from ladder.text import read_text, table


class Attempt(BaseModel):
    answered: bool
    right: bool
    calls: int
    tokens: int
    written: int


class Attempts(BaseModel):
    format: Literal[1] = 1
    solvers: dict[str, dict[str, list[Attempt]]] = {}  # By solver, then by file, in its order.

    @classmethod
    def read(cls, path: Path) -> "Attempts":
        return cls.model_validate_json(read_text(path))

    def by_set(self) -> str:
        peers = ("no-tools", "pydantic-ai")
        rows = [
            [name, *_scores(attempts), *(_scores(self.solvers[peer][name])[0] for peer in peers)]
            for name, attempts in self.solvers["lesson"].items()
        ]
        return table(["", "Right", "Wrong", "No answer", *(f"{p}: right" for p in peers)], rows)

    def by_solver(self) -> str:
        """On the questions that every solver was given."""
        shared = {
            name: min(len(sets.get(name, [])) for sets in self.solvers.values())
            for name in self.solvers["lesson"]
        }
        rows = []
        for solver, sets in self.solvers.items():
            attempts = [item for name, n in shared.items() for item in sets.get(name, [])[:n]]
            costs = (mean(a.tokens for a in attempts), mean(a.written for a in attempts))
            rows.append([solver, *_scores(attempts), *(f"{cost:,.0f}" for cost in costs)])
        costs_header = ["Tokens each", "Of which written"]
        return table(["", "Right", "Wrong", "No answer", *costs_header], rows)


def _scores(attempts: Sequence[Attempt]) -> list[str]:
    right, answered = sum(a.right for a in attempts), sum(a.answered for a in attempts)
    low, high = wilson(right, len(attempts))
    scored = f"{right}/{len(attempts)} ({low:.0%}-{high:.0%})"
    return [scored, str(answered - right), str(len(attempts) - answered)]
