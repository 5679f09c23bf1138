"""The process that holds a model: llama.cpp's server, with the course's settings."""

import math
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NoReturn

import httpx2

from ladder.errors import LadderError
from ladder.model.engine import control
from ladder.model.engine.control import Server
from ladder.model.engine.store import CONTEXT_TOKENS, LocalModel

REPLY_TOKENS = 1024  # Unless max_tokens is set. Small models can repeat themselves for ever.
BATCH_TOKENS = 128  # No slower than more on a CPU, and progress and Ctrl-C take effect between two.
SAVED_PROMPTS_MIB = 512  # Earlier prompts, kept so that going back to a lesson costs nothing.
TOKENS_A_SLOT = 4096  # Slots share one context, so one of them may still use CONTEXT_TOKENS.


@dataclass(frozen=True)
class Options:
    host: str = "127.0.0.1"
    port: int = 0  # Any free one.
    slots: int = 1  # Requests worked on at once. Others queue.
    idle: float | None = None  # Seconds without a request, after which the process ends.


def parameters(model: LocalModel, options: Options, token: str) -> Any:
    import xllamacpp

    chosen = xllamacpp.CommonParams()
    chosen.model.path = str(model.gguf)
    chosen.model_alias = {model.name}  # Or every reply would hold the file's path.
    chosen.hostnames, chosen.port, chosen.api_keys = [options.host], options.port, [token]
    chosen.ui, chosen.verbosity = False, 1  # No web page, and only errors in the log.
    chosen.sleep_idle_seconds = math.ceil(options.idle) if options.idle else -1

    chosen.n_parallel, chosen.kv_unified = options.slots, True
    chosen.n_ctx = max(CONTEXT_TOKENS, options.slots * TOKENS_A_SLOT)
    chosen.kv_unified_per_slot = CONTEXT_TOKENS
    chosen.n_predict = REPLY_TOKENS
    # Threads stay at llama.cpp's choice, which is one for each physical core.
    chosen.n_batch = chosen.n_ubatch = BATCH_TOKENS
    chosen.cache_ram_mib = SAVED_PROMPTS_MIB
    # Weights are rearranged for the CPU as they load, so a mapped file would be in memory twice.
    chosen.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE

    chosen.enable_reasoning = 0
    if model.template != "own":
        can_think = str(model.template == "smollm3").lower()
        template = Path(__file__).with_name("chatml.jinja").read_text("utf-8")
        chosen.chat_template = f"{{%- set can_think = {can_think} -%}}{template}"
    return chosen


def serve(
    model: LocalModel, me: Server, options: Options, ready: Callable[[int], None]
) -> NoReturn:
    """`me` is this process as server.json names it. `ready` is told the port."""
    import xllamacpp

    try:
        engine = xllamacpp.Server(parameters(model, options, me.token))
    except RuntimeError as error:
        raise LadderError(f"The engine could not load {model.name}: {error}") from error
    port = int(engine.listening_address.rpartition(":")[2])
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(options.host, options.host)
    url = str(httpx2.URL(scheme="http", host=host, port=port))
    with control.lock(model.folder):
        if control.registered(model.folder) == me:
            (me := replace(me, url=url)).save(model.folder)
    with suppress(KeyboardInterrupt):
        ready(port)
        _watch(model.folder, me, ends_when_idle=bool(options.idle))
    os._exit(0)  # At once: llama.cpp would first finish every reply.


def _watch(folder: Path, me: Server, ends_when_idle: bool) -> None:
    with httpx2.Client(headers=me.headers, trust_env=False) as http:
        while control.registered(folder) == me:
            if ends_when_idle and _asleep(http, me.url):
                return
            time.sleep(1)
    # Nobody could find this process to stop it.
    print(f"Ending, because {folder / 'server.json'} was removed or replaced.", file=sys.stderr)


def _asleep(http: httpx2.Client, url: str) -> bool:
    try:
        return bool(http.get(f"{url}/props").json().get("is_sleeping"))
    except httpx2.TimeoutException:
        return False


def main(folder: Path, idle: float) -> None:
    with control.lock(folder):  # Our starter holds it until server.json is written.
        me = control.registered(folder)
    if me and me.pid in (os.getpid(), os.getppid()):  # On Windows, a launcher stands between.
        serve(LocalModel.read(folder), me, Options(idle=idle), lambda port: None)


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]), float(sys.argv[2]))
    except LadderError as failure:
        sys.exit(str(failure))
