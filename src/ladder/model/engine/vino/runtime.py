"""The OpenVINO runtime as a whole: from a request, through the batch, to its reply."""

import json
import os
import threading
import traceback
from contextlib import suppress
from queue import Empty
from typing import Any

from jinja2.sandbox import SandboxedEnvironment
from llguidance import LLTokenizer

from ladder.model.api.chat import Pieces, Reply, Request
from ladder.model.connection import Refusal
from ladder.model.engine.store import CONTEXT_TOKENS, LocalModel, Options
from ladder.model.engine.vino.batch import Batch
from ladder.model.engine.vino.blocks import BLOCK
from ladder.model.engine.vino.network import Network
from ladder.model.engine.vino.writer import Writer
from ladder.model.engine.web import WebServer

STACK = 32 * 2**20  # Bytes for each thread, on every system. See `grammar.MOST_REFERENCES`.
ANOTHER_SLOT = 1024  # Tokens. Replies share their openings, and one that finds no room waits.
PATIENCE = 0.2  # Seconds, after which a request looks whether its client is still there.


class OpenVino:
    def __init__(self, model: LocalModel, options: Options, token: str) -> None:
        tokens = CONTEXT_TOKENS + (options.slots - 1) * ANOTHER_SLOT
        network = Network(model.derived, tokens // BLOCK)
        self.batch, self.saved = Batch(network, options.slots), model.derived / "prompts.npz"
        if options.idle:  # A room gets nothing of what the machine's owner asked.
            self.batch.blocks.load(self.saved)
        described = model.tokenizer.read_text("utf-8")
        added = json.loads(described)["added_tokens"]
        self.unseen = {token["id"] for token in added if token["special"]}
        ends = [token["id"] for token in added if token["content"] == "<|im_end|>"]
        self.words = LLTokenizer(described, eos_token=sorted({network.end_token, *ends}))
        jinja = SandboxedEnvironment()
        jinja.filters["tojson"] = lambda value: json.dumps(value, ensure_ascii=False)
        self.template = jinja.from_string(model.chat_template)
        web = WebServer(options.host, options.port, token, model.name, self)
        self.port = web.port
        threading.stack_size(STACK)
        for work in (self._work, web.serve_forever):
            threading.Thread(target=work, daemon=True).start()

    def _work(self) -> None:
        try:
            self.batch.run()
        finally:  # Or every request would wait for ever.
            traceback.print_exc()
            os._exit(1)

    def save_prompts(self) -> None:
        self.batch.save(self.saved)

    def prompt(self, request: Request) -> str:
        past = request.messages[:-1] if request.is_continued else request.messages
        messages = [message.model_dump() for message in past]
        tools = [{"function": tool.model_dump()} for tool in request.tools]
        options = {"add_generation_prompt": True, "think": request.think}
        return self.template.render(messages=messages, tools=tools, **options) + request.begun

    def answer(self, request: Request) -> Reply:
        writer = Writer(self.prompt(request), request, self.words, self.unseen)
        if writer.prompt_length >= CONTEXT_TOKENS:
            sizes = f"({writer.prompt_length} tokens) exceeds the available context size"
            raise Refusal(400, f"request {sizes} ({CONTEXT_TOKENS} tokens)")
        reply = Reply(read=writer.prompt_length)
        reply.pieces = self._pieces(writer, reply)
        return reply

    def _pieces(self, writer: Writer, reply: Reply) -> Pieces:
        """The words as they come, and "" while none do. At the end, `reply` is filled in."""
        job, is_all = self.batch.add(writer), False
        try:
            while not is_all:
                said = reply.text
                with suppress(Empty):
                    reply.text, is_all = job.news.get(timeout=PATIENCE)
                yield reply.text[len(said) :]
        finally:
            job.abandoned = True
        if writer.fault:
            raise Refusal(400, f"The reply could not be written: {writer.fault}")
        reply.end(writer.finish, writer.calls, job.cached, writer.written, writer.stop)

    def slots(self) -> list[dict[str, Any]]:
        """In llama.cpp's words, so that one reader serves both."""
        busy = [
            {
                "is_processing": True,
                "n_prompt_tokens_processed": job.read - job.cached,
                "next_token": [{"n_decoded": job.writer.written}],
            }
            for job in list(self.batch.active)
        ]
        idle = {"is_processing": False, "id_task": self.batch.added}
        return busy + [idle] * (self.batch.slots - len(busy))
