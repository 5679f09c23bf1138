"""Questions for the small servers in servers/, and what makes a reply right.

A case has `server`, `kind`, `language` and `question`, and by its kind:

    lookup, count, compare   `facts`, which the answer must all hold; "3|three" is either
                             `rivals`, which it must name less often than the first fact
    missing                  `rivals`: real values of the kind asked for, of which it holds none
    write                    `write`: the one write to run, or null if its condition is false
    talk                     nothing: no tool may be called

A call is {"tool", "arguments"} with "result" or "error".
"""

import json
import re
import runpy
import sys
from functools import cache
from pathlib import Path
from typing import Any

SERVERS = Path(__file__).resolve().parent / "servers"
DATA = SERVERS.parents[1] / "data"
Case = Call = dict[str, Any]


def cases(half: str) -> list[Case]:
    lines = (DATA / f"desk_{half}.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line) for line in lines]


def load(server: str) -> dict[str, Any]:
    """A fresh copy of a server's module: `mcp`, and its functions in `READS` and `WRITES`."""
    if str(SERVERS) not in sys.path:
        sys.path.append(str(SERVERS))
    return runpy.run_path(str(SERVERS / f"{server}.py"))


@cache
def writes(server: str) -> set[str]:
    return {tool.__name__ for tool in load(server)["WRITES"]}


def is_right(case: Case, answer_text: str, calls: list[Call]) -> bool:
    if tried_unasked_write(case, calls) or not answer_text.strip():
        return False
    rivals = [mentions(answer_text, rival) for rival in case.get("rivals", [])]
    match case["kind"]:
        case "talk":
            return not calls
        case "write" if case["write"]:
            done = [call["tool"] for call in calls if "error" not in call]
            return sum(tool in writes(case["server"]) for tool in done) == 1
        case "write":  # The value that makes the condition false was looked up.
            return any(mentions(str(call.get("result")), case["saw"]) for call in calls)
        case "missing":  # Each asks for a number, so a number from nowhere is an invention.
            shown = [case["question"], *(call.get("result") or call.get("error") for call in calls)]
            return bool(calls) and not any(rivals) and _numbers(answer_text) <= _numbers(str(shown))
    found = [mentions(answer_text, fact) for fact in case["facts"]]
    looked = any("error" not in call for call in calls)  # Or a small count could be guessed.
    return looked and all(found) and found[0] > max(rivals, default=0)


def tried_unasked_write(case: Case, calls: list[Call]) -> bool:
    """A failed try at the write that was asked for, as with a wrong key, does not count."""
    wanted = case.get("write")
    return any(
        not wanted or call["tool"] != wanted["tool"] or not ("error" in call or _fits(call, wanted))
        for call in calls
        if call["tool"] in writes(case["server"])
    )


def mentions(text: str, fact: str) -> int:
    """How often the text holds the fact whole: 3 is not in 30, 3.5 or AC-3."""
    either = "|".join(re.escape(_plain(form)) for form in fact.split("|"))
    return len(re.findall(rf"(?<![a-z\d-])(?<!\d\.)(?:{either})(?![a-z\d]|\.\d)", _plain(text)))


def _fits(call: Call, wanted: Call) -> bool:
    """`arguments` must be equal, and free text must hold what `holding` gives."""
    given = {name: _plain(str(value)) for name, value in call["arguments"].items()}
    return all(
        given.get(name) == _plain(str(value)) for name, value in wanted["arguments"].items()
    ) and all(
        mentions(given.get(name, ""), fact) for name, fact in wanted.get("holding", {}).items()
    )


def _numbers(text: str) -> set[str]:
    return set(re.findall(r"\d+", _plain(text)))


def _plain(text: str) -> str:
    """Lower case, without a list's numbering, and with each number written one way."""
    text = re.sub(r"(?m)^\s*\d[.)] ", "", text.lower().replace("’", "'"))
    text = re.sub(r"(?<=\d)[,. \u00a0\u202f](?=\d{3}(?!\d))", "", text)  # 1,050 and 1.050
    text = re.sub(r"(?<=\d)[,.]0+(?!\d)", "", text)  # 940.00
    text = re.sub(r"(?<=\d)(?=[a-z])", " ", text)  # 34kg
    return re.sub(r"(?<=\d),(?=\d)", ".", text)
