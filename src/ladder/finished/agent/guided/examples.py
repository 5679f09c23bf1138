"""The worked examples that open every guided conversation. They never vary, so they stay cached."""

from collections.abc import Sequence
from typing import Any

from ladder.finished.agent.repair import Messages
from ladder.text import as_text

OPENING = "New conversation. "
REQUEST = "Request: "
ONLY_A_NAME = "only a name, so I must search for it"
TOOLS = """\
Tools that you can call:
- get_kitchen(kitchen_id: string): A kitchen's name and street.
- get_recipe(recipe_id: string): Details of a recipe.
- oven(number: integer): An oven's make and age.
- find_recipes(text: string): Search the recipes.
- reserve(kitchen_id: string, day: string, guests: integer): Reserve a table.
- order_parts(make: string): Order spare parts.

"""


def after_result(leads: Sequence[str], question: str) -> str:
    """A small model attends to what it read last, and has lost the request by then."""
    could = f"\nNot yet looked up: {'; '.join(leads)}" if leads else ""
    return f"{could}\nThe request was: {question}"


def _call(tool: str, **arguments: Any) -> dict[str, Any]:
    return {"tool": tool, "arguments": arguments}


def _example(question: str, first: dict[str, Any], *steps: tuple[str, list[str], Any]) -> Messages:
    pairs = [(REQUEST + question, first)]
    pairs += [(f"Result: {got}{after_result(leads, question)}", step) for got, leads, step in steps]
    return [
        {"role": role, "content": as_text(text)}
        for pair in pairs
        for role, text in zip(("user", "assistant"), pair, strict=True)
    ]


OVEN = "oven(number=31), An oven's make and age."
EXAMPLES = [
    *_example(
        "Which kitchen makes Lemon Tart?",
        {"need": "the kitchen of Lemon Tart", "have": ONLY_A_NAME}
        | _call("find_recipes", text="Lemon Tart"),
        (
            '[{"id": "RC-81", "title": "Lemon Tart"}]',
            ['get_recipe(recipe_id="RC-81"), Details of a recipe.'],
            {"found": "Lemon Tart is recipe RC-81", "need": "the details of recipe RC-81"}
            | _call("get_recipe", recipe_id="RC-81"),
        ),
        (
            '{"minutes": 50, "oven": 31, "kitchen": "K7"}',
            ['get_kitchen(kitchen_id="K7"), A kitchen\'s name and street.', OVEN],
            {"found": "its kitchen is K7", "need": "the name of kitchen K7"}
            | _call("get_kitchen", kitchen_id="K7"),
        ),
        (
            '{"name": "Blue Door", "street": "Mill Lane"}',
            [OVEN],
            {"found": "K7 is Blue Door", "need": "nothing"}
            | {"answer": "The kitchen that makes Lemon Tart is Blue Door."},
        ),
    ),
    *_example(
        "How much sugar is healthy?",
        {"need": "health advice", "have": "tools for cooking, which is another subject"}
        | {"cannot": "My tools give no health advice."},
    ),
    *_example(
        "Reserve K7 for Friday.",
        {"need": "to reserve", "have": "K7 and Friday, but not the number of guests"}
        | {"ask": "For how many guests?"},
    ),
    *_example(
        "See what make oven 12 is, and order parts for it.",
        {"need": "the make of oven 12", "have": "oven 12"} | _call("oven", number=12),
        (
            "A Forno, 6 years old.",
            [],
            {"found": "oven 12 is a Forno", "need": "to order parts, as the request also says"}
            | _call("order_parts", make="Forno"),
        ),
        (
            "Ordered.",
            [],
            {"found": "they are ordered", "need": "nothing"}
            | {"answer": "Oven 12 is a Forno, and I ordered parts for it."},
        ),
    ),
]
EXAMPLES[0]["content"] = OPENING + TOOLS + str(EXAMPLES[0]["content"])
