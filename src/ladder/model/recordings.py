"""Real model exchanges on disk: `recordings/MODEL/NAME.jsonl`, found by a hash of the request."""

import hashlib
import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ladder.errors import LadderError, UsageError
from ladder.paths import COURSE, PACKAGE
from ladder.text import read_text, write_text

FORMAT = 1
RECORDINGS = COURSE / "recordings"
LESSON_MODEL = "smollm2-1.7b-instruct"  # Replayed by the lessons unless another is chosen.
REFERENCE_MODEL = "smollm2-360m-instruct"  # The model behind the published figures.
SHIPPED_MODELS = (LESSON_MODEL, REFERENCE_MODEL, "smollm2-135m-instruct")


@dataclass(frozen=True)
class Exchange:
    key: str
    question: str
    model: str
    engine: str
    date: str
    seconds: float
    request: dict[str, Any] | None  # Left out of large recordings; the key stands for it.
    response: dict[str, Any]

    @property
    def tokens(self) -> int:
        usage = self.response.get("usage")
        total = usage.get("total_tokens") if isinstance(usage, dict) else 0
        return total if isinstance(total, int) else 0


def request_key(request: dict[str, Any]) -> str:
    # Keys are not sorted: the order of a schema's properties changes what a model writes.
    canonical = json.dumps(sorted(request.items()), separators=(",", ":"))
    return hashlib.sha256(canonical.encode()).hexdigest()[:20]


def folder_name(model: str) -> str:
    return re.sub(r"[^\w.-]+", "_", model).strip(".") or "model"


class Recording:
    """One model's exchanges for one lesson."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.exchanges = {item.key: item for item in _load(path)} if path.exists() else {}
        self.used: set[str] = set()

    @classmethod
    def of(cls, model: str, name: str) -> "Recording":
        return cls(RECORDINGS / folder_name(model) / f"{name}.jsonl")

    @property
    def questions(self) -> list[str]:
        return list(dict.fromkeys(item.question for item in self.exchanges.values()))

    def find(self, request: dict[str, Any]) -> Exchange | None:
        key = request_key(request)
        self.used.add(key)
        return self.exchanges.get(key)

    def add(self, exchange: Exchange) -> None:
        self.used.add(exchange.key)
        self.exchanges[exchange.key] = exchange
        self.save()

    def drop_unused(self) -> None:
        self.exchanges = {key: item for key, item in self.exchanges.items() if key in self.used}

    def require_writable(self) -> None:
        if self.path.is_relative_to(PACKAGE):
            raise UsageError("The installed course is read-only. Record in a copy: ladder init DIR")

    def save(self) -> None:
        self.require_writable()
        rows = [{"format": FORMAT}, *map(asdict, self.exchanges.values())]
        lines = (json.dumps(row, separators=(",", ":")) + "\n" for row in rows)
        write_text(self.path, "".join(lines))


def recordings_of(name: str) -> list[Recording]:
    """Every model's recording of a lesson: the user's own first, then the shipped ones."""

    def rank(path: Path) -> tuple[int, str]:
        model = path.parent.name
        return (SHIPPED_MODELS.index(model) if model in SHIPPED_MODELS else -1, model)

    found = map(Recording, sorted(RECORDINGS.glob(f"*/{name}.jsonl"), key=rank))
    return [recording for recording in found if recording.exchanges]


def _load(path: Path) -> list[Exchange]:
    try:
        header, *rows = (json.loads(line) for line in read_text(path).split("\n") if line.strip())
        if header["format"] != FORMAT:
            raise LadderError(
                f"{path} has recording format {header['format']}, and this version reads "
                f"format {FORMAT}. Upgrade agent-ladder."
            )
        return [Exchange(**row) for row in rows]
    except (ValueError, TypeError, KeyError) as error:
        raise LadderError(
            f"{path} is damaged ({error}). Restore it, or delete it and run `ladder record`."
        ) from error
