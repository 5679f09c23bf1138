"""The full math agent.

The model thinks and calls tools until one has returned an answer. Then it checks: it solves the
problem again in prose, without seeing that answer. If the two differ, it goes round again. Only an
answer that both a tool and the check have reached goes on the slide.

    python demos/10_math_agent.py --open
    python demos/10_math_agent.py "Add 268 and 732, then divide by 8." --no-slide

Capabilities: strong @1 @8 @9; moderate @2 @5 @7; minor @4.
"""

import json
import logging
import os
import re
import sys
import webbrowser
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import jsonschema
from mcp import Client, StdioServerParameters
from mcp.types import Tool
from openai import OpenAI

from helpers.providers import fitted, has_thought, text_of
from helpers.stated_numbers import states, without_results

log = logging.getLogger("lesson")
HERE = Path(__file__).resolve().parent

QUESTIONS = [
    "Add all the prime numbers between 100 and 110.",
    "Add 268 and 732, then divide by 8.",
]
ROUNDS = 2  # The second is made only if the check disagrees with the first.
MOST_STEPS = 12
MOST_FAULTS = 2  # Refused replies and failed calls in a row, before a round is abandoned.
LIMITS = {"stop": ["\nRESULT:"], "max_tokens": 400}  # Of one reply.
MOST_CHARACTERS = 3000  # Of a question, and of a result as the model sees it.

PROMPT = """\
You solve problems with tools. You never work out a number yourself, not even in THINK.

Tools:
{menu}

Write one short THINK line and one FUNCTION_CALL line, then wait for the RESULT.
Use calculate for all arithmetic, with the whole problem in one call.
When a RESULT answers the question, write FINAL_ANSWER: [value].
Only if the question has nothing to do with numbers, write FALLBACK: and why."""

# The same turns open every request, so an engine reads them only once.
EXAMPLES = [
    "Depot 7 has 14 vans and 9 trucks. A van holds 35 crates, and a truck holds 20 more than twice "
    "that. If the trucks are 60% full, how many crates are on them?",
    "THINK: I need the crates on the trucks only.\n"
    "FUNCTION_CALL: calculate|truck_holds = 2 * 35 + 20; on_trucks = 9 * truck_holds * 60 / 100",
    "RESULT: 486",
    "FINAL_ANSWER: [486]",
    "Total the character codes of OK.",
    "THINK: First I need the list of codes.\nFUNCTION_CALL: strings_to_chars_to_int|OK",
    "RESULT: [79, 75]",
    "THINK: Now I add up that list.\nFUNCTION_CALL: add_list|[79, 75]",
    "RESULT: 154",
    "FINAL_ANSWER: [154]",
    "Who built the harbour?",
    "FALLBACK: That asks for a name, and I only work with numbers.",
    "After a refill of 45 litres a tank holds 325. How many 25-litre drums would the old oil need?"
    "\n\nFollow this method:\nBefore the refill it held 325 - 45 = n1 litres. That is n1 / 25 = n2 "
    "drums, and we round up.",
    "THINK: The method finds the old oil, then the drums.\n"
    "FUNCTION_CALL: calculate|n1 = 325 - 45; n2 = n1 / 25; drums = ceil(n2)",
    "RESULT: 12",
    "FINAL_ANSWER: [12]",
]

CHECK_PROMPT = """\
Solve the problem step by step, in short plain sentences with no headings and no LaTeX. \
Begin with `CHECK:`, and end with a line `FINAL_ANSWER: [number]`."""

CAREFULLY = "Make each sum small: combine two numbers, write the result, then bring in the next."

CHECK_EXAMPLE = [
    EXAMPLES[0],
    "CHECK: The question asks for the crates on the trucks, so the depot's number and the 14 vans "
    "do not matter. First, we find what one truck holds: 2 * 35 + 20 = 90 crates. Next, the 9 "
    "trucks hold 9 * 90 = 810 crates. They are 60% full, so they carry 810 * 0.6 = 486 crates.\n"
    "FINAL_ANSWER: [486]",
]

MOVE = re.compile(
    r"""(FUNCTION_CALL | FINAL_ANSWER | ^\W*FALLBACK) \**:[*\ ]*  # A label, perhaps in **bold**.
    ((?: (?!FINAL_ANSWER).                                      # The rest of its line,
       | \n (?=\s* [\w(] [^:\n]* [-+*/=] [^:\n]* $)             # and any lines of arithmetic.
    )*)""",
    re.VERBOSE | re.MULTILINE,
)


class Result(NamedTuple):
    text: str  # Exact, or marked as rounded: 1/3, ~1.414.
    value: Any  # As JSON has it.


class OutOfSteps(Exception):
    pass


def cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}... (cut short)"


def ask(system: str, turns: list[str]) -> tuple[str, bool]:
    """The model's next turn, and whether it was cut off. `turns` go user, model, user."""
    messages: list[Any] = [{"role": "system", "content": system}]
    for n, turn in enumerate(turns):
        messages.append({"role": "assistant" if n % 2 else "user", "content": turn})
    for limits in (LIMITS, {}):  # A model that thinks can spend them before it writes a word.
        request = fitted(
            model=os.environ["OPENAI_MODEL"], messages=messages, temperature=0, **limits
        )
        response = OpenAI().chat.completions.create(**request)
        text, cut_off = text_of(response).strip(), response.choices[0].finish_reason == "length"
        if text and not (cut_off and has_thought(response)):
            break
    log.info("Model wrote: %s", text)
    return text, cut_off


