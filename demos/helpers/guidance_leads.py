"""When a small model is stuck: look up a value that it already has.

Asked for a weight, it calls the tool that gives weights, with whatever value is at hand. So here
it is not told what was asked. It only matches a value with a tool, and code makes the call.
"""

import re
from typing import Any

from .guidance_checks import Checks
from .guidance_prompts import TOOLS, examples, listing, user
from .guidance_questions import filled_in
from .retelling import Story, as_text, parsed, pieces, plain
from .signatures import fields, simplified

Json = dict[str, Any]
MOST_STEPS = 5  # After so many, no lead is followed.
MOST_LEADS = 20
TRIES = 2


def follow_a_lead(checks: Checks, story: Story, notes: Json) -> Json | None:
    """A call that only reads and has not been made, if the model sees one that fits."""
    tools = list(checks.tools.values())
    have, leads = at_hand(story, notes)
    asked = [*WHICH_TAKES_IT, user(f"Now you have other tools.\n\n{listing(tools)}{have}")]
    made = {each.call for each in checks.story.steps}
    source = story.steps[-1].tool if story.steps else ""  # It gave the values.
    calls = {
        (tool["name"], lead): arguments
        for tool in tools
        if tool["name"] != source
        for lead, value in leads.items()
        if (arguments := passing(value, tool)) is not None
        and as_text(tool["name"], arguments) not in made
    }
    for _ in range(TRIES if len(checks.story.steps) < MOST_STEPS else 0):
        if not calls:
            break
        forms = [fields(lead={"const": "none"}, tool={"const": "none"})]
        for name in dict.fromkeys(name for name, _ in calls):
            fitting = [lead for taker, lead in calls if taker == name]
            forms.append(fields(lead={"enum": fitting}, tool={"const": name}))
        move = filled_in(checks.model.ask, asked, {"anyOf": forms})
        if (pair := (move["tool"], move["lead"])) not in calls:
            break
        if not checks.writes(move["tool"]):
            return move | {"arguments": calls[pair]}
        calls = {each: given for each, given in calls.items() if each[0] != move["tool"]}
    return None


def at_hand(story: Story, notes: Json) -> tuple[str, Json]:
    """What to show, and each lead with its value: from the request, or the closest record."""
    if not story.steps:
        given = notes.get("given", "")
        words = plain([given, *re.findall(r"[\w@/.-]{2,}", given)])
        return f"I have: {given} ({notes['which_is']})", {word: word for word in words if given}
    result = story.steps[-1].result
    rows = (row for row in re.findall(r"{[^{}]*}", result) if notes.get("closest") in pieces(row))
    pairs = [piece for piece in pieces(next(rows, result)) if ": " in piece][:MOST_LEADS]
    leads = {pair: typed(pair.partition(": ")[2], result) for pair in pairs if "[" not in pair}
    return "I have: " + "; ".join(leads), leads


def typed(value: str, result: str) -> Any:
    """As the result has it: text, or a number. None if only a part of it was shown."""
    is_text = parsed(result) is None or f'"{value}"' in result
    return value if is_text else parsed(value)


def passing(value: Any, tool: Json) -> Json | None:
    """The arguments that give a tool this one value, if its type allows. A listing needs none."""
    schema = simplified(tool.get("parameters"))
    match [(name, schema["properties"][name].get("type")) for name in schema.get("required", [])]:
        case []:
            return {}
        case [(name, "string")] if isinstance(value, str):
            return {name: value}
        case [(name, "integer" | "number")] if re.fullmatch(r"[0-9]{1,18}", str(value)):
            return {name: int(value)}
    return None


def match(have: str, lead: str, tool: str) -> tuple[str, Json]:
    return f"I have: {have}", {"lead": lead, "tool": tool}


WHICH_TAKES_IT = examples(
    "Which tool finds out more about what I have? A code goes to the tool that takes that kind of "
    "code. A name goes to a tool that searches or lists such things.\n\n" + TOOLS.strip(),
    match("Chef Ruiz's oven (a cook's oven)", "Ruiz", "find_staff"),
    match("minutes: 50; kitchen: K7", "kitchen: K7", "kitchen"),
    match("Lemon Tart (a recipe's title)", "Lemon Tart", "menu"),
    match("ref: RC-81; title: Lemon Tart", "ref: RC-81", "recipe"),
    match("make: Forno; age: 6", "none", "none"),
    match("RC-12 (a recipe)", "RC-12", "recipe"),
    match("title: Flan; eggs: 4; cook: 418", "cook: 418", "staff_card"),
)
