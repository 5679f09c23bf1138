"""The full math agent.

    think, call, observe,   check: solve it
    until a tool answers    again, in prose
              +---> the same? <---+
                     |     |
           yes: a slide   no: another round

    python demos/10_math_agent.py --open
    python demos/10_math_agent.py "Add 268 and 732, then divide by 8." --no-slide

Capabilities: strong @1 @8 @9; moderate @2 @5 @7; minor @4.
"""

import logging
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from mcp import Client, StdioServerParameters
from mcp.types import Tool
from openai import OpenAI

from helpers.line_protocol import MOVE, describe, name_arguments, split_call
from helpers.math_client import Result, discover, make_slide, use
from helpers.math_examples import CHECK_EXAMPLE, EXAMPLES
from helpers.plain_turns import cut, next_turn
from helpers.stated_numbers import states, without_results

log = logging.getLogger("lesson")
HERE = Path(__file__).resolve().parent

QUESTIONS = ["Add all the prime numbers between 100 and 110.", "Add 268 and 732, then divide by 8."]
ROUNDS = 2  # The second is made only if the check disagrees with the first.
MOST_STEPS = 12
MOST_FAULTS = 2  # Refused replies and failed calls in a row, before a round is abandoned.
MOST_CHARACTERS = 3000  # Of a question, and of a result as the model sees it.

PROMPT = """\
You solve problems with tools. You never work out a number yourself, not even in THINK.

Tools:
{menu}

Write one short THINK line and one FUNCTION_CALL line, then wait for the RESULT.
Use calculate for all arithmetic, with the whole problem in one call.
When a RESULT answers the question, write FINAL_ANSWER: [value].
Only if the question has nothing to do with numbers, write FALLBACK: and why."""

CHECK_PROMPT = """\
Solve the problem step by step, in short plain sentences with no headings and no LaTeX. \
Begin with `CHECK:`, and end with a line `FINAL_ANSWER: [number]`."""
CAREFULLY = "Make each sum small: combine two numbers, write the result, then bring in the next."


async def solve(
    question: str, client: Client, tools: dict[str, Tool], max_steps: int
) -> tuple[str, Any]:
    """The agent. An answer counts once a tool has returned it and another route has reached it."""
    steps = iter(range(max_steps))  # One allowance for all the rounds.
    task = question
    method = said = ""  # How the check went about it, and its answer.
    limit = ""
    found: list[Result] = []  # The tools' answers that the check has not confirmed.
    for number in range(1, ROUNDS + 1):
        log.info("Round: %d", number)
        try:
            result = await work_out(task, client, tools, steps)
        except OutOfSteps:
            limit = f" The limit of {max_steps} steps was reached."
            break
        if isinstance(result, str):  # The model's reason to decline.
            if number == 1:
                return "declined", result
            break
        if result and isinstance(result.value, str):  # A file's name: there is nothing to check.
            return "answered", result
        if number == 1:
            method, said = check(question)
        if result in found:  # The same result twice is still one route. Did the check only slip?
            working, again = check(f"{question}\n\n{CAREFULLY}")
            said = again if working else said
        if result:
            if states(said, result.text):
                log.info("Code checked: two routes reached %s", result.text)
                return "answered", result
            log.error("Code refused: the tools gave %s; the check, %s", result.text, said or "none")
            found.append(result)
        if not method:
            break
        # The check's method is usually sound, but its sums are guesses, so they are left out.
        task = f"{question}\n\nFollow this method:\n{without_results(method)}"
    gave = " and ".join(dict.fromkeys(result.text for result in found)) or "no answer"
    return "gave_up", f"Not confirmed. The tools gave {gave}; the check, {said or 'none'}.{limit}"


def check(question: str) -> tuple[str, str]:
    """A second solution, from a request that has seen no tool and no result: method and answer."""
    text, cut_off = ask(CHECK_PROMPT, [*CHECK_EXAMPLE, question])
    method, *answers = re.split(r"FINAL_ANSWER\**:", text.removeprefix("CHECK:"))
    said = answers[-1].strip().partition("\n")[0].strip("[]* ") if answers and not cut_off else ""
    return method.strip(), said


