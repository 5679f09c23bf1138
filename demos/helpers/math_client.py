"""The client's side of lesson 10's server: its tools, their results, and the slide."""

import logging
import math
import webbrowser
from pathlib import Path
from typing import Any, NamedTuple

from mcp import Client
from mcp.types import Tool

from .plain_turns import cut

log = logging.getLogger("lesson")


class Result(NamedTuple):
    text: str  # Exact, or marked as rounded: 1/3, ~1.414.
    value: object  # As JSON has it. None if the text is only the model's word.

    @property
    def shown(self) -> str:
        """Neither a person nor a model can tell the size of a long fraction."""
        is_fraction = isinstance(self.value, float) and "/" in self.text
        return f"{self.text} (about {self.value:.12g})" if is_fraction else self.text

    def equals(self, other: "Result") -> bool:
        """Exactly, but for the last digits of a number that had to be rounded."""
        a, b = self.value, other.value
        if (
            "~" in self.text + other.text
            and isinstance(a, int | float)
            and isinstance(b, int | float)
        ):
            return max(abs(a), abs(b)) < 1e308 and math.isclose(a, b, rel_tol=1e-12)
        return self.text == other.text

    def with_items(self) -> list["Result"]:
        """This result and, if it is a list, each of its items as a result of its own."""
        found = [self]
        if isinstance(self.value, list):
            found += map(Result, self.text.strip("[]").split(", "), self.value)
        return found


async def discover(client: Client) -> dict[str, Tool]:
    """The model's tools. Code makes the slide, and only of a confirmed answer."""
    listed = (await client.list_tools()).tools
    return {tool.name: tool for tool in listed if tool.name != "create_slide"}


async def use(client: Client, call: dict[str, Any]) -> Result:
    """Run a call. Raises RuntimeError if the tool fails."""
    reply = await client.call_tool(call["tool"], call["arguments"])
    text = "\n".join(block.text for block in reply.content if block.type == "text")
    if reply.is_error:
        text = text.removeprefix(f"Error executing tool {call['tool']}: ")
        log.info("Tool error: %(error)s", call | {"error": text})
        raise RuntimeError(text)
    result = Result(text, (reply.structured_content or {}).get("result", text))
    log.info("Tool result: %(text)s", call | {"result": result.value, "text": text})
    return result


def report(fault: Exception) -> None:
    """Show why code refused a reply. A tool's own error has been shown by `use`."""
    if isinstance(fault, ValueError):
        log.error("Code refused: %s", fault)


async def make_slide(client: Client, question: str, result: Result, out: Path, show: bool) -> None:
    fields = {
        "title": cut(" ".join(question.split()), 180),
        "text": f"Answer: {cut(result.shown, 1000)}",
    }
    try:
        slide = out / (await use(client, {"tool": "create_slide", "arguments": fields})).text
    except RuntimeError as fault:  # The answer is worth more than its slide.
        log.warning("Notice: no slide was made. %s Choose another folder with --out.", fault)
        return
    log.info("Slide: %s", slide.as_posix())
    if show and not webbrowser.open(slide.resolve().as_uri()):
        log.warning("Notice: no program here can show the slide. Open the file yourself.")
