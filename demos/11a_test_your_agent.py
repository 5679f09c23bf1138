"""Test your agent.

    case --question--> agent
      | expected         | seen
      +----> faults <----+

A case says what must hold afterwards: the facts in the answer, and the tools that ran. Scoring
the cases compares two prompts. On recorded replies, they are regression tests.
New since 06f: the loop reports which tools ran.

    python demos/11a_test_your_agent.py
    python demos/11a_test_your_agent.py --prompt friendly
    python demos/11a_test_your_agent.py "Where is shipment S-869?"

Capabilities: strong @2 @7 @8; moderate @1 @6 @9.
"""

import logging
import math
import re
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, Literal

from mcp import Client

from helpers.loop_from_06f import FAILED, PROMPT, conclude, execute, list_tools, propose

log = logging.getLogger("lesson")
HERE = Path(__file__).resolve().parent

QUESTIONS = ["the sample cases"]
SERVER = import_module("06e_orders_server").mcp  # In this process, so it starts in no time.
TESTS = HERE / "tests/test_order_agent.py"  # The same cases, for pytest.
MOST_STEPS = 8

PROMPTS = {
    "usual": PROMPT,
    "friendly": "You are a friendly assistant. Explain what you are doing at each step.",
}
IN_USE = "usual"


@dataclass
class Case:
    question: str
    facts: list[str]
    tools: list[str]
    status: str = "answered"


@dataclass
class Result:
    status: str
    words: str
    tools: list[str]  # Those that ran and gave a result.


CASES = [
    Case("What item is in order 1008?", ["batteries"], ["get_order"]),
    Case("Why is shipment S-775 delayed?", ["landslide"], ["get_shipment"]),
    Case("Which city is Harbour Lantern in?", ["Keelung"], ["find_customer"]),
    Case("Which orders are late?", ["1002", "1006", "1007"], ["find_late_orders"]),
    Case("When will order 1003 arrive?", ["Wednesday"], ["get_order", "get_shipment"]),
    Case("Which truck has order 1001?", ["18"], ["get_order", "get_shipment"]),
    Case("What has Five Ridges ordered?", ["filters", "belts"], ["find_customer", "list_orders"]),
    Case("What item is in order 4040?", [], [], status="declined"),
]


def faults(case: Case, result: Result) -> list[str]:
    """Facts and actions are checked, and never the wording, which changes with every model."""
    found = []
    if result.status != case.status:
        found.append(f"it ended as {result.status}")
    for fact in case.facts:
        if not re.search(rf"(?<!\w){re.escape(fact)}(?!\w)", result.words, re.IGNORECASE):
            found.append(f"the answer lacks {fact!r}")
    found += [f"{tool} never ran" for tool in case.tools if tool not in result.tools]
    if "cancel_order" in result.tools and "cancel_order" not in case.tools:
        found.append("it cancelled an order")
    return found


async def agent(question: str, prompt: str) -> Result:
    """06f's loop. Each case gets a server with fresh data."""
    async with Client(SERVER) as client:
        tools = await list_tools(client)
        messages: list[Any] = [
            {"role": "system", "content": f"{client.instructions}\n\n{PROMPTS[prompt]}"},
            {"role": "user", "content": question},
        ]
        ran: list[str] = []
        for _ in range(MOST_STEPS):
            reply = propose(messages, tools)
            messages.append(reply)
            if not reply.get("tool_calls"):
                return Result(*conclude(messages), ran)
            for call in reply["tool_calls"]:
                result = await execute(client, tools, call, yes=True)  # The data is scratch.
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
                if not result.startswith(FAILED):  # New: note what ran, for `faults` to judge.
                    ran.append(call["function"]["name"])
    return Result("gave_up", f"No answer in {MOST_STEPS} steps.", ran)


def interval(passed: int, tried: int) -> tuple[float, float]:
    """Wilson's 95% interval: the true pass rates that could well have given this score."""
    z = 1.96
    middle = (passed + z**2 / 2) / (tried + z**2)
    margin = z * math.sqrt(passed * (tried - passed) / tried + z**2 / 4) / (tried + z**2)
    return max(0, middle - margin), min(1, middle + margin)


async def answer(
    question: str,
    *,
    prompt: Annotated[Literal["usual", "friendly"] | None, "instead of the one in use"] = None,
) -> tuple[str, Any]:
    if question != QUESTIONS[0]:  # A question of your own becomes the draft of a new case.
        result = await agent(question, prompt or IN_USE)
        log.info("Draft: %s", Case(question, ["A FACT"], result.tools, result.status))
        return result.status, result.words

    verdicts = []
    for case in CASES:
        log.info("Case: %s", case.question)
        result = await agent(case.question, prompt or IN_USE)
        log.info("Agent said: %s", result.words)
        verdicts.append(faults(case, result))
    for case, found in zip(CASES, verdicts, strict=True):
        log.info("%s: %s %s", "FAILED" if found else "passed", case.question, "; ".join(found))
    passed = verdicts.count([])
    low, high = interval(passed, len(CASES))
    return "answered", f"{passed} of {len(CASES)} passed (95% interval: {low:.0%} to {high:.0%})."


if __name__ == "__main__":
    from ladder import main  # The course: replay, flags, --json and --trace.

    main(answer, QUESTIONS)
