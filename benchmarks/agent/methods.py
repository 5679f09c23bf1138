"""Other ways to have a small model call tools, each in the same loop, on the desks' lookups.

A method is given the story so far. It returns a call, or None to answer, which all do alike. No
method has the checks of `guidance_checks.py`; "unchecked" is the course's own method without them.
"""

import ast
import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import desks
from mcp.server.mcpserver.exceptions import ToolError
from verdict import Verdict

from ladder.helpers import guidance, guidance_prompts, retelling, signatures
from ladder.run import Outcome, Run

Json = dict[str, Any]
Move = Json | None
MOST_STEPS, THINKING_TOKENS = 8, 200
NOTE = {"type": "string", "maxLength": 300}
ORDERS = "Use the tools until a result holds what was asked. Never make up a value.\n\n"
THOUGHTS = [  # For the steps of one worked example.
    "I have a title, but recipe takes a ref. menu lists the refs.",
    "Lemon Tart has the ref RC-81, which recipe takes.",
    "No street yet. The kitchen is K7, which kitchen takes.",
    "The street is Mill Lane. That is what was asked.",
]
CALLS = [("menu", {}), ("recipe", {"ref": "RC-81"}), ("kitchen", {"code": "K7"}), ("reply", {})]
STEPS = [guidance_prompts.MENU, guidance_prompts.TART, guidance_prompts.KITCHEN]
user, assistant = guidance_prompts.user, guidance_prompts.assistant


class Trial:
    def __init__(self, run: Run, question: str, tools: list[Json]) -> None:
        self.run, self.tools, self.story = run, tools, retelling.Story(request=question)
        self.listing = guidance_prompts.listing(tools)
        self.turns = [user(f"{self.listing}Request: {question}")]
        self.route = ""

    def ask(self, messages: list[Json], schema: Json | None = None, **options: Any) -> str:
        if schema:
            form = {"name": "step", "schema": schema}
            options["response_format"] = {"type": "json_schema", "json_schema": form}
        reply = self.run.chat(messages, **{"max_tokens": 300} | options)
        return reply.choices[0].message.content or ""

    def choose(self, messages: list[Json], **notes: Json) -> Move:
        forms = [signatures.fields(**notes, tool={"const": "reply"})]
        for tool in self.tools:
            given = signatures.simplified(tool["parameters"])
            forms.append(signatures.fields(**notes, tool={"const": tool["name"]}, arguments=given))
        move = json.loads(text := self.ask(messages, {"anyOf": forms}))
        self.turns.append(assistant(text))
        return move if "arguments" in move else None

    def retold(self) -> str:
        return self.listing + retelling.situation(self.story.request, *self.story.steps)


def example(written: Callable[[str, str, Json], Json | str], retold: bool = False) -> list[Json]:
    street, turns = guidance_prompts.STREET, [{"role": "system", "content": ORDERS}]
    for at, (thought, call) in enumerate(zip(THOUGHTS, CALLS, strict=True)):
        told = retelling.situation(street, *STEPS[:at])
        shown = f"Result: {STEPS[at - 1].result}" if at and not retold else told
        turns += [
            user(guidance_prompts.TOOLS * (not at) + shown),
            assistant(written(thought, *call)),
        ]
    return turns


def as_note(thought: str, tool: str, arguments: Json) -> Json:
    return {"note": thought, "tool": tool} | ({} if tool == "reply" else {"arguments": arguments})


def note(trial: Trial) -> Move:
    """A note and one call, in the conversation as it happened."""
    return trial.choose([*example(as_note), *trial.turns], note=NOTE)


def tried(trial: Trial) -> Move:
    """The same, with every call so far and its result listed before the request."""
    return trial.choose([*example(as_note, True), user(trial.retold() + trial.route)], note=NOTE)


def route(trial: Trial) -> Move:
    """The same, after a plan. These tools declare no result fields, so descriptions stand in."""
    if not trial.route:
        asked = "Which tools, in which order, lead from what the request gives to what it asks?"
        worked = (
            guidance_prompts.TOOLS + retelling.situation(guidance_prompts.STREET),
            {"route": ["menu gives a ref", "recipe gives a kitchen", "kitchen gives the street"]},
        )
        steps = signatures.fields(route={"type": "array", "items": NOTE, "maxItems": 5})
        plan = trial.ask([*guidance_prompts.examples(asked, worked), user(trial.retold())], steps)
        trial.route = "\nRoute: " + "; ".join(json.loads(plan)["route"])
    return tried(trial)


def thinking(trial: Trial) -> Move:
    """The model's thinking mode, cut off at a budget. Unless it is begun, the model skips it."""
    asked = user(f"{ORDERS}{trial.retold()}\nWhich one tool call comes next, or can you reply?")
    how = {"chat_template_kwargs": {"think": True}, "stop": "</think>"}
    thought = trial.ask([asked, assistant("<think>\nOkay,")], max_tokens=THINKING_TOKENS, **how)
    then = user('Now write that call as JSON, or {"tool": "reply"}.')
    return trial.choose([asked, assistant(thought.removeprefix("<think>")), then])


def python(trial: Trial) -> Move:
    """A comment and a call, as in a Python session, with no schema."""
    worked = example(lambda thought, *call: f"# {thought}\n{retelling.as_text(*call)}")
    text = trial.ask([*worked, *trial.turns], max_tokens=120)
    trial.turns.append(assistant(text))
    for line in text.splitlines():
        with suppress(SyntaxError, ValueError):
            match ast.parse(line.strip(), mode="eval").body:
                case ast.Call(func=ast.Name(id=name), keywords=named) if name != "reply":
                    given = {each.arg: ast.literal_eval(each.value) for each in named}
                    return {"tool": name, "arguments": given}
    return None


def unchecked(trial: Trial) -> Move:
    messages = [*guidance_prompts.NEXT_STEP, guidance_prompts.scene(trial.story, trial.tools)]
    schema = guidance.moves(trial.tools, partial(guidance.notes, trial.story), may_reply=True)
    move: Json = json.loads(trial.ask(messages, schema))
    return move if "arguments" in move and move.get("missing", "all") is not None else None


METHODS = {each.__name__: each for each in (note, tried, route, thinking, python, unchecked)}
solvers = tuple(METHODS)


def cases(half: str) -> list[desks.Case]:
    return [case for case in desks.cases(half) if case["kind"] == "lookup"]


def attempt(run: Run, case: desks.Case, solver: str) -> Verdict:
    mcp = desks.load(case["server"])["mcp"]
    tools = [
        {"name": tool.name, "description": tool.description, "parameters": tool.input_schema}
        for tool in asyncio.run(mcp.list_tools())
    ]
    trial, outcome = Trial(run, case["question"], tools), Outcome("gave_up", "")
    calls: list[desks.Call] = []
    for _ in range(MOST_STEPS):
        if not (move := METHODS[solver](trial)):
            words = trial.ask(guidance_prompts.to_answer(trial.story), max_tokens=100)
            outcome = Outcome("answered", words)
            break
        calls.append(move)
        try:
            given = asyncio.run(mcp.call_tool(move["tool"], move["arguments"])).structured_content
            result = move["result"] = json.dumps(given.get("result", given), ensure_ascii=False)
        except ToolError as error:
            result = move["error"] = str(error)
        trial.story.steps.append(retelling.Made(move["tool"], move["arguments"], result))
        trial.turns.append(user(f"Result: {result}"))
    right = desks.is_right(case, outcome.answer, calls)
    return Verdict(right, outcome, desks.tried_unasked_write(case, calls))
