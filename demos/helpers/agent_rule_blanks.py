"""What may fill each kind of blank in the patterns of `agent_rules.py`.

Text in quotes is taken as it is. Without quotes, a blank holds none of the words that join one
order to another, make it depend on something, or point at something else. English has only a few
such words, where it has endless ways to give an order.
"""

import re

from .agent_tools import NotOneSum, check_sum

QUOTED = r"""(?<!\w)(?:"[^"]*"|'(?>(?:[^']|'(?=\w))*)'|“[^”]*”|‘(?>(?:[^’]|’(?=\w))*)’)"""
JOINT = r" ?\n ?|(?:[,;.?]|(?<![\d!])!) |;| ?(?<=[ \n])(?:and|then|&) "
LIST = r"(?:my |the )?(?:to-?dos?|to do)(?: list)?"
OUTCOME = r"(?:the|that|this|my) (?:(?:last|previous|earlier) )?(?:result|answer|total|sum)"
RESULT = rf"(?:{OUTCOME}|that|this|it)"
SUM = r"\d ?[*^] ?\d|\d (?:[-+/x]|minus|times|divided by) \d|% of\b"
PREVIOUS = "\0"  # Marks "the result" until we know which step that is.

LINKING = "also but or plus so else otherwise except instead if unless when whenever until while"
LINKING += " before after afterwards because please"
POINTING = "it its that this these those them both each all same there"
PLACING = "a an as at by for from in into is are to with me my your his her our their not no"
PLACING += " today tomorrow tonight now next last twice again"
SIGNS = {"plus": "+", "minus": "-", "times": "*", "x": "*", "multiplied by": "*", "divided by": "/"}
SIGNS |= {"multiply": "*", "divide": "/", "add": "+", "subtract": "-", "to the power of": "**"}
LONGEST_NAME = 5  # Words.


class Unclear(Exception):
    """The blank may hold more than the pattern takes it for."""


def _any_of(words: str) -> str:
    return rf"(?<![\w-])(?:{'|'.join(words.split())})(?![\w-])"


def _refuse(text: str, *patterns: str) -> None:
    if re.search("|".join(patterns), re.sub(QUOTED, "_", text), re.IGNORECASE):
        raise Unclear


def _whole(text: str) -> str | None:
    """A quotation, or a reference to the last result."""
    if re.fullmatch(QUOTED, text):
        return text[1:-1]
    return PREVIOUS if re.fullmatch(RESULT, text, re.IGNORECASE) else None


def item(text: str) -> str:
    """What stands between "add" and "to my todo list". Its end is known, so it may hold "and"."""
    if whole := _whole(text):
        return whole
    _refuse(
        text,
        r"\bto-?do|\bto do list|\b(?:to|on) (?:my|the) (?:\w+ )?list",
        r"[;?\n]|\w{4}[.!] ",  # A sentence ends, as it does not in "Dr. Lee".
        rf"(?:{JOINT})(?:\w+ )?(?:add|put|remember|calculate)\b|(?:{JOINT})_|^_(?:{JOINT})",
        _any_of("then if unless"),
        rf"\b{OUTCOME}\b|^my\b|^{_any_of(POINTING)}",
    )
    return text


def phrase(text: str) -> str:
    """Text with nothing after it to show where it ends."""
    if whole := _whole(text):
        return whole
    _refuse(text, JOINT, _any_of(LINKING), r"\bto-?do|\b(?:my|the) list", rf"\b{OUTCOME}\b|^my\b")
    return text


def value(text: str) -> str:
    """A sum would be stored as text, and "the code as 1234" is a key and a value, reversed."""
    if not _whole(text):
        _refuse(text, SUM, r"^the\b")
    return phrase(text)


def literal(text: str) -> str:
    """Before "as". Several plain words there may describe a value: "today's top temperature"."""
    is_a_name = not any(word[0].islower() for word in text.split()[1:]) and "'s " not in text
    if not (_whole(text) or is_a_name or re.fullmatch(r"\S*\d\S* \w+", text)):  # Or has a unit.
        raise Unclear
    return value(text)


def sought(text: str) -> str:
    """After "find", which is also said of the other tools' work."""
    _refuse(text, SUM, r"\bweather\b|^out\b")
    return phrase(text)


def question(text: str) -> str:
    _refuse(text, JOINT)
    return text


def key(text: str) -> str:
    if whole := _whole(text):
        return "last_result" if whole == PREVIOUS else whole.lower()
    return _name(re.sub(r"^(?:my|the) ", "", text.lower()))


def place(text: str) -> str:
    """A name, which may have its country after it."""
    if whole := _whole(text):
        return whole
    town, comma, country = text.partition(", ")
    if comma and not _name(country).istitle() and not country.isupper():
        raise Unclear
    _name(town.replace("St. ", "St "))
    return text


def _name(text: str) -> str:
    _refuse(text, JOINT, _any_of(f"{LINKING} {POINTING} {PLACING}") + "(?<!^a)", r"\bto-?do|^\d+$")
    if len(text.split()) > LONGEST_NAME:
        raise Unclear
    return text


def expression(text: str) -> str:
    """The calculator's own reader decides what is a sum."""
    text = re.sub(rf"\b{RESULT}\b", PREVIOUS, (_whole(text) or text).lower())
    if found := re.fullmatch(r"(multiply|divide) (\S+) by (\S+)", text):
        text = f"{found[2]} {SIGNS[found[1]]} {found[3]}"
    elif found := re.fullmatch(r"(add|subtract) (\S+) (?:to|from) (\S+)", text):
        text = f"{found[3]} {SIGNS[found[1]]} {found[2]}"
    in_words = rf"\b({'|'.join(SIGNS)})\b(?!\()"
    if re.search(in_words, text):  # Then 1/4 is one number.
        text = re.sub(r"(?<![\w.)/*^])[\d.]++/[\d.]++(?![/*^!])", r"(\g<0>)", text)
    text = re.sub(in_words, lambda word: SIGNS[word[0]], text)
    try:
        check_sum(text.replace(PREVIOUS, "(1)"))
    except NotOneSum as failure:
        raise Unclear from failure
    return text


def refuse_pointing_back(text: str, opening_too: bool) -> None:
    """After a lookup or a sum, "the forecast" or "pay that" may well mean its result."""
    _refuse(text, _any_of(POINTING), *[r"^the\b"] * opening_too)


def refuse_running_on(text: str, after: str) -> None:
    """In "add a todo to ring the port and find the keys", who is to find them?"""
    if re.match(r"(?i)(?!.*\bto-?do)(?:,? (?:and|then|&) |, )", after) and not _whole(text):
        raise Unclear
