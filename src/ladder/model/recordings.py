"""Real model exchanges on disk: `recordings/MODEL/NAME.jsonl`, found by a hash of the request."""

import hashlib
import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ladder.errors import LadderError, UsageError
from ladder.model.streams import usage_of
from ladder.paths import COURSE, PACKAGE
from ladder.text import read_text, write_text

FORMAT = 1
RECORDINGS = COURSE / "recordings"
LESSON_MODEL = "smollm3-3b"  # Replayed unless another is chosen, and shown in the notes.
REFERENCE_MODEL = "smollm2-360m-instruct"  # The model behind benchmarks/experiments.py.
SHIPPED_MODELS = (LESSON_MODEL, "smollm2-1.7b-instruct", REFERENCE_MODEL, "smollm2-135m-instruct")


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
        usage = usage_of(self.response.get("chunks") or [self.response])
        total = usage.get("total_tokens") if isinstance(usage, dict) else 0
        return total if isinstance(total, int) else 0


def request_key(request: dict[str, Any], repeat: int = 1) -> str:
    # Keys are not sorted: the order of a schema's properties changes what a model writes.
    canonical = json.dumps(sorted(request.items()), separators=(",", ":"))
    key = hashlib.sha256(canonical.encode()).hexdigest()[:20]
    return f"{key}-{repeat}" if repeat > 1 else key


def folder_name(model: str) -> str:
    return re.sub(r"[^\w.-]+", "_", model).strip(".") or "model"


class Recording:
    """One model's exchanges for one lesson. If `held`, new ones wait in memory for `commit`."""

    def __init__(self, path: Path, held: bool = False) -> None:
        self.path, self.held = path, held
        self.exchanges = _load(path)
        self.added: dict[str, Exchange] = {}
        self.used: set[str] = set()

    @classmethod
    def of(cls, model: str, name: str) -> "Recording":
        return cls(RECORDINGS / folder_name(model) / f"{name}.jsonl")

    @property
    def questions(self) -> list[str]:
        return list(dict.fromkeys(item.question for item in self.exchanges.values()))

    def find(self, request: dict[str, Any], repeat: int = 1) -> Exchange | None:
        """The reply to that repeat of a request, or else to its first."""
        keys = [request_key(request, repeat), request_key(request)]
        self.used.update(keys)
        return self.exchanges.get(keys[0]) or self.exchanges.get(keys[1])

    def add(self, exchange: Exchange) -> None:
        self.used.add(exchange.key)
        self.exchanges[exchange.key] = self.added[exchange.key] = exchange
        if not self.held:
            self.commit()

    def commit(self) -> None:
        """Add the new exchanges to the file as it is now: another run may have added its own."""
        from filelock import SoftFileLock

        self.require_writable()
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with SoftFileLock(f"{self.path}.lock"):
            self.exchanges = _load(self.path) | self.added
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


def _load(path: Path) -> dict[str, Exchange]:
    if not path.exists():
        return {}
    try:
        header, *rows = (json.loads(line) for line in read_text(path).split("\n") if line.strip())
        if header["format"] != FORMAT:
            raise LadderError(
                f"{path} has recording format {header['format']}, and this version reads "
                f"format {FORMAT}. Upgrade agent-ladder."
            )
        return {row["key"]: Exchange(**row) for row in rows}
    except (ValueError, TypeError, KeyError) as error:
        raise LadderError(
            f"{path} is damaged, or is no recording ({error}). Restore it, or delete it and "
            "record again."
        ) from error
