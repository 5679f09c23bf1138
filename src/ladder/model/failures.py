"""Turn whatever a model server sent instead of a completion into a cause and a fix."""

from dataclasses import dataclass
from typing import Any

from ladder.model.settings import Settings
from ladder.text import as_text, shorten

SHORTEST_SECRET = 12  # Local servers take placeholder keys such as "ollama", which replies may say.


def redact(text: str, key: str, shortest: int = SHORTEST_SECRET) -> str:
    return text.replace(key, "[key]") if len(key) >= shortest else text


def is_completion(reply: Any) -> bool:
    """Servers answer 200 with an error, a web page or nothing, so look before indexing."""
    try:
        calls = reply["choices"][0]["message"].get("tool_calls") or []
        return all(isinstance(call["function"]["name"], str) for call in calls)
    except (TypeError, LookupError, AttributeError):
        return False


@dataclass(frozen=True)
class Failure:
    status: int
    message: str
    code: str = ""
    parameter: str = ""

    @classmethod
    def of(cls, status: int, reply: Any, text: str) -> "Failure":
        if isinstance(reply, list) and reply:  # Gemini wraps its error in a list.
            reply = reply[0]
        error = reply.get("error") if isinstance(reply, dict) else None
        if not isinstance(error, dict):
            return cls(status, as_text(error or text.strip() or "an empty body"))
        code = f"{error.get('code')} {error.get('type')}"
        return cls(status, as_text(error.get("message") or error), code, error.get("param") or "")

    @property
    def no_credit(self) -> bool:
        return "insufficient_quota" in self.code or self.status == 402

    @property
    def passing(self) -> bool:
        """Might the same request work in a moment?"""
        return (self.status in (408, 409, 429) or self.status >= 500) and not self.no_credit

    def explain(self, settings: Settings, model: str) -> str:
        said = shorten(" ".join(redact(self.message, settings.key, shortest=4).split()), 300)
        return f"{self._advice(settings, model)} {settings.host} said ({self.status}): {said}"

    def _advice(self, settings: Settings, model: str) -> str:
        if self.no_credit:
            return "The account has no credit left. Add some, or add --replay."
        if self.status in (401, 403) or "api key" in self.message.lower():
            if not settings.key:
                return "The server wants a key. Set OPENAI_API_KEY in .env."
            source = settings.sources["OPENAI_API_KEY"]
            return f"The key was refused. Correct OPENAI_API_KEY (it came from {source})."
        if self.status == 429:
            return "The rate limit was reached, and retries did not help. Wait, then try again."
        if self.status == 404:
            return (
                f"Model {model} was not found. Check OPENAI_MODEL, and that OPENAI_BASE_URL "
                "is the API's root (it usually ends in /v1)."
            )
        if self.status >= 500:
            return "The model server keeps failing. Try again later, or try another model."
        if self.status >= 400:
            return "The server refused the request. Try another model."
        return "The reply is not a chat completion. Check OPENAI_BASE_URL and OPENAI_MODEL."
