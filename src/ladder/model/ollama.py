"""Put a model into Ollama through its HTTP API: pull one, or import Hugging Face weights."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx2

from ladder.errors import LadderError, UsageError

RECOMMENDED = "qwen3:4b-instruct"  # Trained for tool calls, answers without a long think, 2.5 GB.
CONTEXT_TOKENS = 8192  # Ollama cuts a longer prompt without an error, so we choose the size.
REPLY_TOKENS = 512  # Very small models can repeat themselves for ever.
MODEL_FILES = ["*.safetensors", "*.json", "tokenizer.model"]

Progress = Callable[[str, int, int], None]  # What is happening, bytes done, bytes in all.


def default_host() -> str:
    """Ollama's address, read from OLLAMA_HOST as Ollama's own command reads it."""
    host = os.environ.get("OLLAMA_HOST") or "127.0.0.1"
    if "://" not in host:
        host = f"http://{host}" if re.search(r":\d+$", host) else f"http://{host}:11434"
    return host.replace("//0.0.0.0", "//127.0.0.1").rstrip("/")


def find_weights(source: str) -> Path:
    """The folder that holds a model, downloaded first if `source` is a Hugging Face name."""
    folder = Path(source).expanduser()
    if not folder.is_dir():
        if not re.fullmatch(r"\w[\w.-]*/[\w.-]+", source):
            raise UsageError(f"{source} is neither a folder nor a Hugging Face name (owner/model).")
        from huggingface_hub import snapshot_download

        try:
            folder = Path(snapshot_download(source, allow_patterns=MODEL_FILES))
        except (OSError, ValueError, httpx2.HTTPError) as error:
            cause = str(error).strip().splitlines()[0]
            raise LadderError(
                f"Could not download {source}: {cause} Check the name, or give --from a folder."
            ) from error
    if not (folder / "config.json").is_file() or not any(folder.glob("*.safetensors")):
        raise UsageError(f"{source} is not a model: it needs config.json and *.safetensors.")
    return folder


def speaks_chatml(folder: Path) -> bool:
    config = folder / "tokenizer_config.json"
    return config.is_file() and b"<|im_start|>" in config.read_bytes()


class Ollama:
    def __init__(self, host: str, progress: Progress) -> None:
        self.host = host
        self.progress = progress

    def version(self) -> str:
        with self._request("GET", "/api/version", timeout=5) as response:
            return str(json.loads(response.read())["version"])

    def pull(self, source: str, name: str) -> None:
        """Download `source`, and make `name` a copy of it with room for our prompts."""
        self._follow("/api/pull", {"model": source})
        parameters = {"num_ctx": CONTEXT_TOKENS}
        self._follow("/api/create", {"model": name, "from": source, "parameters": parameters})

    def import_weights(self, folder: Path, name: str) -> None:
        paths = sorted({path for pattern in MODEL_FILES for path in folder.glob(pattern)})
        request: dict[str, Any] = {
            "model": name,
            "files": {path.name: self._upload(path) for path in paths},
            "quantize": "q8_0",
            "parameters": {"num_ctx": CONTEXT_TOKENS, "num_predict": REPLY_TOKENS},
        }
        if speaks_chatml(folder):  # For other families, Ollama picks a template itself.
            request["template"] = Path(__file__).with_name("chatml.tmpl").read_text("utf-8")
            request["parameters"]["stop"] = ["<|im_end|>"]
        self._follow("/api/create", request)

    def _upload(self, path: Path) -> str:
        size = path.stat().st_size
        with path.open("rb") as file:
            digest = "sha256:" + hashlib.file_digest(file, "sha256").hexdigest()
            file.seek(0)

            def chunks() -> Iterator[bytes]:
                while chunk := file.read(1 << 22):
                    self.progress(f"copying {path.name}", file.tell(), size)
                    yield chunk

            length = {"Content-Length": str(size)}
            with self._request("POST", f"/api/blobs/{digest}", content=chunks(), headers=length):
                return digest

    def _follow(self, path: str, request: dict[str, Any]) -> None:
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
                self.progress(status, update.get("completed", 0), update.get("total", 0))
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
        except (httpx2.HTTPError, httpx2.InvalidURL, json.JSONDecodeError, KeyError) as error:
            raise LadderError(
                f"Ollama is not answering at {self.host} ({error}). "
                "Install it from https://ollama.com and start it with `ollama serve`."
            ) from error
