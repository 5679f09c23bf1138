"""The course beneath the SDK: a loopback server that any program reaches by OPENAI_BASE_URL.

Each request becomes a turn of a `Run`, which replays it, or sends it on and may record it.
"""

import hmac
import json
import os
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from ladder.errors import LadderError
from ladder.model.provider import CHAT
from ladder.model.shapes import unwrap
from ladder.model.streams import as_chunk
from ladder.run import Run

ENDPOINTS = (CHAT, "responses", "completions", "embeddings")
LARGEST_REQUEST = 50_000_000  # Bytes.
PATIENCE = 540  # Seconds. The `openai` client gives up after 600 without a sign of life.


class Gateway(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, run: Run, narrate: bool) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.run, self.narrate = run, narrate
        self.token = secrets.token_urlsafe(24)
        self.failures: list[LadderError] = []  # A program may swallow the errors that it is sent.

    @property
    def environment(self) -> dict[str, str]:
        """What points a program here. The provider's own key is no part of it."""
        url = f"http://127.0.0.1:{self.server_address[1]}/v1"
        direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
        direct = direct if direct == "*" else ",".join(filter(None, [direct, "127.0.0.1"]))
        return {
            "OPENAI_BASE_URL": url,
            "OPENAI_API_BASE": url,  # The name that LangChain and LiteLLM try first.
            "OPENAI_API_KEY": self.token,
            "OPENAI_MODEL": self.run.model,
            "NO_PROXY": direct,
            "no_proxy": direct,
        }

    def handle_error(self, *_: object) -> None:
        """`_Handler` reports its own failures. What is left is a program that has hung up."""


@contextmanager
def open_gateway(run: Run, narrate: bool = False) -> Iterator[Gateway]:
    """With `narrate`, each reply is shown. A lesson does that itself."""
    with Gateway(run, narrate) as gateway:
        threading.Thread(target=gateway.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield gateway
        finally:
            gateway.shutdown()


class _Refusal(Exception):
    """Its arguments are an HTTP status and a message."""


class _Handler(BaseHTTPRequestHandler):
    server: Gateway
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    streaming = False

    def do_GET(self) -> None:
        with self._reporting():
            self._admit(["models"])
            model = {"id": self.server.run.model, "object": "model", "created": 0, "owned_by": ""}
            self._send(200, {"object": "list", "data": [model]})

    def do_POST(self) -> None:
        with self._reporting():
            request = self._read()
            with self._signs_of_life():
                reply = self.server.run.complete(request, self.server.narrate, self._send_chunk)
            if "chunks" not in reply and "endpoint" not in request:
                unwrap(reply, request)
                if request.get("stream"):
                    self._send_chunk(as_chunk(reply))
            if not self.streaming:
                self._send(200, reply)
            elif request.get("endpoint") != "responses":
                self.wfile.write(b"data: [DONE]\n\n")

    def _admit(self, endpoints: list[str]) -> str:
        given = self.headers.get("Authorization", "").removeprefix("Bearer ")
        if not hmac.compare_digest(given.encode(), self.server.token.encode()):
            raise _Refusal(401, "Send this run's token, which is in OPENAI_API_KEY.")
        endpoint = self.path.partition("?")[0].strip("/").removeprefix("v1/")
        if endpoint not in endpoints:
            raise _Refusal(404, f"The gateway serves only models, {', '.join(ENDPOINTS)}.")
        return endpoint

    def _read(self) -> dict[str, Any]:
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal() or int(length) > LARGEST_REQUEST:
            raise _Refusal(413, f"Send a Content-Length, of at most {LARGEST_REQUEST:,} bytes.")
        data = self.rfile.read(int(length))  # First, or a refusal could be lost in a reset.
        endpoint = self._admit(list(ENDPOINTS))
        with suppress(ValueError, RecursionError):
            match request := json.loads(data):
                case {"model": str()} if endpoint != CHAT:
                    return dict(request, endpoint=endpoint)
                case {"model": str(), "messages": list(messages)}:
                    if all(isinstance(message, dict) for message in messages):
                        return dict(request)
        raise _Refusal(400, "Send a JSON object with a model, and for a chat a list of messages.")

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except _Refusal as refusal:
            self._send_error(*refusal.args)
        except ConnectionError:
            raise
        except Exception as error:
            failure = error if isinstance(error, LadderError) else LadderError(repr(error))
            self.server.failures.append(failure)
            self._send_error(400, str(failure))  # No client retries a 400, and we already have.

    @contextmanager
    def _signs_of_life(self) -> Iterator[None]:
        """A laptop's model may need longer than a client waits. An interim reply renews that."""
        done = threading.Event()

        def beat() -> None:
            with suppress(OSError):
                while not done.wait(PATIENCE) and not self.streaming:
                    self.wfile.write(b"HTTP/1.1 100 Continue\r\n\r\n")

        threading.Thread(target=beat, daemon=True).start()
        try:
            yield
        finally:
            done.set()

    def _send_error(self, status: int, message: str) -> None:
        body = {"error": {"message": message, "type": "gateway_error"}}
        if self.streaming:
            self._send_chunk(body)
        else:
            self._send(status, body)

    def _send(self, status: int, body: dict[str, Any]) -> None:
        data = json.dumps(body).encode()
        self._begin(status, {"Content-Type": "application/json", "Content-Length": str(len(data))})
        self.wfile.write(data)

    def _send_chunk(self, chunk: dict[str, Any]) -> None:
        if not self.streaming:
            self.streaming = True
            self._begin(200, {"Content-Type": "text/event-stream"})
        name = f"event: {chunk['type']}\n" if "type" in chunk else ""  # As Responses has them.
        self.wfile.write(f"{name}data: {json.dumps(chunk)}\n\n".encode())

    def _begin(self, status: int, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in (headers | {"Connection": "close"}).items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_: Any) -> None:
        pass
