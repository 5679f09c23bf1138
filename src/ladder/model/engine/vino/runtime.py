"""The OpenVINO runtime as a whole: from a request, through the batch, to its reply."""

import json
import os
import threading
import traceback
from collections.abc import Iterator
from queue import Empty
from typing import Any

from jinja2.sandbox import SandboxedEnvironment
from llguidance import LLTokenizer

from ladder.model.connection import Refusal
from ladder.model.engine.api.chat import Reply, Request
from ladder.model.engine.api.web import WebServer
from ladder.model.engine.store import CONTEXT_TOKENS, LocalModel, Options
from ladder.model.engine.vino.batch import Batch
from ladder.model.engine.vino.blocks import BLOCK, SAVED_BLOCKS
from ladder.model.engine.vino.grammar import CALL_OPENS, calls_in
from ladder.model.engine.vino.network import Network
from ladder.model.engine.vino.writer import Writer

PATIENCE = 0.2  # Seconds, after which a request looks whether its client is still there.


class OpenVino:
    def __init__(self, model: LocalModel, options: Options, token: str) -> None:
        blocks = max(options.tokens // BLOCK, CONTEXT_TOKENS // BLOCK + SAVED_BLOCKS)
        network = Network(model.derived, blocks)
        self.batch = Batch(network, options.slots, model.derived / "prompts.npz")
        described = model.tokenizer.read_text("utf-8")
        added = json.loads(described)["added_tokens"]
        self.unseen = {token["id"] for token in added if token["special"]}
        ends = [token["id"] for token in added if token["content"] == "<|im_end|>"]
        self.words = LLTokenizer(described, eos_token=sorted({network.end_token, *ends}))
        jinja = SandboxedEnvironment()
        jinja.filters["tojson"] = lambda value: json.dumps(value, ensure_ascii=False)
        self.template = jinja.from_string(model.chat_template)
        web = WebServer(options.host, options.port, token, model.name, self)
        self.port: int = web.server_address[1]
        for work in (self._work, web.serve_forever):
            threading.Thread(target=work, daemon=True).start()

    def _work(self) -> None:
        try:
            self.batch.run()
        finally:  # Or every request would wait for ever. The next one starts a new server.
            traceback.print_exc()
            os._exit(1)

    def save_prompts(self) -> None:
        self.batch.save()

    def prompt(self, request: Request) -> str:
        """A conversation that ends in the model's own words is gone on with."""
        messages = [message.model_dump() for message in request.messages]
        tools = [{"function": tool.model_dump()} for tool in request.tools]
        begun = messages.pop()["content"] if request.is_continued else ""
        return (
            self.template.render(messages=messages, tools=tools, add_generation_prompt=True) + begun
        )

    def answer(self, request: Request) -> Reply:
        writer = Writer(self.prompt(request), request, self.words, self.unseen)
        if writer.prompt_length >= CONTEXT_TOKENS:
            sizes = f"({writer.prompt_length} tokens) exceeds the available context size"
            raise Refusal(400, f"request {sizes} ({CONTEXT_TOKENS} tokens)")
        reply = Reply(read=writer.prompt_length)
        reply.pieces = self._pieces(writer, reply)
        return reply

    def _pieces(self, writer: Writer, reply: Reply) -> Iterator[str]:
        """The words as they come, and "" while none do. At the end, `reply` is filled in."""
        opens = [CALL_OPENS] if writer.request.callable else []
        job, text, is_all = self.batch.add(writer), "", False
        try:
            while not is_all:
                try:
                    text, is_all = job.news.get(timeout=PATIENCE)
                except Empty:
                    yield ""
                    continue
                words, called, _ = text.partition(CALL_OPENS) if opens else (text, "", "")
                if not (is_all or called):
                    words = settled(words, [*opens, *writer.request.stop])
                new, reply.text = words[len(reply.text) :], words
                yield new
        finally:
            job.abandoned = True
        if writer.fault:
            raise Refusal(400, f"Invalid schema: {writer.fault}")
        reply.end(writer.finish, calls_in(text) if opens else [], job.cached, writer.written)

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
        idle = {"is_processing": False, "id_task": self.batch.begun}
        return busy + [idle] * (self.batch.slots - len(busy))


def settled(text: str, marks: list[str]) -> str:
    """Without an end that may yet become a mark, or a whole character."""
    text = text.rstrip("\ufffd")
    begun = (n for mark in marks for n in range(1, len(mark)) if text.endswith(mark[:n]))
    return text[: len(text) - max(begun, default=0)]
