"""Send one request to a live server, whichever OpenAI-compatible provider it is."""

import json
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

import httpx2

from ladder.errors import ContextFull, LadderError
from ladder.model.adapting import Adapter
from ladder.model.failures import Failure, broken_off, is_completion, is_other_reply, redact
from ladder.model.settings import Settings
from ladder.model.streams import is_finished

CHAT = "chat/completions"  # A request to any other endpoint names it in a field `endpoint`.
ATTEMPTS = 3
LONGEST_WAIT = 65  # Seconds. A quota by the minute is worth waiting for, and one by the day is not.
HOSTED_TIMEOUT = 120
LOCAL_TIMEOUT = 1800  # A laptop may take many minutes over a prompt that fills the context.
LOOPBACK = ("localhost", "127.0.0.1", "::1")

Relay = Callable[[dict[str, Any]], None]  # Takes each chunk of a streamed reply as it comes.


class Provider:
    def __init__(self, settings: Settings) -> None:
        settings.check()
        self.settings = settings
        self.url = urlsplit(settings.base_url)
        self.local = settings.builtin or self.url.hostname in LOOPBACK
        usual = LOCAL_TIMEOUT if self.local else HOSTED_TIMEOUT
        self.timeout = settings.seconds("LADDER_TIMEOUT", usual)
        self.adapters: dict[str, Adapter] = defaultdict(Adapter)  # One for each model.
        self.http = httpx2.Client(
            timeout=httpx2.Timeout(self.timeout, connect=min(self.timeout, 5)),
            trust_env=not self.local,  # No proxy for this machine.
        )

    def prepare(self, model: str, notice: Callable[[str], None]) -> None:
        """Whatever must happen before a request, and is no part of the model's time."""

    def activity(self, model: str) -> str:
        """What the server is doing at this moment, as far as it tells."""
        return "waiting for the model"

    def complete(
        self, request: dict[str, Any], notice: Callable[[str], None], relay: Relay | None = None
    ) -> dict[str, Any]:
        """The reply, its `chunks`, or the server's word that it could not read a tool call."""
        request = dict(request)
        endpoint = request.pop("endpoint", CHAT)
        adapter, attempt = self.adapters[request["model"]], 1
        while True:
            body = adapter.apply(request) if endpoint == CHAT else request
            response = self._post(endpoint, body, notice)
            if not response.is_closed:
                return {"chunks": self._read_stream(response, request["model"], relay)}
            text = redact(response.text, self.settings.key)
            try:
                reply = json.loads(text)
            except (ValueError, RecursionError):
                reply = None
            usable = is_completion(reply) if endpoint == CHAT else is_other_reply(reply)
            if response.is_success and usable:
                return dict(reply)
            failure = Failure.of(response.status_code, reply, text, response.headers)
            if endpoint == CHAT and failure.unreadable_call:
                return {"error": failure.message}
            if failure.too_long:
                raise ContextFull(failure.explain(self.settings, request["model"]))
            wait = 0.5 * attempt if failure.wait is None else failure.wait
            if endpoint == CHAT and (change := adapter.learn(failure, body)):
                notice(change)
            elif failure.passing and attempt < ATTEMPTS and wait <= LONGEST_WAIT:
                notice(f"The server answered {failure.status}. Trying again in {wait:.3g} s.")
                time.sleep(wait)
                attempt += 1
            else:
                raise LadderError(failure.explain(self.settings, request["model"]))

    def engine(self, reply: dict[str, Any]) -> str:
        """What served this reply, as a recording names it."""
        if reply.get("system_fingerprint") == "fp_ollama":
            try:
                root = self.url.path.rstrip("/").removesuffix("/v1")
                version = self._request("GET", f"{root}/api/version").json()["version"]
                return f"Ollama {version}"
            except (httpx2.HTTPError, ValueError, KeyError):
                return "Ollama"
        return "a local server" if self.local else str(self.url.hostname)

    def _request(self, method: str, path: str, body: Any = None) -> httpx2.Response:
        """Only the path changes: Azure's base URL has a query, which must stay at the end."""
        key = self.settings.key
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        url = self.url._replace(path=path).geturl()
        return self._send(self.http.build_request(method, url, json=body, headers=headers))

    def _send(self, request: httpx2.Request) -> httpx2.Response:
        """A stream of events is left open. Any other response is read whole, which closes it."""
        response = self.http.send(request, stream=True)
        streams = response.headers.get("Content-Type", "").startswith("text/event-stream")
        if not (response.is_success and streams):
            with closing(response):
                response.read()
        return response

    def _read_stream(self, response: httpx2.Response, model: str, relay: Relay | None) -> list[Any]:
        chunks: list[Any] = []
        try:
            with closing(response):
                for event in httpx2.EventSource(response):
                    if event.data == "[DONE]":
                        return chunks
                    if not event.data:
                        continue
                    chunk = dict(json.loads(redact(event.data, self.settings.key)))
                    if broken_off(chunk) or chunk.get("error"):
                        failure = Failure.of(response.status_code, chunk, "", {})
                        raise LadderError(
                            replace(failure, partway=True).explain(self.settings, model)
                        )
                    chunks.append(chunk)
                    if relay:
                        relay(chunk)
        except (httpx2.HTTPError, ValueError, TypeError) as error:
            raise LadderError(f"The streamed reply broke off ({error}). Try again.") from error
        if not is_finished(chunks):
            raise LadderError("The streamed reply broke off before its end. Try again.")
        return chunks

    def _post(
        self, endpoint: str, body: dict[str, Any], notice: Callable[[str], None]
    ) -> httpx2.Response:
        host = self.settings.host
        try:
            return self._request("POST", f"{self.url.path.rstrip('/')}/{endpoint}", body)
        except httpx2.ReadTimeout as error:
            raise LadderError(
                f"The model at {host} timed out: no reply in {self.timeout:g} s. "
                "Raise LADDER_TIMEOUT, or choose a smaller model."
            ) from error
        except httpx2.HTTPError as error:
            raise LadderError(
                f"Cannot reach the model server at {host} ({error}). Start it (`ollama serve`, "
                "or a room's `ladder model serve`), correct OPENAI_BASE_URL, or add --replay."
            ) from error
