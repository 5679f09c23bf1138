"""The native protocol: the API's own tool calls. Several in one reply run one an iteration."""

import re
from collections.abc import Sequence
from itertools import count
from typing import Any

from ladder.errors import BadReply
from ladder.finished.agent.conversation import Conversation
from ladder.finished.agent.limits import Limits
from ladder.finished.agent.repair import Messages
from ladder.finished.calls.arguments import check_call
from ladder.finished.calls.schemas import native_tool
from ladder.finished.calls.tool import Call, Tool
from ladder.finished.context.window import estimate
from ladder.finished.replies.calls_in_text import before_any_result, calls_in_text
from ladder.finished.replies.json_calls import read_arguments
from ladder.finished.replies.reading import Answer, Decline, Reading, require_finished, text_of
from ladder.run import Outcome, Run
from ladder.text import as_text

FALLBACK = re.compile(r"\W*(FALLBACK|Fallback|fallback)[*_ ]*(?::[*_\s]*|\Z)(.*)", re.DOTALL)


class NativeProtocol(Conversation):
    result_label = ""
    prompt = (
        "Answer the user with the help of the tools. Never work out a result yourself. When a "
        "call needs a value that another tool gives, call that tool first and wait for its result. "
        "If a tool fails, try another way. Only if no tool can help, start your reply with the "
        "word FALLBACK and a colon, and explain."
    )

    def __init__(self, run: Run, tools: Sequence[Tool], limits: Limits | None = None) -> None:
        super().__init__(run, tools, limits)
        self.waiting: list[dict[str, Any]] = []  # Calls whose ids have not been answered yet.

    def tool_size(self, tool: Tool) -> int:
        return estimate(native_tool(tool))

    def request(self) -> dict[str, Any]:
        tools = {"tools": list(map(native_tool, self.offered))} if self.offered else {}
        return {"messages": self.messages(self.prompt)} | tools

    def propose(self) -> Reading:
        if not self.waiting and (ending := self._read_reply()):
            return ending
        wanted = self.waiting[0]["function"]
        try:
            arguments = read_arguments(wanted["arguments"])
        except BadReply:
            wanted["arguments"] = "{}"  # Servers refuse a history that holds broken JSON.
            raise
        wanted["arguments"] = as_text(arguments)
        return check_call(Call(wanted["name"], arguments), self.usable)

    def answer_so_far(self, text: str) -> str:
        """Nothing that starts like markup, a call or FALLBACK."""
        plain = re.match(r"\s*(?!FALLBACK)[^\W_]+[ ,.'’]", text)
        return re.split(r"[<{]|\[TOOL", text)[0].lstrip() if plain else ""

    def tell(self, text: str) -> None:
        if self.waiting:
            call = self.waiting.pop(0)
            self.turn.messages.append({"role": "tool", "tool_call_id": call["id"], "content": text})
            return
        if self.turn.messages[-1]["role"] != "assistant":  # Some providers insist on turns.
            self.say("assistant", "(an unusable reply)")
        super().tell(text)

    def unanswered(self, text: str) -> Messages:
        return [{"role": "tool", "tool_call_id": c["id"], "content": text} for c in self.waiting]

    def finish(self, outcome: Outcome | None) -> None:
        while self.waiting:  # The turn ended early, and the API wants every id answered.
            self.object("This call was not run, or did not finish.")
        super().finish(outcome)

    def _read_reply(self) -> Answer | Decline | None:
        """None if the reply holds calls, which are then waiting."""
        response = self.reply()
        require_finished(response)
        message = response.choices[0].message.model_dump(exclude_none=True, warnings=False)
        if message.get("tool_calls"):
            if isinstance(message.get("content"), str):
                message["content"] = before_any_result(message["content"])
        else:
            text = text_of(response)
            if not (calls := self.written_calls(text)):
                ending = self.read_words(text)
                self.say("assistant", text)
                return ending
            message = {"role": "assistant", "tool_calls": self._as_native(calls)}
        self.turn.messages.append(message)
        self.waiting = list(message["tool_calls"])
        return None

    def read_words(self, text: str) -> Answer | Decline:
        found = FALLBACK.fullmatch(text)
        # After a lookup, "Fallback: eu-west" is more likely to be what was looked up.
        if not found or (self.turn.results and not found[1].isupper()):
            return Answer(text)
        return Decline(found[2] or "No tool fits the request.")

    def written_calls(self, text: str) -> list[Call]:
        turns = self.history.turns
        results = "".join(turn.messages[at]["content"] for turn in turns for at in turn.results)
        return calls_in_text(text, self.usable, results)

    def _as_native(self, calls: list[Call]) -> list[dict[str, Any]]:
        used = {message.get("tool_call_id") for message in self.history.messages()}
        ids = (f"text{number:05}" for number in count(1))  # Mistral wants nine letters or digits.
        return [
            {
                "id": next(new for new in ids if new not in used),
                "type": "function",
                "function": {"name": call.tool, "arguments": as_text(call.arguments)},
            }
            for call in calls
        ]
