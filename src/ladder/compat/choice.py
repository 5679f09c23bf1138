"""Let the model choose one tool from a list."""

from collections.abc import Sequence
from typing import Any

from ladder.finished.agent.repair import Messages, chat, with_repair
from ladder.finished.calls.schemas import call_format, describe
from ladder.finished.calls.tool import DECLINE, Call, Tool
from ladder.finished.replies.json_calls import read_call
from ladder.run import Run

PROMPT = """\
Choose the one tool that does what the user asks.

Tools:
{tools}

Reply with JSON only: {{"tool": "NAME", "arguments": {{...}}}}"""


def choose_call(run: Run, request: str, tools: Sequence[Tool]) -> Call | None:
    """A checked call to one of `tools`, or None if the model declines."""
    offered = [*tools] if any(tool.name == DECLINE.name for tool in tools) else [*tools, DECLINE]

    def propose(run: Run, messages: Messages) -> Any:
        return run.client.chat.completions.create(
            model=run.model, messages=messages, response_format=call_format(offered), temperature=0
        )

    messages = chat(PROMPT.format(tools=describe(offered)), request)
    call = with_repair(run, messages, propose, lambda text: read_call(text, offered))
    return call if any(tool.name == call.tool for tool in tools) else None