async def discover(client: Client) -> dict[str, Tool]:
    """The model's tools. Code makes the slide, and only of a confirmed answer."""
    listed = (await client.list_tools()).tools
    return {tool.name: tool for tool in listed if tool.name != "create_slide"}


def describe(tool: Tool) -> str:
    about = " ".join((tool.description or "").split())
    return f"{'|'.join([tool.name, *tool.input_schema['properties']])}: {about}"


def convert(text: str, schema: dict[str, Any]) -> Any:
    """An argument as its schema wants it. What is not JSON, such as 1/3, stays text."""
    if schema.get("type") != "string":
        with suppress(ValueError):
            return json.loads(text)
    return text.strip("\"' ")


def read_call(line: str, tools: dict[str, Tool]) -> dict[str, Any]:
    """`name|a|b` as a checked call."""
    line = line.strip("`*|; ")
    if line.startswith("calculate|"):  # Models put calls among the steps: `a = 2; sqrt|a`.
        steps = line.replace("calculate|", "")
        steps = re.sub(r"([a-z_]+)\|([^;]*)", lambda m: f"{m[1]}({m[2].replace('|', ',')})", steps)
        line = f"calculate|{steps}"
    name, *values = (field.strip() for field in line.split("|"))
    if name not in tools:
        raise ValueError(f"There is no tool named {name[:40]}. Write `FUNCTION_CALL: name|...`.")
    fields = tools[name].input_schema["properties"]
    if list(fields) == ["numbers"]:  # add_list|[1, 2] and add_list|1|2 mean the same.
        comma = ", " if ", " in line else ","  # In [1,250, 900], 1,250 is not two numbers.
        items = values[0].strip("[]").split(comma) if len(values) == 1 else values
        arguments = {"numbers": [convert(item, {}) for item in items if item]}
    elif len(values) > len(fields):  # Dropping the rest would give a wrong sum, and no error.
        raise ValueError(f"Too many arguments: {name} takes only {', '.join(fields)}.")
    else:
        pairs = zip(fields, values, strict=False)
        arguments = {key: convert(text, fields[key]) for key, text in pairs}
    try:
        jsonschema.validate(arguments, tools[name].input_schema)
    except jsonschema.ValidationError as error:
        raise ValueError(f"Wrong arguments for {name}: {error.message[:200]}.") from error
    return {"tool": name, "arguments": arguments}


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


def find_result(said: str, results: list[Result]) -> Result:
    """The tool's result, or the item of one, that an answer gives. The model's word is no use."""
    for result in reversed(results):
        candidates: list[Result] = [result]
        if isinstance(result.value, list):
            candidates += map(Result, result.text.strip("[]").split(", "), result.value)
        for candidate in candidates:
            if states(said, candidate.text):
                return candidate
    raise ValueError(f"No tool has returned {said[:40]}. Write a FUNCTION_CALL that works it out.")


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


def check(question: str) -> tuple[str, str]:
    """A second solution, from a request that has seen no tool and no result: method and answer."""
    text, cut_off = ask(CHECK_PROMPT, [*CHECK_EXAMPLE, question])
    method, *answers = re.split(r"FINAL_ANSWER\**:", text.removeprefix("CHECK:"))
    said = answers[-1].strip().partition("\n")[0].strip("[]* ") if answers and not cut_off else ""
    return method.strip(), said


async def solve(
    question: str, client: Client, tools: dict[str, Tool], max_steps: int
) -> tuple[str, Any]:
    """The agent. An answer counts once a tool has returned it and another route has reached it."""
    steps = iter(range(max_steps))  # One allowance for all the rounds.
    task, method, said, limit = question, "", "", ""
    found: list[Result] = []
    for number in range(1, ROUNDS + 1):
        log.info("Round: %d", number)
        try:
            result = await work_out(task, client, tools, steps)
        except OutOfSteps:
            limit = f" The limit of {max_steps} steps was reached."
            break
        if isinstance(result, str):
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


async def make_slide(client: Client, question: str, result: Result, out: Path, show: bool) -> None:
    about = f" (about {result.value:.10g})" if re.fullmatch(r"-?\d+/\d+", result.text) else ""
    fields = {
        "title": cut(" ".join(question.split()), 180),
        "text": f"Answer: {cut(result.text, 1000)}{about}",
    }
    try:
        slide = out / (await use(client, {"tool": "create_slide", "arguments": fields})).text
    except RuntimeError as fault:  # The answer is worth more than its slide.
        log.warning("Notice: no slide was made. %s Choose another folder with --out.", fault)
        return
    log.info("Slide: %s", slide.as_posix())
    if show and not webbrowser.open(slide.resolve().as_uri()):
        log.warning("Notice: no program here can show the slide. Open the file yourself.")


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
