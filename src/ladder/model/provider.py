"""Send one chat request to a live server, whichever OpenAI-compatible provider it is."""

import json
import re
import time
from collections.abc import Callable
from typing import Any

import httpx2

from ladder.errors import LadderError
from ladder.model.failures import Failure, is_completion, redact
from ladder.model.settings import Settings

ATTEMPTS = 3
LONGEST_WAIT = 20.0
LOOPBACK = ("localhost", "127.0.0.1", "::1")

# Options that a request can do without, and the words by which a server names each.
OPTIONAL = {
    "temperature": r"temperature",
    "response_format": r"response.?format|json.?schema|response.?schema|structured output",
    "reasoning_effort": r"reasoning.?effort",
    "max_tokens": r"max_tokens",
    "parallel_tool_calls": r"parallel_tool_calls",
    "tool_choice": r"tool_choice",
    "top_p": r"top_p",
    "seed": r"\bseed\b",
    "stop": r"\bstop(?:\b|_seq)",
}


class Provider:
    def __init__(self, settings: Settings) -> None:
        settings.check()
        self.settings = settings
        self.timeout = settings.seconds("LADDER_TIMEOUT", 120)
        self.rejected: set[str] = set()
        self.http = httpx2.Client(
            base_url=settings.base_url,
            headers={"Authorization": f"Bearer {settings.key}"} if settings.key else {},
            timeout=httpx2.Timeout(self.timeout, connect=min(self.timeout, 5)),
            trust_env=httpx2.URL(settings.base_url).host not in LOOPBACK,  # No proxy for these.
        )

    def complete(self, request: dict[str, Any], notice: Callable[[str], None]) -> dict[str, Any]:
        attempt = 1
        while True:
            body = self._adapt(request)
            response = self._post(body)
            text = redact(response.text, self.settings.key)
            try:
                reply = json.loads(text)
            except (ValueError, RecursionError):
                reply = None
            if response.is_success and is_completion(reply):
                return dict(reply)
            failure = Failure.of(response.status_code, reply, text)
            if option := _blamed_option(failure, body):
                self.rejected.add(option)
                notice(f"The server rejected `{option}`, so this run goes on without it.")
            elif failure.passing and attempt < ATTEMPTS:
                time.sleep(_wait(response, attempt))
                attempt += 1
            else:
                raise LadderError(failure.explain(self.settings, request["model"]))

    def engine(self, reply: dict[str, Any]) -> str:
        """What served this reply, as a recording names it."""
        if reply.get("system_fingerprint") == "fp_ollama":
            try:
                url = self.settings.base_url.removesuffix("/v1") + "/api/version"
                return f"Ollama {self.http.get(url).json()['version']}"
            except (httpx2.HTTPError, ValueError, KeyError):
                return "Ollama"
        host = self.http.base_url.host
        return "a local server" if host in LOOPBACK else host

    def _adapt(self, request: dict[str, Any]) -> dict[str, Any]:
        body = dict(request)
        if body["model"].startswith("gpt-6"):  # These take tools and temperature only with "none".
            body.setdefault("reasoning_effort", "none")
            body.pop("stop", None)  # They refuse it, and our readers cut the text themselves.
        if "max_tokens" in body and "max_tokens" in self.rejected:
            body["max_completion_tokens"] = body["max_tokens"]
        return {key: value for key, value in body.items() if key not in self.rejected}

    def _post(self, body: dict[str, Any]) -> httpx2.Response:
        host = self.settings.host
        try:
            return self.http.post("chat/completions", json=body)
        except httpx2.ReadTimeout as error:
            raise LadderError(
                f"The model at {host} timed out: no reply in {self.timeout:g} s. "
                "Raise LADDER_TIMEOUT, or choose a smaller model."
            ) from error
        except httpx2.HTTPError as error:
            raise LadderError(
                f"Cannot reach the model server at {host} ({error}). Start it (`ollama serve`), "
                "correct OPENAI_BASE_URL, or add --replay."
            ) from error


def _blamed_option(failure: Failure, body: dict[str, Any]) -> str | None:
    """The option that a refusal names. If it names several, the first is its subject."""
    if failure.status not in (400, 422, 500, 501):
        return None
    words = f"{failure.parameter} {failure.message}".lower()
    found = {name: re.search(pattern, words) for name, pattern in OPTIONAL.items() if name in body}
    positions = {name: match.start() for name, match in found.items() if match}
    return min(positions, key=positions.__getitem__, default=None)


def _wait(response: httpx2.Response, attempt: int) -> float:
    asked = response.headers.get("Retry-After", "")
    return min(float(asked), LONGEST_WAIT) if asked.isdecimal() else 0.5 * attempt
