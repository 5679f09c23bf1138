"""Settings from the shell or `.env`, each with the place that it came from."""

import io
import math
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from dotenv.main import resolve_variables
from dotenv.parser import parse_stream

from ladder.errors import UsageError
from ladder.paths import COURSE, PACKAGED_COURSE
from ladder.text import read_text, write_text

DEFAULT_MODEL = "gpt-6-luna"
DEFAULT_LOCAL_MODEL = "smollm3-3b"
DEFAULT_URL = "https://api.openai.com/v1"
NAMES = (
    "OPENAI_API_KEY",
    "OPENAI_BASE_URL",
    "OPENAI_MODEL",
    "LADDER_ENGINE",
    "LADDER_IDLE",
    "LADDER_TIMEOUT",
    "LADDER_MCP_TIMEOUT",
    "LADDER_TOKEN",
)


@dataclass(frozen=True)
class Settings:
    values: dict[str, str] = field(repr=False)
    sources: dict[str, str]

    @property
    def key(self) -> str:
        return self.values.get("OPENAI_API_KEY", "")

    @property
    def base_url(self) -> str:
        return self.values.get("OPENAI_BASE_URL", DEFAULT_URL).rstrip("/")

    @property
    def builtin(self) -> bool:
        """A base URL wins over the built-in engine. A key alone does not: many shells hold one."""
        return "LADDER_ENGINE" in self.values and "OPENAI_BASE_URL" not in self.values

    @property
    def model(self) -> str:
        default = DEFAULT_LOCAL_MODEL if self.builtin else DEFAULT_MODEL
        return self.values.get("OPENAI_MODEL", default)

    @property
    def live(self) -> bool:
        return self.builtin or "OPENAI_API_KEY" in self.values or "OPENAI_BASE_URL" in self.values

    @property
    def host(self) -> str:
        """Host and port, without any password that the URL holds."""
        return urlsplit(self.base_url).netloc.rpartition("@")[2]

    def seconds(self, name: str, default: float) -> float:
        try:
            value = float(self.values.get(name, default))
        except ValueError:
            value = math.nan
        if not 0 < value < 1e6:
            raise UsageError(f"{name} (from {self.sources[name]}) must be a number of seconds.")
        return value

    def check(self) -> None:
        """Refuse values that could not work. No message repeats one: it might be a key."""
        if self.builtin:
            if self.values["LADDER_ENGINE"].lower() != "builtin":
                raise UsageError(
                    f"LADDER_ENGINE (from {self.sources['LADDER_ENGINE']}) can only be `builtin`. "
                    "For Ollama or any other server, set OPENAI_BASE_URL instead."
                )
            return
        if not (self.key.isascii() and self.key.isprintable()) or " " in self.key:
            raise UsageError(
                f"OPENAI_API_KEY (from {self.sources['OPENAI_API_KEY']}) holds a space or an "
                "unusual character. Paste it again, without quotation marks."
            )
        try:
            url = urlsplit(self.base_url)
            usable = url.scheme in ("http", "https") and url.hostname and url.port != 0
        except ValueError:
            usable = False
        if not usable or not self.base_url.isprintable():
            raise UsageError(
                f"OPENAI_BASE_URL (from {self.sources['OPENAI_BASE_URL']}) is not a URL. "
                "It should look like http://localhost:11434/v1"
            )


def env_file() -> Path:
    """LADDER_ENV_FILE if set, else `.env` in the working folder, else the course's."""
    if chosen := os.environ.get("LADDER_ENV_FILE"):
        return Path(chosen)
    here = Path(".env")
    return here if here.is_file() or COURSE == PACKAGED_COURSE else COURSE / ".env"


def read_env_file(path: Path) -> dict[str, str]:
    if not path.is_file():
        return {}
    pairs = []
    for line in parse_stream(io.StringIO(read_text(path))):
        if line.error or (line.key and line.value is None):
            text = line.original.string  # It starts with any blank lines before it.
            number = line.original.line + text[: -len(text.lstrip())].count("\n")
            raise UsageError(f"Line {number} of {path} is not NAME=value. See .env.example.")
        if line.key and line.value is not None:
            pairs.append((line.key, line.value))
    expanded = resolve_variables(pairs, override=False)  # In ${NAME} too, the shell wins.
    return {name: (value or "").strip() for name, value in expanded.items()}


def load_settings() -> Settings:
    """The shell wins over `.env`. An empty value counts as not set."""
    in_file = read_env_file(env_file())
    values, sources = {}, {}
    for name in NAMES:
        if value := os.environ.get(name, in_file.get(name, "")).strip():
            values[name] = value
            sources[name] = "the shell" if name in os.environ else ".env"
            if in_file.get(name) not in (None, "", value):
                sources[name] += ", which overrides .env"
    return Settings(values, sources)


def update_env_file(path: Path, changes: dict[str, str]) -> None:
    """Set these names, or with "" unset them. Other lines stay, and old values as comments."""
    text = read_text(path) if path.is_file() else ""
    current = read_env_file(path)
    wanted = {name: value for name, value in changes.items() if current.get(name, "") != value}
    kept = []
    for line in parse_stream(io.StringIO(text)):
        original = line.original.string
        kept.append(re.sub(r"(?m)^(?=.*\S)", "# ", original) if line.key in wanted else original)
    added = [f"{name}={value}" for name, value in wanted.items() if value]
    write_text(path, "\n".join("".join(kept).splitlines() + added) + "\n")
