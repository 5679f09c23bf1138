"""What `guidance.py` shows the model before a step. The examples never vary, so they stay cached.

A small model learns more from examples than from instructions. Keep them far from your own tools
and questions, or it will copy their values.
"""

import json
from typing import Any

from .retelling import Made, Story, situation
from .signatures import describe

Json = dict[str, Any]


def user(text: str) -> Json:
    return {"role": "user", "content": text}


def assistant(reply: Json | str) -> Json:
    text = reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False)
    return {"role": "assistant", "content": text}


def examples(instructions: str, *pairs: tuple[str, Json | str]) -> list[Json]:
    turns = (turn for question, reply in pairs for turn in (user(question), assistant(reply)))
    return [{"role": "system", "content": instructions}, *turns]


def listing(tools: list[Json]) -> str:
    return "Tools:\n" + "".join(f"{describe(tool)}\n" for tool in tools) + "\n"


def scene(story: Story, tools: list[Json]) -> Json:
    """The real conversation, told as the examples are."""
    opening = f"Now you have other tools. {story.instructions}\n\n{listing(tools)}"
    return user(opening + story.earlier + situation(story.request, *story.steps))


def to_answer(story: Story, is_found: bool = False, is_undone: bool = False) -> list[Json]:
    """With no examples and no tools, so that the model writes plain words."""
    orders = ANSWER if story.steps else ANSWER_UNAIDED
    system = {"role": "system", "content": f"{story.instructions}\n\n{orders}".strip()}
    # Only if in doubt: told that it may say "not found", the model does so too readily.
    closing = ANSWER_NOW if is_found else ANSWER_NOW + OR_SAY_SO
    closing += NOT_DONE if is_undone else ""
    told = situation(story.request, *story.steps) + closing if story.steps else story.request
    return [system, user(story.earlier + told)]


def first(given: str, which_is: str, asked_for: str, parameter: str = "none") -> Json:
    return {"given": given, "which_is": which_is, "asked_for": asked_for, "parameter": parameter}


def later(asked_for: str, closest: str, which_is: str, missing: str | None = None) -> Json:
    return {"asked_for": asked_for, "closest": closest, "which_is": which_is, "missing": missing}


def call(tool: str, **arguments: Any) -> Json:
    return {"tool": tool, "arguments": arguments}


REPLY = {"tool": "reply"}
ANSWER = "The tools have been used, and no more can be. Now reply to the user in plain words."
ANSWER_NOW = "\n\nAnswer the request briefly, in its language, from the results alone."
OR_SAY_SO = (
    " First say what they show. Then, if a part of the request is not in them, say that it was not "
    "found."
)
NOT_DONE = " Nothing was changed, stored or sent: say so."
ANSWER_UNAIDED = (
    "No tool can be used now, so nothing was looked up or done. Reply briefly, in plain words. "
    "Do not make up what you would have to look up."
)

TOOLS = """Tools:
kitchen(code: string): A kitchen's name and street.
recipe(ref: string): A recipe's minutes, oven and kitchen.
menu(): List the recipes.
oven(number: integer): An oven's make and age.
find_staff(name: string): Search the staff.
staff_card(badge: integer): A member of staff.
order_parts(brand: string): Order spare parts.

"""
STREET = "On which street is Lemon Tart made?"
CAKE = "How long does Moon Cake take?"
OLD = "If oven 9 is over 5 years old, order parts for it."
MENU = Made(
    "menu", {}, '[{"ref": "RC-12", "title": "Flan"}, {"ref": "RC-81", "title": "Lemon Tart"}]'
)
TART = Made("recipe", {"ref": "RC-81"}, '{"minutes": 50, "oven": 31, "kitchen": "K7"}')
FLAN = Made("recipe", {"ref": "RC-12"}, '{"minutes": 20, "oven": 2046, "cook": 418}')
KITCHEN = Made("kitchen", {"code": "K7"}, '{"name": "Blue Door", "street": "Mill Lane"}')
OVEN = Made("oven", {"number": 9}, '{"make": "Forno", "age": 6}')
ORDER = Made("order_parts", {"brand": "Forno"}, "Done.")
NO_OVEN = Made("oven", {"number": 12}, "Error: no such oven")
NO_RECIPE = Made("recipe", {"ref": "Flan"}, "Error: unknown ref Flan")

NEXT_STEP = examples(
    "You choose the next step of a request. At first, copy the value that the request gives, and "
    "say which parameter takes that kind of value. Later, pick the value in the last result that "
    "is closest to what was asked. If it is the answer, reply. If not, pass it to the tool that "
    "takes that kind of value. Never make up a value.",
    (TOOLS + situation(STREET), first("Lemon Tart", "a recipe's title", "a street") | call("menu")),
    (
        situation(STREET, MENU),
        later("a street", "ref: RC-81", "the ref of Lemon Tart", "the street")
        | call("recipe", ref="RC-81"),
    ),
    (
        situation(STREET, MENU, TART),
        later("a street", "kitchen: K7", "a kitchen's code", "the street")
        | call("kitchen", code="K7"),
    ),
    (
        situation(STREET, MENU, TART, KITCHEN),
        later("a street", "street: Mill Lane", "a street") | REPLY,
    ),
    (
        situation("How much sugar is healthy?"),
        first("sugar", "a topic", "health advice, which no tool gives") | REPLY,
    ),
    (
        situation("I'm in a hurry. Which oven does Chef Ruiz use, and is it old?"),
        first("Ruiz", "a surname", "an oven and its age", "name") | call("find_staff", name="Ruiz"),
    ),
    (
        situation("Who cooks RC-12?", FLAN),
        later("a person's name", "cook: 418", "a number", "the name")
        | call("staff_card", badge=418),
    ),
    (situation("¿Cuánto tarda RC-12?", FLAN), later("a time", "minutes: 20", "a time") | REPLY),
    (situation(CAKE, MENU), later("a time", "title: Flan", "not Moon Cake, nor is any") | REPLY),
    (
        situation("What make is the oven of RC-12?", NO_OVEN),
        later("a make", "Error: no such oven", "no oven, for RC-12 is a ref", "the make")
        | call("recipe", ref="RC-12"),
    ),
    (
        situation("Where is Flan made?", NO_RECIPE),
        later("a kitchen", "Error: unknown ref Flan", "no recipe", "the ref of Flan")
        | call("menu"),
    ),
    (
        situation("Which is older, oven 9 or oven 4?", OVEN),
        later("two ages", "age: 6", "the age of oven 9", "the age of oven 4")
        | call("oven", number=4),
    ),
    (
        situation(OLD),
        first("9", "an oven's number", "to order parts, if it is old", "number")
        | call("oven", number=9),
    ),
    (
        situation(OLD, OVEN),
        later("to order parts, if it is old", "age: 6", "over 5", "the order")
        | call("order_parts", brand="Forno"),
    ),
    (
        situation(OLD, OVEN, ORDER),
        later("to order parts, if it is old", "Done.", "the order, carried out") | REPLY,
    ),
)