async def work_out(
    task: str, client: Client, tools: dict[str, Tool], steps: Iterator[int]
) -> Result | str | None:
    """One round: think, call, observe. Gives a tool's result, a reason to decline, or nothing."""
    system = PROMPT.format(menu="\n".join(map(describe, tools.values())))
    turns = [*EXAMPLES, task]
    made: list[dict[str, Any]] = []
    results: list[Result] = []
    faults = 0
    for _ in steps:  # An iterator, so a later round gets only the steps that are left.
        turn, cut_off = ask(system, turns)
        try:
            if cut_off:  # Half a call must never run.
                turn = cut(turn, 200)
                raise ValueError("The reply was too long, and was cut off. Write fewer steps.")
            if not (move := MOVE.search(turn)):
                raise ValueError("Write a FUNCTION_CALL, FINAL_ANSWER or FALLBACK line.")
            turn, label, rest = turn[: move.end()], move[1], move[2].strip()  # The rest is made up.
            if label == "FINAL_ANSWER":
                return find_result(rest.partition("\n")[0], results)
            if label != "FUNCTION_CALL":
                return rest.strip("[]") or "No tool can help with that."
            if (call := read_call(rest, tools)) in made:
                raise ValueError("That is a repeated call. Use its result, or make another call.")
            made.append(call)
            results.append(await use(client, call))
            observation, faults = f"RESULT: {cut(results[-1].text, MOST_CHARACTERS)}", 0
        except (ValueError, RuntimeError) as fault:
            if isinstance(fault, ValueError):
                log.error("Code refused: %s", fault)
            observation, faults = f"ERROR: {fault}", faults + 1
            if faults == MOST_FAULTS:
                return None
        turns += [turn or "(an unusable reply)", observation]
    raise OutOfSteps


def read_call(line: str, tools: dict[str, Tool]) -> dict[str, Any]:
    """`name|a|b` as a checked call."""
    tool, values = split_call(line, tools)
    fields = tool.input_schema["properties"]
    if len(values) > len(fields):  # Dropping the rest would give a wrong sum, and no error.
        raise ValueError(f"Too many arguments: {tool.name} takes only {', '.join(fields)}.")
    return {"tool": tool.name, "arguments": name_arguments(tool, values)}


def find_result(said: str, results: list[Result]) -> Result:
    """The tool's result, or the item of one, that an answer gives. The model's word is no use."""
    for result in reversed(results):
        for candidate in result.with_items():
            if states(said, candidate.text):
                return candidate
    raise ValueError(f"No tool has returned {said[:40]}. Write a FUNCTION_CALL that works it out.")


def ask(system: str, turns: list[str]) -> tuple[str, bool]:
    """The model's reply, stopped before it makes up a RESULT, and whether it was cut off."""
    return next_turn(OpenAI(), system, turns, stop=["\nRESULT:"], max_tokens=400)


class OutOfSteps(Exception):
    """The model has had all its turns with the tools."""


async def answer(
    question: str,
    *,
    max_steps: Annotated[int, "the most turns that the model gets with the tools"] = MOST_STEPS,
    out: Annotated[Path, "the folder for the slide"] = Path("ladder_output"),
    no_slide: Annotated[bool, "stop at the answer"] = False,
    open: Annotated[bool, "show the slide"] = False,
) -> tuple[str, Any]:
    if len(question) > MOST_CHARACTERS:
        return "gave_up", f"The question is longer than the limit, {MOST_CHARACTERS} characters."
    words = [str(HERE / "10_math_server.py"), "--out", str(out.resolve())]
    server = StdioServerParameters(command=sys.executable, args=words)
    seconds = float(os.environ.get("MCP_SECONDS", 20))
    async with Client(server, read_timeout_seconds=seconds) as client:
        status, result = await solve(question, client, await discover(client), max_steps)
        if status != "answered":
            return status, result
        if result.text != str(result.value):
            log.warning("Notice: %s is rounded. The tool wrote %s.", result.value, result.text)
        if not no_slide:
            await make_slide(client, question, result, out, show=open)
    return status, result.value


if __name__ == "__main__":
    from ladder import main  # The course: replay, flags, --json and --trace.

    main(answer, QUESTIONS)
