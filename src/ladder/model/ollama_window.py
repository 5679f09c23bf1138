"""Ollama cuts a prompt that is too long, and says nothing. Its own API can be asked instead."""

import json
import re
from contextlib import suppress
from typing import Any

import httpx2

from ladder.text import as_text

PORT = 11434
FINGERPRINT = re.compile(rb'"system_fingerprint": ?"fp_ollama"')  # In each chat completion.
TEMPLATE_TOKENS = 1000  # What a chat template may add to a request.
UNITS = {"K": 1e3, "M": 1e6, "B": 1e9, "T": 1e12}


class Window:
    def __init__(self, http: httpx2.Client, root: str, headers: dict[str, str]) -> None:
        self.http, self.root, self.headers = http, root, headers
        self.counts: dict[str, float] = {}  # Of each model's parameters.

    def name(self) -> str:
        with suppress(httpx2.HTTPError, ValueError, TypeError, LookupError):
            return f"Ollama {self._get('version')['version']}"
        return "Ollama"

    def size(self, model: str) -> int:
        """In tokens, or 0 if the model is not loaded."""
        with suppress(httpx2.HTTPError, ValueError, TypeError, LookupError):
            for loaded in self._get("ps")["models"]:
                if loaded["name"].lower() in (model.lower(), f"{model}:latest".lower()):
                    return int(loaded["context_length"])
        return 0

    def parameters(self, model: str) -> float:
        """How many the model has, or 0 if Ollama does not tell. It writes them as `3.1B`."""
        if model not in self.counts:
            with suppress(httpx2.HTTPError, ValueError, TypeError, LookupError):
                url = f"{self.root}/api/show"
                shown = self.http.post(url, json={"model": model}, headers=self.headers).json()
                size = shown["details"]["parameter_size"]
                self.counts[model] = float(size[:-1]) * UNITS[size[-1]]
        return self.counts.get(model, 0)

    def surely_holds(self, request: dict[str, Any]) -> bool:
        """No token is shorter than a byte."""
        return len(json.dumps(request)) + TEMPLATE_TOKENS < self.size(request["model"])

    def would_cut(self, request: dict[str, Any]) -> bool:
        """Ollama counts with the model's own tokenizer. It keeps what it reads for the reply."""
        with suppress(httpx2.HTTPError, ValueError, TypeError, LookupError, AttributeError):
            trial = {
                "model": request["model"],
                "messages": [_native(message) for message in _conversation(request)],
                "tools": [_native_tool(tool) for tool in request.get("tools") or []],
                "truncate": False,
                "stream": False,
                "options": {"num_predict": 1},
            }
            answer = self.http.post(f"{self.root}/api/chat", json=trial, headers=self.headers)
            return answer.is_error and "context" in answer.text
        return False

    def overflowed(self, request: dict[str, Any], reply: bytes) -> bool:
        """A prompt that fits is still cut if the reply then fills the window."""
        with suppress(ValueError, TypeError, LookupError):
            return bool(
                0 < self.size(request["model"]) < json.loads(reply)["usage"]["total_tokens"]
            )
        return False

    def refusal(self, request: dict[str, Any]) -> httpx2.Response:
        """What a server that does not cut would have answered."""
        size = self.size(request["model"])
        message = (
            f"Ollama gives {request['model']} a context of {size or 'too few'} tokens, and would "
            "cut this request. Send less, or raise the model's num_ctx."
        )
        error = {"type": "invalid_request_error", "code": "context_length_exceeded"}
        return httpx2.Response(400, json={"error": error | {"message": message}})

    def _get(self, name: str) -> Any:
        return self.http.get(f"{self.root}/api/{name}", headers=self.headers).json()


def _conversation(request: dict[str, Any]) -> list[dict[str, Any]]:
    """From Chat Completions, Responses or Anthropic's Messages."""
    turns = request.get("messages") or request["input"]
    turns = [{"content": turns}] if isinstance(turns, str) else turns
    system = request.get("instructions") or request.get("system")
    return [{"role": "system", "content": system}, *turns] if system else turns


def _native(message: dict[str, Any]) -> dict[str, Any]:
    content = message.get("content", "" if "role" in message else message) or ""
    if isinstance(content, list):  # A picture's bytes are not read as text.
        parts = (part for part in content if "image" not in part.get("type", ""))
        content = "".join(as_text(part.get("text", part)) for part in parts)
    calls = [
        {"function": call["function"] | {"arguments": json.loads(call["function"]["arguments"])}}
        for call in message.get("tool_calls") or []
    ]
    return {"role": message.get("role", "user"), "content": as_text(content), "tool_calls": calls}


def _native_tool(tool: dict[str, Any]) -> dict[str, Any]:
    function = tool.get("function") or {"parameters": tool.get("input_schema")} | tool
    return {"type": "function", "function": function}
