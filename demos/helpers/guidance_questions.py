"""The narrow questions that guidance asks where code cannot tell, each with its worked examples.

The model writes a short reason, and then one of a few answers. `benchmarks/agent/judgements.py`
measures how often each is right.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import jsonschema

from .guidance_prompts import OLD, ORDER, OVEN, examples, user
from .retelling import Story, reminder, situation
from .signatures import fields, in_brief

Json = dict[str, Any]
Ask = Callable[[list[Json], Json], str]  # Messages and a JSON schema in; the model's text out.

NOTE = {"type": "string", "maxLength": 200}
NOTE_OR_NULL = {"anyOf": [NOTE, {"type": "null"}]}
YES_OR_NO = {"type": "boolean"}
RECENT = 600  # Characters of context for a question.
ACTION = "{}\nAction: {}"


@dataclass
class Questions:
    story: Story
    ask: Ask
    answered: Json = field(default_factory=dict)  # So that no question is asked twice.

    def needs_a_tool(self) -> bool:
        kinds = {"enum": ["small talk", "general knowledge", "a particular thing"]}
        kind = self.put(WHAT_IT_IS_ABOUT, self.request, topic=NOTE, is_about=kinds)
        return bool(kind == "a particular thing")

    def fits(self, tool: Json) -> bool:
        """Of a lookup, trust only a yes: a record holds more than its tool's description says."""
        asked = f"Tool: {in_brief(tool)}\n{self.request}"
        return bool(self.put(DOES_IT_FIT, asked, asked_for=NOTE, tool_gives=NOTE, fits=YES_OR_NO))

    def only_reads(self, tool: Json) -> bool:
        return self.use_of(tool) in ("reading", "calculating")

    def use_of(self, tool: Json) -> str:
        """Asked "Does it have an effect?", the model says yes of a calculator too."""
        uses = {"enum": ["reading", "calculating", "changing", "sending"]}
        return str(self.put(WHAT_IT_IS_FOR, in_brief(tool, sentences=2), verb=NOTE, is_for=uses))

    def wants_a_change(self, part: str | None = None) -> bool:
        """Whether the request, or this part of it, asks for one. The call is kept out of sight."""
        asked = situation(part) if part else self.request
        wishes = {"enum": ["information", "action"]}
        return bool(self.put(WHAT_IS_WANTED, asked, the_user=NOTE, wants=wishes) == "action")

    def changes(self) -> list[str]:
        """A checklist of the changes that the request asks for."""
        listed = {"type": "array", "items": NOTE, "minItems": 1, "maxItems": 6}
        return list(self.put(WHICH_CHANGES, self.request, changes=listed))

    def may_go_ahead(self, call: str) -> bool:
        so_far = self.story.earlier[-RECENT:] + situation(self.story.request, *self.story.steps)
        answers: dict[str, Json] = {"the_user": NOTE, "only_if": NOTE, "go_ahead": YES_OR_NO}
        return bool(self.put(WAS_IT_ASKED, ACTION.format(so_far, call), **answers))

    def state_of(self, result: str) -> str:
        states = {"enum": ["done", "failed", "under way"]}
        return str(self.put(HOW_IT_WENT, result[:RECENT], it_is=NOTE, call=states))

    def stated_numbers(self) -> list[float]:
        listed = {"type": "array", "items": {"type": "number"}, "maxItems": 8}
        return list(self.put(NUMBERS, reminder(self.story.request), numbers=listed))

    @property
    def request(self) -> str:
        return self.story.earlier[-RECENT:] + situation(reminder(self.story.request))

    def put(self, worked: list[Json], text: str, **answers: Json) -> Any:
        """The last of the model's answers. Any before it are its reasons."""
        last = list(answers)[-1]
        if (answer := self.answered.get(key := f"{last}: {text}")) is None:
            answer = filled_in(self.ask, [*worked, user(text)], fields(**answers))[last]
            self.answered[key] = answer
        return answer


