"""Guidance among many tools, such as those for files or git.

There the hard parts are to choose a tool and to write its arguments, not to follow keys from one
record to the next. So the model first picks a few tools, writes other notes after other examples,
and is made to look at a thing before it changes it.
"""

from typing import Any

from .guidance_checks import Checks
from .guidance_prompts import REPLY, call, examples
from .guidance_questions import NOTE, NOTE_OR_NULL, Questions
from .retelling import Made, Story, situation
from .signatures import in_brief, simplified

Json = dict[str, Any]


def shortlist(model: Questions, tools: list[Json], missing: str | None = None) -> list[Json]:
    """The few tools that may serve the request, or the part of it that is still missing."""
    named = {tool["name"]: tool for tool in tools}
    five = {"type": "array", "items": {"enum": list(named)}, "minItems": 5, "maxItems": 5}
    asked = catalogue(tools) + model.request + (f"\nAll that is left: {missing}" if missing else "")
    chosen = model.put(WHICH_TOOLS, asked, to_do=NOTE, tools=five)
    return [named[name] for name in dict.fromkeys(chosen)]


def notes(story: Story, parameters: list[str]) -> Json:
    return {"asked_for": NOTE} | ({"done": NOTE, "missing": NOTE_OR_NULL} if story.steps else {})


def look_first(checks: Checks, move: Json) -> Json | None:
    """If the first call would write: a call that shows the thing, with some of its arguments."""
    if checks.story.steps or not checks.has_many_tools or not checks.is_write(move):
        return None
    needs = {
        n: simplified(t.get("parameters")).get("required", []) for n, t in checks.tools.items()
    }
    fitting = [n for n in needs if n != move["tool"] and move["arguments"].keys() >= {*needs[n]}]
    if not fitting:
        return None
    change = catalogue([checks.tools[move["tool"]]], "Change")
    asked = catalogue([checks.tools[name] for name in fitting]) + change
    name = checks.model.put(WHICH_SHOWS_IT, asked, it_changes=NOTE, shown_by={"enum": fitting})
    arguments = {parameter: move["arguments"][parameter] for parameter in needs[name]}
    look = {"first": "look at what would change", "tool": name, "arguments": arguments}
    return None if checks.writes(name) else look


def catalogue(tools: list[Json], title: str = "Tools") -> str:
    return "\n".join([f"{title}:", *map(in_brief, tools)]) + "\n\n"


def likely(request: str, to_do: str, tools: str) -> tuple[str, Json]:
    return situation(request), {"to_do": to_do, "tools": tools.split()}


WHICH_TOOLS = examples(
    "Say what must be done, and name the five tools that are most likely to be needed, the best "
    "first.\n\nTools:\n"
    "sheet: [sheets] Show a sheet\namend: [sheets] Replace words in a sheet\n"
    "history: [drafts] Show unpublished changes\npublish: [drafts] Publish the changes\n"
    "log: [drafts] List what was published\n"
    "recall: [memory] Search the fact store\njot: [memory] Add to the fact store\n"
    "strike: [memory] Delete from the fact store\nto_grams: [units] Convert a weight",
    likely("Add Tart to /menus/a.txt.", "edit the sheet a.txt", "amend sheet history jot publish"),
    likely(
        "Who delivers our flour again?",
        "search my memory for who delivers flour",
        "recall sheet history jot amend",
    ),
    likely(
        "I rewrote Flan in /menus, but did not publish it. What did I put?",
        "show the unpublished changes",
        "history sheet publish amend recall",
    ),
    likely(
        "Ruiz has left, so never mind that he bakes.",
        "delete one fact about Ruiz from my memory",
        "strike recall jot amend sheet",
    ),
    likely(
        "You noted what a sack holds. How many grams is that?",
        "search my memory for the sack; then convert its weight",
        "recall to_grams sheet history jot",
    ),
    likely(
        "What went out last from /menus?",
        "list what was published",
        "log history sheet publish amend",
    ),
    likely(
        "Check Flan's time in /menus/a.txt, and keep it in mind.",
        "read the sheet a.txt; then add a fact to my memory",
        "sheet jot recall amend history",
    ),
)

