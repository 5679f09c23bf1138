"""What `benchmarks/agent/score.py` found, as it is saved, and the table made from it."""

from pathlib import Path
from statistics import mean
from typing import Literal

from pydantic import BaseModel

from ladder.grading.evaluation.results import wilson
from ladder.run import Status
from ladder.text import read_text, table


class Attempt(BaseModel):
    right: bool
    status: Status
    calls: int
    tokens: int


class Attempts(BaseModel):
    format: Literal[1] = 1
    works: dict[str, dict[str, list[Attempt]]] = {}  # By work, then by solver.

    @classmethod
    def read(cls, path: Path) -> "Attempts":
        return cls.model_validate_json(read_text(path))

    def as_table(self, works: list[str]) -> str:
        rows = []
        for work in works:
            for solver, attempts in self.works[work].items():
                right = sum(item.right for item in attempts)
                low, high = wilson(right, len(attempts))
                score = f"{right}/{len(attempts)} ({low:.0%}-{high:.0%})"
                costs = mean(a.calls for a in attempts), mean(a.tokens for a in attempts)
                rows.append([work, solver, score, f"{costs[0]:.1f}", f"{costs[1]:,.0f}"])
        header = ["Work", "Agent", "Right", "Requests each", "Tokens each"]
        if len(works) > 1:
            return table(header, rows)
        return table(["", *header[2:]], [row[1:] for row in rows])
