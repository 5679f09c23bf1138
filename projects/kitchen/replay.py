"""Where the model's replies come from: a live server, or a recording of one.

The `openai` client sends each request through a transport. Here one replays, and one records.
"""

import datetime
import hashlib
import json
import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx2
from openai import OpenAI

RECORDING = Path(__file__).resolve().parent / "replies.jsonl"
SECRET_NAMES = ("KEY", "TOKEN", "SECRET", "PASSWORD")  # How the names of such variables end.
GO_LIVE = "copy .env.example to .env, and name a model in it"


class NoModel(Exception):
    """No reply can be had. The message says what to do."""


@dataclass
class Model:
    client: OpenAI
    name: str
    source: str


def open_model(record: bool = False) -> Model:
    """The model that the settings name. With none, the recording."""
    name, url = os.environ.get("OPENAI_MODEL"), os.environ.get("OPENAI_BASE_URL")
    key = os.environ.get("OPENAI_API_KEY")
    if not (record or url or (name and key)):
        return recorded_model()
    if not (name and (url or key)):
        raise NoModel(f"Set OPENAI_MODEL, and an address or a key: {GO_LIVE}.")
    http = httpx2.Client(transport=Recorder()) if record else None
    client = OpenAI(
        base_url=url or "https://api.openai.com/v1", api_key=key or "none", http_client=http
    )
    return Model(client, name, f"at {client.base_url.host}")


def recorded_model() -> Model:
    """Replays as the model that was recorded last. It opens no connection, whatever is set."""
    models = [exchange["model"] for exchange in load().values()]
    client = offline_client(httpx2.MockTransport(replay))
    return Model(client, models[-1] if models else "none", f"replayed from {RECORDING.name}")


def offline_client(transport: httpx2.MockTransport) -> OpenAI:
    http = httpx2.Client(transport=transport)
    return OpenAI(base_url="http://offline.invalid/v1", api_key="none", http_client=http)


def replay(request: httpx2.Request) -> httpx2.Response:
    """Only this very request's reply will do. A near match would hide a change to a prompt."""
    key = key_of(json.loads(request.content))
    # `ladder exec` also records a failed attempt, and then its retry as KEY-2.
    for exchange in (row for name, row in load().items() if name.partition("-")[0] == key):
        if exchange.get("http", {}).get("status", 200) == 200:
            return httpx2.Response(200, json=exchange["response"])
    raise NoModel(
        f"{RECORDING.name} has no reply to this request. The question is new, or the prompt, "
        f"a tool or its result has changed.\nTo go live, {GO_LIVE}.\n"
        'Then record it: python agent.py --record "QUESTION"'
    )


class Recorder(httpx2.BaseTransport):
    """Passes each request on, and saves its body with the reply. No header or secret is kept."""

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        load()  # A file that is damaged or cannot be written must fail before the model is paid.
        append("" if RECORDING.exists() and RECORDING.stat().st_size else '{"format":1}')
        started = time.perf_counter()
        with httpx2.Client() as http:
            response = http.send(request)
        if response.is_success:
            body = json.loads(request.content)
            exchange = {
                "key": key_of(body),
                "question": "",
                "model": body["model"],
                "engine": request.url.host,
                "date": datetime.date.today().isoformat(),
                "seconds": round(time.perf_counter() - started, 2),
                "request": body,
                "response": response.json(),
            }
            append(without_secrets(json.dumps(exchange)))
        return response


def append(line: str) -> None:
    try:
        with RECORDING.open("a", encoding="utf-8") as file:
            file.write(line and f"{line}\n")
    except OSError as error:
        raise NoModel(f"Cannot write {RECORDING.name}: {error.strerror}.") from error


def without_secrets(text: str) -> str:
    for name, value in os.environ.items():
        if name.upper().endswith(SECRET_NAMES) and len(value) >= 12:
            text = text.replace(json.dumps(value)[1:-1], "[key]")
    return text


def key_of(body: dict[str, Any]) -> str:
    text = json.dumps(sorted(body.items()), separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:20]


def load() -> dict[str, Any]:
    """A header line, then a line for each request and its reply. The last finished one counts."""
    text = RECORDING.read_text("utf-8-sig") if RECORDING.exists() else ""
    try:
        rows = [json.loads(line) for line in text.split("\n") if line.strip()]
        if not rows or rows[0]["format"] in (1, 2):
            return {r["key"]: r for r in sorted(rows[1:], key=lambda r: "unfinished" not in r)}
    except (ValueError, KeyError, TypeError):
        pass
    raise NoModel(f"{RECORDING.name} is damaged. Restore it, or delete it and record again.")
