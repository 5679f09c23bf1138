"""A loop ends at a reply that holds no tool call. Not every such reply is an answer."""

from typing import Any

from .mcp_replies import FAILED


def conclude(messages: list[Any]) -> tuple[str, str]:
    """The last message holds no call. It is an answer only if a tool has supplied some fact."""
    words = messages[-1].get("content", "").strip()
    if not words:
        return "gave_up", "The model's reply was empty, or cut off."
    if "<tool_call>" in words or '"arguments"' in words:
        return "gave_up", f"The model wrote a call as text, so it did not run: {words}"
    if all(m["content"].startswith(FAILED) for m in messages if m["role"] == "tool"):
        return "declined", f"No tool gave a result. The model said: {words}"
    return "answered", words
