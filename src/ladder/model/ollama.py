"""Put a model into Ollama through its HTTP API: pull one, or import one."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import httpx2

from ladder.errors import LadderError
from ladder.model.engine.store import CONTEXT_TOKENS, Progress, Template

RECOMMENDED = "qwen3:4b-instruct"  # Trained for tool calls, answers without a long think, 2.5 GB.
REPLY_TOKENS = 512  # Very small models can repeat themselves for ever.
MODEL_FILES = ["*.safetensors", "*.json", "tokenizer.model"]
STOPPED_CONVERTING = [0, 34, 1]  # From this version on, Ollama does not quantise safetensors.


def default_host() -> str:
    """Ollama's address, read from OLLAMA_HOST by the rules of Ollama's own command."""
    setting = os.environ.get("OLLAMA_HOST", "").strip().strip("\"'").strip()
    scheme, _, rest = setting.rpartition("://")
    address, _, path = rest.partition("/")
    port = {"http": 80, "https": 443}.get(scheme, 11434)
    if parts := re.fullmatch(r"(\[.*\]|[^:]*):([^:]*)", address):  # Else it is all host, like ::1.
        address = parts[1]
        port = int(parts[2]) if parts[2].isdecimal() and int(parts[2]) < 65536 else port
    host = address.strip("[]")
    host = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    host = f"[{host}]" if ":" in host else host
    return f"{scheme or 'http'}://{host}:{port}/{path}".rstrip("/")


def find_weights(source: str) -> Path:
    """The folder that holds a model, downloaded first if `source` is a Hugging Face name."""
    if (folder := Path(source).expanduser()).is_dir():
        return folder
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(source, allow_patterns=MODEL_FILES))
    except (OSError, ValueError, httpx2.HTTPError) as error:
        cause = str(error).strip().splitlines()[0]
        raise LadderError(
            f"Could not download {source}: {cause} Check the name, or give --from a folder."
        ) from error


def speaks_chatml(folder: Path) -> bool:
    config = folder / "tokenizer_config.json"
    return config.is_file() and b"<|im_start|>" in config.read_bytes()


class Ollama:
    def __init__(self, host: str) -> None:
        self.host = host

    def version(self) -> str:
        with self._request("GET", "/api/version", timeout=5) as response:
            return str(json.loads(response.read())["version"])

    def answers(self) -> bool:
        try:
            return bool(self.version())
        except LadderError:
            return False

    def converts(self) -> bool:
        return [int(part) for part in re.findall(r"\d+", self.version())] < STOPPED_CONVERTING

    def has_anothers(self, name: str) -> bool:
        """Whether a model has that name, and lacks the setting that each of ours has."""
        with (
            suppress(LadderError),
            self._request("POST", "/api/show", json={"model": name}) as shown,
        ):
            parameters = json.loads(shown.read()).get("parameters", "")
            return not re.search(rf"(?m)^num_ctx\s+{CONTEXT_TOKENS}$", parameters)
        return False

    def pull(self, source: str, name: str, progress: Progress) -> None:
        """Download `source`, and make `name` a copy of it with room for our prompts."""
        self._follow("/api/pull", {"model": source}, progress)
        parameters = {"num_ctx": CONTEXT_TOKENS}  # Ollama cuts a longer prompt without an error.
        request = {"model": name, "from": source, "parameters": parameters}
        self._follow("/api/create", request, progress)

    def import_gguf(self, path: Path, template: Template, name: str, progress: Progress) -> None:
        files = {"model.gguf": self._upload(path, progress)}
        self._create({"model": name, "files": files}, template, progress)

    def import_weights(self, folder: Path, name: str, progress: Progress) -> None:
        """Have Ollama convert a model whose design our own converter does not know."""
        paths = sorted({path for pattern in MODEL_FILES for path in folder.glob(pattern)})
        files = {path.name: self._upload(path, progress) for path in paths}
        request = {"model": name, "files": files, "quantize": "q8_0"}
        self._create(request, "chatml" if speaks_chatml(folder) else "own", progress)

    def _create(self, request: dict[str, Any], template: Template, progress: Progress) -> None:
        request["parameters"] = {"num_ctx": CONTEXT_TOKENS, "num_predict": REPLY_TOKENS}
        if template != "own":  # For other families, Ollama picks a template itself.
            request["template"] = Path(__file__).with_name(f"{template}.tmpl").read_text("utf-8")
            request["parameters"]["stop"] = ["<|im_end|>"]
        self._follow("/api/create", request, progress)

    def _upload(self, path: Path, progress: Progress) -> str:
        size = path.stat().st_size
        with path.open("rb") as file:
            digest = "sha256:" + hashlib.file_digest(file, "sha256").hexdigest()
            file.seek(0)

            def chunks() -> Iterator[bytes]:
                while chunk := file.read(1 << 22):
                    progress(f"copying {path.name}", file.tell(), size)
                    yield chunk

            length = {"Content-Length": str(size)}
            with self._request("POST", f"/api/blobs/{digest}", content=chunks(), headers=length):
                return digest

    def _follow(self, path: str, request: dict[str, Any], progress: Progress) -> None:
        """Start a long job and report each line of its progress."""
        status = ""
        with self._request("POST", path, json=request) as response:
            for line in filter(None, response.iter_lines()):
                update = json.loads(line)
                if "error" in update:
                    raise LadderError(
                        f"Ollama could not prepare {request['model']}: {update['error']}. "
                        "Check the name and the network, or import weights with --from."
                    )
                status = update.get("status", "")
                progress(status, update.get("completed", 0), update.get("total", 0))
        if status != "success":
            raise LadderError("Ollama stopped before it had finished. Run `ladder setup` again.")

    @contextmanager
    def _request(
        self, method: str, path: str, timeout: float = 600, **options: Any
    ) -> Iterator[httpx2.Response]:
        try:
            with httpx2.stream(
                method, self.host + path, timeout=timeout, trust_env=False, **options
            ) as response:
                if response.is_error:
                    text = response.read().decode(errors="replace")[:300]
                    raise LadderError(f"Ollama answered {response.status_code}: {text}")
                yield response
        except (httpx2.HTTPError, httpx2.InvalidURL, ValueError, TypeError, KeyError) as error:
            raise LadderError(
                f"Ollama is not answering at {self.host} ({error}). "
                "Start it with `ollama serve`, or do without it: ladder setup --engine builtin"
            ) from error
