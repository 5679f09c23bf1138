"""Choose where replies come from: a live server, a recording, or a server being recorded."""

import datetime
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from ladder.errors import LadderError, UsageError
from ladder.model.recordings import (
    LESSON_MODEL,
    Exchange,
    Recording,
    folder_name,
    recordings_of,
    request_key,
)
from ladder.model.settings import Settings, load_settings

if TYPE_CHECKING:
    from ladder.model.provider import Provider

Mode = Literal["auto", "replay", "live", "record"]
Waiting = Callable[[Callable[[], str]], AbstractContextManager[None]]  # Shows a model at work.
GO_LIVE = (
    "To go live, run `ladder setup` for a local model, or set OPENAI_API_KEY or "
    "OPENAI_BASE_URL in .env (see .env.example)."
)


def unseen(activity: Callable[[], str]) -> AbstractContextManager[None]:
    return nullcontext()


class NotRecorded(LadderError):
    """Replay met a request that no real model has answered."""


@dataclass
class Model:
    """With a provider it is live, with a recording it replays, and with both it records."""

    name: str
    banner: str
    provider: "Provider | None" = None
    recording: Recording | None = None
    question: str = ""
    reuse: bool = True  # While recording: keep the reply that a request already has.
    compact: bool = False  # While recording: store each request's hash, but not its text.

    @property
    def source(self) -> str:
        return "live" if self.provider else "replay"

    def exchange(
        self, request: dict[str, Any], notice: Callable[[str], None], waiting: Waiting = unseen
    ) -> Exchange:
        if self.recording and self.reuse and (found := self.recording.find(request)):
            return found
        if self.provider is None:
            raise NotRecorded(self._explain_miss())
        with waiting(partial(self.provider.activity, request["model"])):
            self.provider.prepare(request["model"], notice)
            started = time.perf_counter()
            response = self.provider.complete(request, notice)
            seconds = round(time.perf_counter() - started, 2)
        engine = self.provider.engine(response) if self.recording else ""
        today = datetime.date.today().isoformat()
        exchange = Exchange(
            request_key(request),
            self.question,
            self.name,
            engine,
            today,
            seconds,
            request,
            response,
        )
        if self.recording:
            self.recording.add(replace(exchange, request=None) if self.compact else exchange)
        return exchange

    def _explain_miss(self) -> str:
        questions = self.recording.questions if self.recording else []
        if self.question in questions:
            return (
                "This question is recorded, but not this request: a prompt, schema, option or "
                f"file differs from the recording's. Undo that, or use --record. {GO_LIVE}"
            )
        listing = "".join(f"\n  {question}" for question in questions[:30]) or " none"
        return f"There is no recording of this question. Recorded questions:{listing}\n{GO_LIVE}"


def open_model(
    lesson: str,
    question: str,
    mode: Mode = "auto",
    name: str | None = None,
    preferred: str = "",
) -> Model:
    """`name` overrides OPENAI_MODEL. Replay tries `preferred`'s recording after that model's."""
    settings = load_settings()
    if mode == "replay" or (mode == "auto" and not settings.live):
        wishes = [settings.model, preferred]
        return replay_model(_choose_recording(lesson, question, name, wishes), question)
    model = replace(live_model(settings, name), question=question)
    if mode == "record":
        model.recording, model.reuse = Recording.of(model.name, lesson), False
        model.recording.require_writable()
        model.banner += " Recording."
    return model


def live_model(settings: Settings, name: str | None = None) -> Model:
    from ladder.model.provider import Provider

    if not settings.live:
        raise UsageError(f"No model is set up. {GO_LIVE}")
    name = name or settings.model
    if settings.builtin:
        from ladder.model.builtin import BuiltinProvider

        engine = BuiltinProvider(settings)
        return Model(engine.find(name).name, f"Live: {name} on the built-in engine.", engine)
    key = f" (key from {settings.sources['OPENAI_API_KEY']})" if settings.key else ""
    return Model(name, f"Live: {name} at {settings.host}{key}.", Provider(settings))


def replay_model(recording: Recording, question: str = "") -> Model:
    exchanges = sorted(recording.exchanges.values(), key=lambda item: item.question != question)
    if not exchanges:
        return Model(recording.path.parent.name, "Replay: nothing is recorded.", None, recording)
    first = exchanges[0]
    banner = f"Replay: {first.model} ({first.engine}, recorded {first.date}). Tools really run."
    return Model(first.model, banner, None, recording, question)


def _choose_recording(lesson: str, question: str, name: str | None, wishes: list[str]) -> Recording:
    """`name`'s, if given. Otherwise one that has this question, from a wished model if possible."""
    recordings = recordings_of(lesson)
    if name:
        if (chosen := Recording.of(name, lesson)).exchanges:
            return chosen
        others = ", ".join(item.path.parent.name for item in recordings) or "none"
        raise UsageError(f"{name} has no recording of {lesson}. Models that have: {others}.")
    return min(
        recordings,
        key=lambda item: (
            question not in item.questions,
            [item.path.parent.name != folder_name(wish) for wish in wishes],
        ),
        default=Recording.of(LESSON_MODEL, lesson),
    )
