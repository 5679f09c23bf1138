"""The models on this machine. Each has a folder, and counts only once its model.json is there."""

import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from platformdirs import user_data_path

from ladder.errors import LadderError, UsageError
from ladder.extras import installed
from ladder.text import read_text, write_text

FORMAT = 1
GGUF = "model.gguf"
CONTEXT_TOKENS = 8192
REPLY_TOKENS = 1024  # Unless max_tokens is set. Small models can repeat themselves for ever.
DERIVED_FORMAT = 1
DEFAULT_ORIGIN = "HuggingFaceTB/SmolLM3-3B"

Progress = Callable[[str, int, int], None]  # What is happening, how much is done, and of how much.
Template = Literal["own", "chatml", "smollm3"]  # The one in the file, or one of the course's two.
Runtime = Literal["llama.cpp", "openvino"]


def home() -> Path:
    chosen = os.environ.get("LADDER_MODELS") or user_data_path("agent-ladder") / "models"
    return Path(chosen).expanduser().resolve()


def unfinished() -> Path:
    """Where set-up works, and keeps what it has downloaded until it succeeds."""
    return home() / ".unfinished"


@dataclass(frozen=True)
class Options:
    """How a model is served."""

    host: str = "127.0.0.1"
    port: int = 0  # Any free one.
    slots: int = 1  # Requests worked on at once. Others queue.
    idle: float | None = None  # Seconds without a request, after which the process ends.
    guided: bool = False  # For other programs' requests. The course guides its own.


@dataclass(frozen=True)
class LocalModel:
    folder: Path
    origin: str
    template: Template

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def gguf(self) -> Path:
        return self.folder / GGUF

    @property
    def derived(self) -> Path:
        """For what is made from the weights. Other weights, or a new format, never find it."""
        weights = self.gguf.stat()
        return self.folder / "cache" / f"{DERIVED_FORMAT}-{weights.st_size}-{weights.st_mtime_ns}"

    @property
    def tokenizer(self) -> Path:
        return self.derived / "tokenizer.json"

    @property
    def runtime(self) -> Runtime:
        """OpenVINO, where set-up kept a copy for it, and this Python has its packages."""
        return "openvino" if self.tokenizer.is_file() and installed("openvino") else "llama.cpp"

    @property
    def chat_template(self) -> str:
        """The course's, or "" for the one in the file."""
        if self.template == "own":
            return ""
        text = Path(__file__).with_name("chatml.jinja").read_text("utf-8")
        return f"{{%- set can_think = {str(self.template == 'smollm3').lower()} -%}}{text}"

    @classmethod
    def read(cls, folder: Path) -> "LocalModel":
        path = folder / "model.json"
        try:
            stored = json.loads(read_text(path))
            if stored["format"] != FORMAT:
                raise LadderError(f"{path} is from a later agent-ladder. Upgrade this one.")
            return cls(folder, stored["origin"], stored["template"])
        except (ValueError, TypeError, KeyError) as error:
            raise LadderError(
                f"{path} is damaged. Delete its folder, and run `ladder setup` again."
            ) from error

    def save(self) -> None:
        stored = {"format": FORMAT, "origin": self.origin, "template": self.template}
        write_text(self.folder / "model.json", json.dumps(stored) + "\n")


def installed_names() -> list[str]:
    folders = (path.parent for path in home().glob("*/model.json"))
    return sorted(folder.name for folder in folders if (folder / GGUF).is_file())


def find_model(name: str) -> LocalModel:
    if name not in (names := installed_names()):
        raise UsageError(
            f"The built-in engine has no model {name} (it has: {', '.join(names) or 'none'}). "
            "Run `ladder setup`, or correct OPENAI_MODEL. For a hosted model, remove "
            "LADDER_ENGINE from .env; for recordings, add --replay."
        )
    return LocalModel.read(home() / name)


def forget_prompts(folder: Path) -> None:
    for saved in folder.glob("cache/*/prompts.*"):
        saved.unlink(missing_ok=True)


def name_for(origin: str) -> str:
    last = Path(origin).expanduser().resolve().name.lower()
    return re.sub(r"[^a-z0-9.]+", "-", re.sub(r"[.-]gguf$", "", last)).strip("-.")
