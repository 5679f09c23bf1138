"""The servers that are compared. Each gets the installed model's GGUF file, and a loopback port."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import httpx2
from openai import OpenAI

from ladder.model.engine import control
from ladder.model.engine.store import CONTEXT_TOKENS, LocalModel, Runtime, find_model
from ladder.model.ollama import Ollama
from ladder.model.settings import load_settings

MODEL = find_model(load_settings().model)
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
NO_DRAFTS = "import ladder.model.engine.vino.batch as batch; batch.CHECKED_AT_ONCE = 0"


@dataclass(frozen=True)
class Served:
    url: str
    token: str = "none"
    pid: int = 0

    @property
    def client(self) -> OpenAI:
        return OpenAI(base_url=f"{self.url}/v1", api_key=self.token, timeout=3600)


@contextmanager
def fresh_copy(runtime: Runtime) -> Iterator[LocalModel]:
    """The installed model, by hard links, in a store of its own and with no saved prompts."""
    with tempfile.TemporaryDirectory(dir=MODEL.folder.parent) as store:
        left_out = ["server.*", "prompt*", *["cache"] * (runtime == "llama.cpp")]
        folder = Path(store) / MODEL.name
        shutil.copytree(MODEL.folder, folder, False, shutil.ignore_patterns(*left_out), os.link)
        if (copy := replace(MODEL, folder=folder)).runtime != runtime:
            raise SystemExit("First run: ladder setup --runtime openvino")
        try:
            yield copy
        finally:
            control.stop(folder)


def settings_for(model: LocalModel) -> dict[str, str]:
    return os.environ | {"LADDER_MODELS": str(model.folder.parent)}


@contextmanager
def built_in(runtime: Runtime, slots: int = 1, first: str = "") -> Iterator[Served]:
    """`ladder model serve`, after the Python statements in `first`."""
    code = f"{first}\nfrom ladder.cli.model import main; import sys; main(sys.argv[1:])"
    command = [sys.executable, "-c", code, "serve", "--port", "0", "--slots", str(slots)]
    with fresh_copy(runtime) as model:
        how = {"env": settings_for(model), "stdout": subprocess.PIPE, "start_new_session": True}
        process = subprocess.Popen(command, **how)
        next(line for line in process.stdout if line.startswith(b"OPENAI_BASE_URL"))
        server = control.running(model.folder)
        yield Served(server.url, server.token, server.pid)
    process.communicate()


@contextmanager
def native() -> Iterator[Served]:
    """`llama-server` from PATH, which is to be compiled for this processor."""
    port = free_port()
    command = ["llama-server", "--model", str(MODEL.gguf), "--port", str(port)]
    command += ["--ctx-size", str(CONTEXT_TOKENS), "--chat-template", MODEL.chat_template]
    with program(command, f"http://127.0.0.1:{port}/health"):
        yield Served(f"http://127.0.0.1:{port}")


@contextmanager
def ollama() -> Iterator[Served]:
    host = f"http://127.0.0.1:{free_port()}"
    with tempfile.TemporaryDirectory() as folder:
        own = {"OLLAMA_HOST": host, "OLLAMA_MODELS": folder, "OLLAMA_NO_CLOUD": "1"}
        with program(["ollama", "serve"], host, own):
            Ollama(host).import_gguf(MODEL.gguf, MODEL.template, MODEL.name, lambda *_: None)
            yield Served(host)


@contextmanager
def program(command: list[str], health: str, env: dict[str, str] | None = None) -> Iterator[None]:
    with subprocess.Popen(command, env=os.environ | (env or {}), **QUIET) as process:
        try:
            while process.poll() is None:
                with suppress(httpx2.HTTPError):
                    if httpx2.get(health, trust_env=False).is_success:
                        break
                time.sleep(0.2)
            yield
        finally:
            process.terminate()


@contextmanager
def busy_cores(count: int) -> Iterator[None]:
    """Programs that only spin. Linux shares time between sessions, so each gets its own."""
    spin = [sys.executable, "-c", "while True: pass"]
    others = [subprocess.Popen(spin, start_new_session=True) for _ in range(count)]
    try:
        yield
    finally:
        for other in others:
            other.kill()
            other.wait()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]
