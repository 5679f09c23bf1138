"""How long a lesson should take on a model of a known speed."""

import json
from os.path import commonprefix

from ladder.model.recording_file import expanded
from ladder.model.recordings import LESSON_MODEL, Recording
from ladder.model.speed import Speed

STARTING = 2  # Seconds, for Python and the lesson's server.


def expected_seconds(lesson: str, speed: Speed) -> float:
    """For its first recorded question. A request pays only for what no earlier one began with."""
    recording = Recording.of(LESSON_MODEL, lesson)
    seconds, earlier = float(STARTING), [""]
    for row in expanded(recording.rows):
        asked = [(e.request, e.response) for e in row.inner] or [(row.request, row.response)]
        for request, response in asked:
            if not request or row.question != recording.questions[0]:
                continue
            text = json.dumps([request.get("tools"), request["messages"]])
            known = max(len(commonprefix([text, other])) for other in earlier) / len(text)
            usage = response.get("usage") or {}
            read, written = usage.get("prompt_tokens", 0), usage.get("completion_tokens", 0)
            seconds += speed.seconds(read * (1 - known), written)
            earlier.append(text)
    return seconds


def in_words(seconds: float) -> str:
    if seconds >= 90:
        return f"{seconds / 60:.0f} minutes"
    return f"{seconds if seconds < 10 else 5 * round(seconds / 5):.0f} seconds"