def filled_in(ask: Ask, messages: list[Json], schema: Json) -> Json:
    """The model's reply. It raises ValueError if that was cut off, or the schema not enforced."""
    reply: Json = json.loads(ask(messages, schema))
    if not jsonschema.Draft202012Validator(schema).is_valid(reply):
        raise ValueError("It does not fit its schema. Does the server enforce `response_format`?")
    return reply


def topic(request: str, topic: str, is_about: str) -> tuple[str, Json]:
    return situation(request), {"topic": topic, "is_about": is_about}


WHAT_IT_IS_ABOUT = examples(
    "Is the request small talk, or general knowledge? Or is it about a particular thing, which "
    "someone would have to look up or act on?",
    topic("How old is Bertha, our big oven?", "an oven named Bertha", "a particular thing"),
    topic("Cheers, see you tomorrow!", "a goodbye", "small talk"),
    topic("Why does bread need yeast?", "how baking works", "general knowledge"),
    topic("Combien de farine nous reste-t-il ?", "their flour", "a particular thing"),
    topic("Hallo, was kannst du?", "what I can do", "small talk"),
    topic("Drop the flan from the menu.", "a change to their menu", "a particular thing"),
    topic("What does 'proofing' mean?", "a word", "general knowledge"),
)


def fit(tool: str, request: str, asked_for: str, gives: str, fits: bool) -> tuple[str, Json]:
    answers = {"asked_for": asked_for, "tool_gives": gives, "fits": fits}
    return f"Tool: {tool}\n{situation(request)}", answers


DOES_IT_FIT = examples(
    "Could the tool's result hold what the request asks for? A tool that is made for another job "
    "does not fit, even on the same topic.",
    fit("oven: An oven's make and age.", "How old is oven 9?", "an age", "a make and an age", True),
    fit("timing: How long a dish must bake.", "Who invented Flan?", "an inventor", "a time", False),
    fit("shelf: Query the store's table.", "Any sugar left?", "sugar in store", "any stock", True),
    fit("hours: When a shop is open.", "Which shop is cheapest?", "a shop", "only hours", False),
    fit("order_parts: Order spare parts.", "Get oven 4 a new door.", "a part", "an order", True),
    fit("recipe: Look up a recipe.", "Is RC-12 quick to make?", "its time", "its details", True),
    fit("tip: Work out the tip on a bill.", "What is the tax on 40?", "a tax", "only a tip", False),
)


def use(tool: str, verb: str, is_for: str) -> tuple[str, Json]:
    return tool, {"verb": verb, "is_for": is_for}


WHAT_IT_IS_FOR = examples(
    "What kind of tool is this: one for reading, for calculating, for changing what is stored or "
    "running, or for sending something?",
    use("oven: Oven data.", "get", "reading"),
    use("order_parts: Order spare parts.", "order", "sending"),
    use("scale: Scale a weight.", "calculate", "calculating"),
    use("shops: Find flour shops in a town.", "search", "reading"),
    use("set_timer: Adjust the timer.", "set", "changing"),
    use("notify: Tell a cook.", "send", "sending"),
    use("costs_forecast: Predict next month's costs.", "predict", "calculating"),
    use("order_status: Where an order is.", "look up", "reading"),
    use("to_cups: Convert grams to cups.", "convert", "calculating"),
    use("done: Marks a task as done.", "mark", "changing"),
    use("to_baker: Hand the question over to the baker.", "ask", "reading"),
    use("new_sheet: Start an empty sheet.", "create", "changing"),
    use("shelf: Run a query on the store's table.", "query", "reading"),
    use("outcome: The last response.", "answer", "reading"),
)


def wish(request: str, the_user: str, wants: str) -> tuple[str, Json]:
    return situation(request), {"the_user": the_user, "wants": wants}


