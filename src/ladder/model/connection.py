"""A server's end of one HTTP connection: a request's body in, and a reply or a stream out."""

import hmac
import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import unquote

from ladder.model.listening import listen
from ladder.model.passing import Reply
from ladder.model.streams import EVENTS, JSON, as_event

LARGEST_REQUEST = 50_000_000  # Bytes.
PATIENCE = 540  # Seconds. The `openai` client gives up after 600 without a sign of life.
KEY_HEADERS = ("authorization", "x-api-key", "api-key")
OF_ONE_HOP = ("host", "connection", "keep-alive", "transfer-encoding", "content-length", "expect")
NOT_SENT_BACK = (*OF_ONE_HOP, "content-encoding", "date", "server", "alt-svc")


class Refusal(Exception):
    """Its arguments are an HTTP status and a message."""


class Connection(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    begun = False

    @property
    def reply_is_wanted(self) -> bool:
        """Even if the program stops reading it."""
        return False

    def has_token(self, token: str) -> bool:
        given = (self.headers.get(name, "").removeprefix("Bearer ") for name in KEY_HEADERS)
        return any(hmac.compare_digest(key.encode(), token.encode()) for key in given)

    def read_body(self) -> bytes:
        content = bytearray()

        def add(size: str, base: int) -> int:
            with suppress(ValueError):
                if 0 <= (count := int(size, base)) <= LARGEST_REQUEST - len(content):
                    content.extend(self.rfile.read(count))
                    return count
            raise Refusal(413, f"A request may have at most {LARGEST_REQUEST:,} bytes.")

        if self.headers.get("Transfer-Encoding", "").lower() != "chunked":
            add(self.headers.get("Content-Length", "0"), 10)
            return bytes(content)
        while add(self.rfile.readline(100).decode("latin-1").partition(";")[0], 16):
            self.rfile.readline(2)
        self.rfile.readline(2)
        return bytes(content)

    @contextmanager
    def signs_of_life(self) -> Iterator[None]:
        """A laptop's model may need longer than a client waits. An interim reply renews that."""
        done = threading.Event()

        def beat() -> None:
            with suppress(OSError):
                while not done.wait(PATIENCE) and not self.begun:
                    self.wfile.write(b"HTTP/1.1 100 Continue\r\n\r\n")

        threading.Thread(target=beat, daemon=True).start()
        try:
            yield
        finally:
            done.set()

    def send_json(self, status: int, body: Any) -> None:
        self.deliver(Reply(status, JSON, json.dumps(body).encode()))

    def send_models(self, path: str, name: str) -> None:
        """For `models`, a list of this one. For `models/NAME`, a model of that name."""
        asked = unquote(path.partition("/")[2])
        model = {"id": asked or name, "object": "model", "created": 0, "owned_by": ""}
        self.send_json(200, model if asked else {"object": "list", "data": [model]})

    def refuse(self, status: int, message: str) -> None:
        """As llama.cpp does."""
        error = {"code": status, "message": message, "type": "invalid_request_error"}
        if not self.begun:
            return self.send_json(status, {"error": error})
        self.send_chunk({"type": "error", "error": error})
        self.send_piece(b"")

    def send_chunk(self, chunk: dict[str, Any]) -> None:
        if not self.begun:
            self._begin(200, EVENTS, {"Transfer-Encoding": "chunked"})
        self.send_piece(as_event(chunk))

    def deliver(self, reply: Reply) -> None:
        if isinstance(reply.body, bytes):
            self._begin(reply.status, reply.headers, {"Content-Length": str(len(reply.body))})
            return self._write(reply.body)
        self._begin(reply.status, reply.headers, {"Transfer-Encoding": "chunked"})
        for piece in filter(None, reply.body):
            self.send_piece(piece)
        self.send_piece(b"")

    def _begin(self, status: int, headers: dict[str, str], framing: dict[str, str]) -> None:
        self.begun = self.close_connection = True
        kept = {name: value for name, value in headers.items() if name not in NOT_SENT_BACK}
        lines = [f"HTTP/1.1 {status} {self.responses.get(status, ['Unknown'])[0]}"]
        lines += (f"{k}: {v}" for k, v in (kept | framing | {"Connection": "close"}).items())
        self._write("\r\n".join([*lines, "", ""]).encode("latin-1", "replace"))

    def send_piece(self, data: bytes) -> None:
        self._write(b"%x\r\n%b\r\n" % (len(data), data))

    def _write(self, data: bytes) -> None:
        try:
            self.wfile.write(data)
        except ConnectionError:
            if not self.reply_is_wanted:
                raise

    def log_message(self, *_: Any) -> None:
        pass


class Listener(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, host: str, port: int, handler: type[Connection]) -> None:
        super().__init__((host, port), handler, bind_and_activate=False)
        self.socket.close()
        self.socket = listen(host, port)
        self.server_address = self.socket.getsockname()
        self.port: int = self.server_address[1]
