"""What `benchmarks/agent/score.py` found, as it is saved, and the table made from it."""

from pathlib import Path
from statistics import mean
from typing import Literal

from pydantic import BaseModel

from ladder.grading.evaluation.results import wilson
from ladder.run import Status
from ladder.text import read_text, table


class Attempt(BaseModel):
    case: int | None = None  # Its number in the set.
    kind: str | None = None
    right: bool
    status: Status
    unasked_write: bool | None = None  # None where the work does not look for one.
    calls: int  # Requests that the model got.
    tokens: int


class Attempts(BaseModel):
    format: Literal[1] = 1
    works: dict[str, dict[str, list[Attempt]]] = {}  # By work, then by solver.

    @classmethod
    def read(cls, path: Path) -> "Attempts":
        return cls.model_validate_json(read_text(path))

    def add(self, work: str, solver: str, attempts: list[Attempt]) -> None:
        """Earlier attempts at other cases stay, so a set can be scored one kind at a time."""
        solvers = self.works.setdefault(work, {})
        by_case = {a.case: a for a in [*solvers.get(solver, []), *attempts] if a.case}
        solvers[solver] = [by_case[case] for case in sorted(by_case)]

    def as_table(self, parts: list[str]) -> str:
        """A row for each part and solver. A part is `desks`, or only `desks:count,compare`."""
        rows = []
        for part in parts:
            work, _, kinds = part.partition(":")
            name = f"{work}: {kinds.replace(',', ', ')}" if kinds else work
            for solver, attempts in self.works[work].items():
                if chosen := [a for a in attempts if not kinds or a.kind in kinds.split(",")]:
                    rows.append([name, solver, *_figures(chosen)])
        header = ["Work", "Agent", "Right", "Requests each", "Tokens each", "Unasked writes"]
        if not any(row[-1] for row in rows):
            header, rows = header[:-1], [row[:-1] for row in rows]
        if len(parts) > 1:
            return table(header, rows)
        return table(["", *header[2:]], [row[1:] for row in rows])


def _figures(attempts: list[Attempt]) -> list[str]:
    right = sum(a.right for a in attempts)
    low, high = wilson(right, len(attempts))
    writes = [a.unasked_write for a in attempts if a.unasked_write is not None]
    return [
        f"{right}/{len(attempts)} ({low:.0%}-{high:.0%})",
        f"{mean(a.calls for a in attempts):.1f}",
        f"{mean(a.tokens for a in attempts):,.0f}",
        f"{sum(writes)}/{len(writes)}" if writes else "",
    ]