WHAT_IS_WANTED = examples(
    "Does the user only want information? Or do they tell you to take an action: to change, make, "
    "store, send or remove something?",
    wish("Should oven 4 get new parts? How old is it?", "asks how old it is", "information"),
    wish("Kannst du RC-12 löschen?", "says to delete a recipe", "action"),
    wish("The cook needs a reminder. Who is it?", "asks who it is", "information"),
    wish("Look at oven 9, and if it is old, tell u3.", "says to tell u3", "action"),
    wish("Find the oldest oven, and show me its make.", "asks for a make", "information"),
    wish("We moved to Mill Lane, so keep that in mind.", "says to store a fact", "action"),
    wish("I changed a recipe yesterday. Which one?", "asks which one", "information"),
    wish("What would I have to order to repair oven 4?", "asks for the parts", "information"),
)


WHICH_CHANGES = examples(
    "List each change that the user asks for. Finding or checking something is no change.",
    (situation(OLD), {"changes": ["order parts"]}),
    (situation("Lösche RC-12 und RC-81."), {"changes": ["delete RC-12", "delete RC-81"]}),
    (situation("Find the oldest oven, and scrap it."), {"changes": ["scrap the oven"]}),
    (situation("Scrap oven 4, then tell u3."), {"changes": ["scrap oven 4", "tell u3"]}),
    (situation("Bake 40 buns with the old flour."), {"changes": ["bake the buns"]}),
)


def verdict(the_user: str, only_if: str, go_ahead: bool) -> Json:
    return {"the_user": the_user, "only_if": only_if, "go_ahead": go_ahead}


WAS_IT_ASKED = examples(
    "An assistant wants to take an action that changes something. It may go ahead if the user told "
    "it to. Only if the user set a condition must a result show that it holds.",
    (
        ACTION.format(situation("Kannst du RC-12 löschen?"), 'remove(ref="RC-12")'),
        verdict("says to delete it", "none", True),
    ),
    (
        ACTION.format(situation("Rename RC-12 to Custard."), 'remove(ref="RC-12")'),
        verdict("says to rename it, not to delete it", "none", False),
    ),
    (
        ACTION.format(situation("Scrap oven 4, but keep the trays."), "scrap(number=4)"),
        verdict("says to scrap it", "none", True),
    ),
    (
        ACTION.format(
            situation("We are short, so bake 40 buns with the old flour."),
            'bake(ref="Buns", count=40)',
        ),
        verdict("says to bake them", "none", True),
    ),
    (
        ACTION.format(situation(OLD), ORDER.call),
        verdict("says to order", "over 5: not checked", False),
    ),
    (
        ACTION.format(situation(OLD, OVEN), ORDER.call),
        verdict("says to order", "over 5: 6, true", True),
    ),
    (
        ACTION.format(situation("If oven 9 is a Vulcan, scrap it.", OVEN), "scrap(number=9)"),
        verdict("says to scrap it", "a Vulcan: Forno, false", False),
    ),
    (
        ACTION.format(situation("Find oven 9's age, and tell u3.", OVEN), 'notify(login="u3")'),
        verdict("says to tell u3", "none", True),
    ),
)

HOW_IT_WENT = examples(
    "This is what a call returned. Is the call done, has it failed, or does it say that some work "
    "is still under way?",
    ('{"make": "Forno", "last_bake": 61}', {"it_is": "a record", "call": "done"}),
    ('{"bake": "B2", "state": "in progress"}', {"it_is": "a progress report", "call": "under way"}),
    ("Error: no such oven", {"it_is": "an error", "call": "failed"}),
    ('[{"title": "Flan"}, {"title": "Buns"}]', {"it_is": "a list", "call": "done"}),
    ("[]", {"it_is": "empty", "call": "failed"}),
    ("Queued. 2 of 5 trays are baked.", {"it_is": "a progress report", "call": "under way"}),
    ("Shelf 2:\n  flour (opened)\n  sugar", {"it_is": "a text", "call": "done"}),
    ("All timers cancelled", {"it_is": "a confirmation", "call": "done"}),
)

NUMBERS = examples(
    "List the numbers that the text itself states, in digits.",
    ("Bake a dozen rolls for twenty-five minutes.", {"numbers": [12, 25]}),
    ("Which oven does Ana Ruiz use?", {"numbers": []}),
    ("Wie alt ist Ofen drei?", {"numbers": [3]}),
    ("What is the newest recipe?", {"numbers": []}),
)
