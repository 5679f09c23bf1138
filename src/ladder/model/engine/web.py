"""The web server: the token, the paths, errors, and clients that hang up."""

import json
import select
import socket
from contextlib import closing
from types import ModuleType
from typing import Protocol

from pydantic import ValidationError

from ladder.model.api import APIS, chat, messages
from ladder.model.api.chat import OTHER_RUNTIME, Json, Pieces, Reply, Request
from ladder.model.connection import Connection, Listener, Refusal
from ladder.model.streams import DONE


class Answerer(Protocol):
    def answer(self, request: Request) -> Reply: ...
    def slots(self) -> list[Json]: ...


class WebServer(Listener):
    def __init__(self, host: str, port: int, token: str, name: str, model: Answerer) -> None:
        super().__init__(host, port, _Handler)
        self.token, self.name, self.model = token, name, model


class _Handler(Connection):
    server: WebServer

    def do_POST(self) -> None:
        try:
            with self.signs_of_life():
                self._route(self.read_body())
        except ConnectionError:
            self.close_connection = True
        except Refusal as refusal:
            self.refuse(*refusal.args)

    do_GET = do_POST

    def _route(self, content: bytes) -> None:
        path, name = self.path.partition("?")[0].strip("/").removeprefix("v1/"), self.server.name
        if path == "health":
            return self.send_json(200, {"status": "ok"})
        if not self.has_token(self.server.token):
            raise Refusal(401, "Invalid API Key")
        if path in APIS:
            self._answer(APIS[path], content)
        elif path == "messages/count_tokens":
            self.send_json(200, {"input_tokens": self._begin_reply(messages, content)[1].read})
        elif path == "slots":
            self.send_json(200, self.server.model.slots())
        elif path in ("models", f"models/{name}"):
            self.send_models(path, name)
        else:
            raise Refusal(404, f"/{path} is not served. Check the address. {OTHER_RUNTIME}")

    def _answer(self, api: ModuleType, content: bytes) -> None:
        body, reply = self._begin_reply(api, content)
        with closing(reply.pieces) as pieces:  # Closing them early frees the model.
            reply.pieces = self._while_wanted(pieces)
            if not body.get("stream"):
                list(reply.pieces)
                return self.send_json(200, api.whole(reply, body))
            for event in api.events(reply, body):
                self.send_chunk(event)
        if api is chat:
            self.send_piece(DONE)
        self.send_piece(b"")

    def _begin_reply(self, api: ModuleType, content: bytes) -> tuple[Json, Reply]:
        """The model starts only when the reply's pieces are asked for."""
        try:
            body = json.loads(content) | {"model": self.server.name}
            return body, self.server.model.answer(chat.request(api.as_chat(body)))
        except ValidationError as error:
            fault = error.errors()[0]
            where = ".".join(map(str, fault["loc"])) or "request"
            raise Refusal(400, f"{where}: {fault['msg']}") from error
        except KeyError as error:
            raise Refusal(400, f"The request lacks the field {error}.") from error
        except (ValueError, TypeError, AttributeError, RecursionError) as error:
            raise Refusal(400, f"The request cannot be read: {error}") from error

    def _while_wanted(self, pieces: Pieces) -> Pieces:
        for piece in pieces:
            readable, _, _ = select.select([self.connection], [], [], 0)
            if readable and not self.connection.recv(1, socket.MSG_PEEK):
                raise ConnectionError("The client has hung up.")
            if piece:
                yield piece