WHICH_SHOWS_IT = examples(
    "A change is about to be made. Which tool shows the very thing that it changes?",
    (
        "Tools:\nshelves: List the shelves\nsheet_size: A sheet's size\nsheet: Show a sheet's "
        "text\n\nChange:\namend: Replace words in a sheet\n\n",
        {"it_changes": "a sheet's text", "shown_by": "sheet"},
    ),
)


def first(asked_for: str) -> Json:
    return {"asked_for": asked_for}


def later(asked_for: str, done: str, missing: str | None = None) -> Json:
    return {"asked_for": asked_for, "done": done, "missing": missing}


TOOLS = """Tools:
sheet(path: string, lines?: integer): Show a sheet.
amend(path: string, old: string, new: string): Replace words in a sheet.
set_timer(at: string (HH:MM), oven: integer): Start an oven.
recall(query: string): Search the fact store.
everything(): Show the whole fact store.
jot(subject: string, fact: string): Add a fact about a subject.
strike(subject: string, facts: [string]): Delete some facts about a subject.
strike_subject(subject: string): Delete a subject, with all its facts.

"""
PATH = "/menus/june/cakes.txt"
SHEET = Made("sheet", {"path": PATH}, "Flan: 4 eggs\nBuns: 2 eggs")
AMENDED = Made("amend", {"path": PATH, "old": "Flan: 4", "new": "Flan: 3"}, "1 line replaced")
FACTS = Made("everything", {}, '[{"subject": "Ruiz", "facts": ["Bakes bread", "Has a van"]}]')
EGGS = "Dans le cakes.txt de /menus/june, passe Flan à 3 œufs."
KEEP = f"See how many eggs Buns take in {PATH}, and keep it in mind."
VAN = "Remind me, which cook has a van?"

NEXT_STEP = examples(
    "You choose the next step of a request: the one tool that does just what is still missing. "
    "Take its arguments from the request and the results, in the form that it wants. Leave out "
    "optional ones. When all is done, reply.",
    (
        TOOLS + situation("We open early. Start oven nine at 4:30 pm."),
        first("to start an oven at a given time") | call("set_timer", at="16:30", oven=9),
    ),
    (situation(EGGS), first("to change a line of a sheet") | call("sheet", path=PATH)),
    (
        situation(EGGS, SHEET),
        later("to change a line", "read the sheet", "the change")
        | call("amend", **AMENDED.arguments),
    ),
    (situation(EGGS, SHEET, AMENDED), later("to change a line", "changed it") | REPLY),
    (
        situation(f"Add Tart: 1 egg to {PATH}.", SHEET),
        later("to add a line", "read the sheet", "the new line")
        | call("amend", path=PATH, old="Buns: 2 eggs", new="Buns: 2 eggs\nTart: 1 egg"),
    ),
    (
        situation("How do baking soda and baking powder differ?"),
        first("general knowledge, which needs no tool") | REPLY,
    ),
    (
        situation("On which day does Millbrook bring us flour?"),
        first("a stored fact about Millbrook") | call("recall", query="Millbrook"),
    ),
    (
        situation(VAN, Made("recall", {"query": "cook"}, "No matches")),
        later("a cook's name", "searched, in vain", "the name") | call("everything"),
    ),
    (situation(VAN, FACTS), later("a cook's name", "found Ruiz") | REPLY),
    (
        situation("Ruiz sold his van, so drop that.", FACTS),
        later("to delete one fact", "read the facts", "deleting that one fact")
        | call("strike", subject="Ruiz", facts=["Has a van"]),
    ),
    (
        situation(KEEP, SHEET),
        later("to read a sheet, and to store a fact", "read: 2 eggs", "storing the fact")
        | call("jot", subject="Buns", fact="Take 2 eggs"),
    ),
)
