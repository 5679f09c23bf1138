"""The narrow questions that guidance asks where code cannot tell, each with its worked examples.

The model writes a short reason, and then one of a few answers. `benchmarks/agent/judgements.py`
measures how often each is right.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jsonschema

from .guidance_prompts import OLD, ORDER, OVEN, examples, user
from .retelling import Story, reminder, situation
from .signatures import describe, fields

Json = dict[str, Any]
Ask = Callable[[list[Json], Json], str]  # Messages and a JSON schema in; the model's text out.

NOTE = {"type": "string", "maxLength": 200}
YES_OR_NO = {"type": "boolean"}
RECENT = 600  # Characters of context for a question.
ACTION = "{}\nAction: {}"
ANSWERED: dict[str, Any] = {}  # So that no question is asked twice.
MOST_KEPT = 1000


@dataclass
class Questions:
    story: Story
    ask: Ask

    def shortlist(self, tools: list[Json]) -> list[Json]:
        """The few tools, of many, that may serve the request."""
        named = {tool["name"]: tool for tool in tools}
        five = {"type": "array", "items": {"enum": list(named)}, "minItems": 5, "maxItems": 5}
        chosen = self.put(WHICH_TOOLS, catalogue(tools) + self.request, asked_for=NOTE, tools=five)
        return [named[name] for name in dict.fromkeys(chosen)]

    def needs_a_tool(self) -> bool:
        kinds = {"enum": ["small talk", "general knowledge", "a particular thing"]}
        kind = self.put(WHAT_IT_IS_ABOUT, self.request, topic=NOTE, is_about=kinds)
        return bool(kind == "a particular thing")

    def only_reads(self, tool: Json) -> bool:
        """Asked in two ways, since each way takes a few readers for writers."""
        about, effects = describe(tool), {"enum": ["none", "a change"]}
        if self.put(HAS_AN_EFFECT, about, verb=NOTE, effect=effects) == "none":
            return True
        return not self.put(CHANGES_SOMETHING, about, verb=NOTE, changes_something=YES_OR_NO)

    def wants_a_change(self) -> bool:
        """The model is not shown the call: it would find that the user had asked for it."""
        wishes = {"enum": ["information", "action"]}
        return bool(self.put(WHAT_IS_WANTED, self.request, the_user=NOTE, wants=wishes) == "action")

    def may_go_ahead(self, call: str) -> bool:
        so_far = self.story.earlier[-RECENT:] + situation(self.story.request, *self.story.steps)
        answers: dict[str, Json] = {"the_user": NOTE, "condition": NOTE, "go_ahead": YES_OR_NO}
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
        if (answer := ANSWERED.get(key := f"{last}: {text}")) is None:
            answer = filled_in(self.ask, [*worked, user(text)], fields(**answers))[last]
            if len(ANSWERED) >= MOST_KEPT:
                ANSWERED.clear()
            ANSWERED[key] = answer
        return answer


def filled_in(ask: Ask, messages: list[Json], schema: Json) -> Json:
    """The model's reply. It raises ValueError if that was cut off, or the schema not enforced."""
    reply: Json = json.loads(ask(messages, schema))
    if not jsonschema.Draft202012Validator(schema).is_valid(reply):
        raise ValueError("It does not fit its schema. Does the server enforce `response_format`?")
    return reply


def catalogue(tools: list[Json]) -> str:
    """Each tool's name, and the first sentence about it."""
    about = (" ".join((tool.get("description") or "").split()).partition(". ")[0] for tool in tools)
    lines = (f"{tool['name']}: {text[:150]}" for tool, text in zip(tools, about, strict=True))
    return "Tools:\n" + "\n".join(lines) + "\n\n"


WHICH_TOOLS = examples(
    "Name the five tools that are most likely to be needed for the request, the best first.",
    (
        "Tools:\nmenu: List the recipes\nrecipe: Show a recipe\namend: Change a recipe\n"
        "oven: An oven's make\nscrap: Remove an oven\nrecall: Search what was noted earlier\n"
        "jot: Note a fact for later\n\n" + situation("Make Flan take as long as we agreed."),
        {
            "asked_for": "to recall what was agreed, and to change a recipe",
            "tools": ["recall", "amend", "recipe", "menu", "jot"],
        },
    ),
    (
        situation("Which flour did I say we use?"),
        {
            "asked_for": "to search the stored knowledge for a fact",
            "tools": ["recall", "recipe", "menu", "oven", "jot"],
        },
    ),
)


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


EFFECTS = [  # A tool, its verb, and whether it writes.
    ("oven(number: integer): Oven data.", "get", False),
    ("order_parts(brand: string): Order spare parts.", "order", True),
    ("shops(town: string, open: boolean): Find flour shops in a town.", "search", False),
    ("notify(login: string, text: string): Tell a cook.", "send", True),
    ("order_status(ref: string): Where an order is.", "look up", False),
    ("set_timer(minutes: integer): Adjust the timer.", "set", True),
    ("scale(grams: number, by: number): Scale a weight.", "calculate", False),
    ("done(task: integer): Marks a task as done.", "mark", True),
    ("to_baker(): Hand the question over to the baker.", "ask", False),
    ("outcome(text: string): The last response.", "answer", False),
]
HAS_AN_EFFECT = examples(
    "Does a call of this tool have an effect: does it change, store, order or send something? A "
    "tool that only finds, shows or works out something has none.",
    *((tool, {"verb": verb, "effect": "a change" if it else "none"}) for tool, verb, it in EFFECTS),
)
CHANGES_SOMETHING = examples(
    "Does a call of this tool change, store, order or send something? A tool that only finds, "
    "shows or works out something does not.",
    *((tool, {"verb": verb, "changes_something": it}) for tool, verb, it in EFFECTS),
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
)


def verdict(the_user: str, condition: str, go_ahead: bool) -> Json:
    return {"the_user": the_user, "condition": condition, "go_ahead": go_ahead}


WAS_IT_ASKED = examples(
    "An assistant wants to take an action that changes something. It may go ahead only if the user "
    "told it to, and a result shows that any condition holds.",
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
    (ACTION.format(situation(OLD), ORDER), verdict("says to order", "over 5: not checked", False)),
    (ACTION.format(situation(OLD, OVEN), ORDER), verdict("says to order", "over 5: 6, true", True)),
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
    ("OK", {"it_is": "a confirmation", "call": "done"}),
)

NUMBERS = examples(
    "List the numbers that the text itself states, in digits.",
    ("Bake a dozen rolls for twenty-five minutes.", {"numbers": [12, 25]}),
    ("Which oven does Ana Ruiz use?", {"numbers": []}),
    ("Wie alt ist Ofen drei?", {"numbers": [3]}),
    ("What is the newest recipe?", {"numbers": []}),
)
