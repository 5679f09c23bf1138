"""The llama.cpp runtime: its own server, with the course's settings."""

import os
from contextlib import suppress
from typing import Any

import httpx2

from ladder.errors import LadderError
from ladder.model.engine.store import CONTEXT_TOKENS, REPLY_TOKENS, LocalModel, Options

BATCH_TOKENS = 128  # No slower than more on a CPU, and progress and Ctrl-C take effect between two.
SAVED_PROMPTS_MIB = 512  # Earlier prompts, kept so that going back to a lesson costs nothing.
TOKENS_A_SLOT = 4096  # Slots share one context, so one of them may still use CONTEXT_TOKENS.
LAST_PROMPT = "prompts.bin"


def library() -> Any:
    # OpenMP's threads spin while they wait for each other, which uses up their turn on a busy core.
    # Sleeping at once costs a quarter of the idle speed, so with GNU's they spin, but briefly.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    os.environ.setdefault("GOMP_SPINCOUNT", "600")
    import xllamacpp

    return xllamacpp


def has_gpu() -> bool:
    """llama.cpp then uses it by itself."""
    return any("GPU" in device["type"].name for device in library().get_device_info())


def parameters(model: LocalModel, options: Options, token: str) -> Any:
    xllamacpp = library()
    chosen = xllamacpp.CommonParams()
    chosen.model.path = str(model.gguf)
    chosen.model_alias = {model.name}  # Or every reply would hold the file's path.
    chosen.hostnames, chosen.port, chosen.api_keys = [options.host], options.port, [token]
    chosen.ui, chosen.verbosity = False, 1  # No web page, and only errors in the log.

    chosen.n_parallel, chosen.kv_unified = options.slots, True
    chosen.n_ctx = max(CONTEXT_TOKENS, options.slots * TOKENS_A_SLOT)
    chosen.kv_unified_per_slot = CONTEXT_TOKENS
    chosen.n_predict = REPLY_TOKENS
    # Threads stay at llama.cpp's choice, which is one for each physical core.
    chosen.n_batch = chosen.n_ubatch = BATCH_TOKENS
    chosen.cache_ram_mib = SAVED_PROMPTS_MIB
    if options.idle:  # Never for a room, whose clients could then write files.
        chosen.slot_save_path = f"{model.derived}{os.sep}"
    # Weights are rearranged for the CPU as they load, so a mapped file would be in memory twice.
    chosen.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE

    chosen.enable_reasoning = 0
    chosen.chat_template = model.chat_template
    return chosen


class LlamaCpp:
    def __init__(self, model: LocalModel, options: Options, token: str) -> None:
        try:
            self.server = library().Server(parameters(model, options, token))
        except RuntimeError as error:
            raise LadderError(f"The engine could not load {model.name}: {error}") from error
        self.port, self.token = int(self.server.listening_address.rpartition(":")[2]), token
        if options.idle and (model.derived / LAST_PROMPT).is_file():
            self._prompt("restore")

    def save_prompts(self) -> None:
        self._prompt("save")

    def _prompt(self, action: str) -> None:
        """If this fails, the prompt is only read again."""
        with suppress(httpx2.HTTPError):
            httpx2.post(
                f"http://127.0.0.1:{self.port}/slots/0?action={action}",
                json={"filename": LAST_PROMPT},
                headers={"Authorization": f"Bearer {self.token}"},
                timeout=60,
                trust_env=False,
            )
