"""Send one chat request to a live server, whichever OpenAI-compatible provider it is."""

import json
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

import httpx2

from ladder.errors import LadderError
from ladder.model.adapting import Adapter
from ladder.model.failures import Failure, is_completion, redact
from ladder.model.settings import Settings

ATTEMPTS = 3
LONGEST_WAIT = 65  # Seconds. A quota by the minute is worth waiting for, and one by the day is not.
HOSTED_TIMEOUT = 120
LOCAL_TIMEOUT = 1800  # A laptop may take many minutes over a prompt that fills the context.
LOOPBACK = ("localhost", "127.0.0.1", "::1")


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

    def complete(self, request: dict[str, Any], notice: Callable[[str], None]) -> dict[str, Any]:
        """A completion, or the server's word that it could not read the model's tool call."""
        adapter, attempt = self.adapters[request["model"]], 1
        while True:
            body = adapter.apply(request)
            response = self._post(body, notice)
            text = redact(response.text, self.settings.key)
            try:
                reply = json.loads(text)
            except (ValueError, RecursionError):
                reply = None
            if response.is_success and is_completion(reply):
                return dict(reply)
            failure = Failure.of(response.status_code, reply, text, response.headers)
            if failure.unreadable_call:
                return {"error": failure.message}
            wait = 0.5 * attempt if failure.wait is None else failure.wait
            if change := adapter.learn(failure, body):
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
        return self.http.request(method, url, json=body, headers=headers)

    def _post(self, body: dict[str, Any], notice: Callable[[str], None]) -> httpx2.Response:
        host = self.settings.host
        try:
            return self._request("POST", f"{self.url.path.rstrip('/')}/chat/completions", body)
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
