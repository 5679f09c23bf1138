"""Code's part in the guided protocol: notice a wrong turn, and narrow the model's next choice."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NoReturn

from ladder.errors import BadReply
from ladder.finished.agent.guided import ids
from ladder.finished.agent.guided.after_failure import advise, taking_a_path
from ladder.finished.agent.guided.examples import ONLY_A_NAME
from ladder.finished.agent.guided.subtasks import LIKELY, subtasks, tools_for_change
from ladder.finished.calls.schemas import alternatives, loose_arguments
from ladder.finished.calls.tool import Call, Schema, Tool
from ladder.finished.context.offered_tools import matching
from ladder.finished.search.terms import terms
from ladder.text import as_text, shorten

NOTHING_FOUND = re.compile(r'(?:[\s\[\]{},]|"\w+":)*')  # Empty lists, under any keys.
FILE = re.compile(r"(?<!\S)[\w~./-]*/(?P<name>[\w-]+\.[a-z]{2,4})\b(?!/)")
OTHER_TRIES = 2  # After an id leads nowhere, before the model may give up.
SHORTER_SEARCHES = 2
NO_TOOL = ""
SEVERAL_TOOLS = 5
MOST_LEADS = 6
NAME = re.compile(r"[A-Z]\w+(?: [A-Z]\w+)+")
NUMBER = re.compile(
    r"\d+(?:\.\d+)?|\b(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
    r"|\w+teen|twenty|\w+[rfxnh]ty|hundred|thousand|million|dozen|half|quarter|once|twice|double"
    r"|first|second|third|\w+[rfxnv]th|daily|weekly|monthly|quarterly|yearly|annually)\b",
    re.IGNORECASE,
)


class WrongTurn(BadReply):
    """The reply is dropped, not answered: a small model copies a mistake that it can see."""


@dataclass
class Steering:
    """For one question. Each doubt is raised once, because the model may be right after all."""

    question: str
    known_ids: ids.KnownIds
    tried: list[Call] = field(default_factory=list)  # Since anything last changed.
    empty: list[Call] = field(default_factory=list)
    failures: list[Call] = field(default_factory=list)
    seen: set[str] = field(default_factory=set)  # The words of this question's results.
    doubted: set[str] = field(default_factory=set)
    replies: int = 0
    changes: int = 0  # Calls that changed something.
    unfinished: dict[str, int] = field(default_factory=dict)  # `changes` when each change failed.
    dead_ends: int = 0  # In a row. With any, the choices are narrowed.
    barred: set[str] = field(default_factory=set)  # These sit out until a call gets somewhere.
    only: set[str] = field(default_factory=set)  # If any, the next call is to one of these.
    must_look: bool = False  # The next reply has to be a lookup.
    hint: str = ""  # What the next reply's last note has to say.

    def choices(self, tools: Sequence[Tool]) -> dict[str, Schema]:
        """The tools that the next reply may call, each with the schema of its arguments."""
        choices = {}
        keyed = [tool for tool in tools if ids.key_of(tool)]
        has_leads = any(self.known_ids.untried(tool, self.tried, unsorted=False) for tool in keyed)
        for tool in tools:
            arguments = loose_arguments(tool)
            if self.only and tool.name not in self.only:
                continue
            if self.must_look and not ids.only_reads(tool):
                continue
            if self.dead_ends and (key := ids.key_of(tool)):
                untried = self.known_ids.untried(tool, self.tried, unsorted=not has_leads)
                if not untried:
                    continue
                arguments["properties"][key] = {"enum": untried}
            elif self.dead_ends and (shorter := self._shorter_searches(tool)):
                if not shorter[1]:
                    continue
                arguments["properties"][shorter[0]] = {"enum": shorter[1]}
            elif tool.name in self.barred:
                continue
            choices[tool.name] = arguments
        return choices

    def leads(self, tools: Sequence[Tool]) -> list[str]:
        """The lookups that this question's ids allow, unless there are too many to spell out."""
        leads = [
            f"{Call(tool.name, {str(ids.key_of(tool)): value})}, {shorten(tool.description, 100)}"
            for tool, value in self._leads(tools)
        ]
        return leads if len(leads) <= MOST_LEADS else []

    def _leads(self, tools: Sequence[Tool]) -> list[tuple[Tool, str | int]]:
        return [
            (tool, value)
            for tool in tools
            if ids.only_reads(tool) and ids.key_of(tool)
            for value in self.known_ids.untried(tool, self.tried, unsorted=False)
            if str(value) in self.seen
        ]

    def _shorter_searches(self, tool: Tool) -> tuple[str, list[str]] | None:
        """After a search of several words found nothing: the names and words in it."""
        empty = [call for call in self.empty if call.tool == tool.name]
        for call in empty:
            match list(call.arguments.items()):
                case [(name, str(query))] if " " in query:
                    parts = NAME.findall(query) + [word for word in query.split() if terms(word)]
                    new = (p for p in parts if Call(tool.name, {name: p}) not in self.tried)
                    return name, list(dict.fromkeys(new)) if len(empty) <= SHORTER_SEARCHES else []
        return None

    def replied(self) -> None:
        self.replies += 1
        self.must_look, self.only, self.hint = False, set(), ""

    def check_call(self, call: Call, tool: Tool, tools: Sequence[Tool], known: str) -> None:
        if call in self.tried:
            self._refuse_repeat(call, tools)
        for name, value in call.arguments.items():
            if ids.is_made_up(tool, name, value, known) and self._first_doubt(f"{name} {value}"):
                self._narrow(call.tool, must_look=self.dead_ends < OTHER_TRIES)
                if not self.tried and any(map(_searches, tools)):
                    self.hint = ONLY_A_NAME
                raise WrongTurn(f"neither the user nor a result gave this {name}")
        if not self.tried and ids.only_reads(tool):
            self._check_file_is_read(call, tools)
        given = as_text(call.arguments.get(ids.key_of(tool) or ""))
        right = self._lookups_for(given, tools)
        if right and tool.name not in self.known_ids.takers[given] and self._first_doubt(str(call)):
            if len(self.leads(tools)) > 1:
                self._narrow(must_look=True)
            else:
                self._look_up(given, right)
            raise WrongTurn(f"{given} is an id of another kind")

    def _check_file_is_read(self, call: Call, tools: Sequence[Tool]) -> None:
        """Told that a value is in a file, the model makes the value up."""
        named = FILE.search("".join(subtasks(self.question)[:1]))
        readers = taking_a_path("read", tools)
        if named and readers and named["name"] not in str(call) and self._first_doubt(named[0]):
            self.must_look, self.only, self.hint = True, readers, f"a file to read: {named[0]}"
            raise WrongTurn(f"the question is about {named[0]}, which has not been read")

    def check_numbers(self, call: Call, tool: Tool) -> None:
        """For a conversation's first call: it cannot need more numbers than the user gave."""
        required = alternatives(tool.schema, tool.schema)[0].get("required", [])
        needed = [name for name in required if type(call.arguments.get(name)) in (int, float)]
        given = len(NUMBER.findall(self.question))
        if len(needed) > given and self._first_doubt(f"the numbers of {tool.name}"):
            self._narrow(tool.name)
            self.hint = f"not all the values that {tool.name} takes"
            raise WrongTurn(f"the user did not give all of these: {', '.join(needed)}")

    def check_answer(self, tools: Sequence[Tool]) -> None:
        """The model likes to stop a lookup short: asked for the vendor's town, at "vendor 72"."""
        called, asked = {call.tool for call in self.tried}, set(terms(self.question))
        for tool, value in self._leads(tools):
            wanted = ids.kind_taken(tool) & asked and tool.name not in called
            if wanted and self._first_doubt(f"an answer without {tool.name}"):
                self._look_up(str(value), {tool.name})
                raise WrongTurn(f"the question is about {value}, which has not been looked up")
        for name, changes_then in self.unfinished.items():
            if self.changes > changes_then and self._first_doubt(f"an answer without {name}"):
                self.hint = f"to call {name} again, if the request is not yet done"
                raise WrongTurn(f"{name} failed, and was not tried after the next change")
        changes = [
            subtask for subtask in subtasks(self.question) if tools_for_change(subtask, tools)
        ]
        for subtask in changes[self.changes :][:1]:
            if self._first_doubt(subtask):
                names = " or ".join(tool.name for tool in tools_for_change(subtask, tools))
                self.hint = f"to {subtask}, so I must call {names}"
                raise WrongTurn(f"nothing has been done about this: {subtask}")

    def check_giving_up(self, tools: Sequence[Tool]) -> None:
        """Among several tools, the model overlooks one that would do."""
        matches = matching(self.question, tools)[:LIKELY]
        likely = matches + [tool for tool in tools if _takes_a_query(tool) and tool not in matches]
        early = not self.tried and not self.doubted and len(tools) >= SEVERAL_TOOLS
        if likely and early and self._first_doubt("giving up"):
            self._narrow(must_look=all(map(ids.only_reads, likely)))
            self.hint = f"tools that may do it: {', '.join(tool.name for tool in likely)}"
            raise WrongTurn("some tools may help, and none has been tried")

    def succeeded(self, tool: Tool, text: str, tools: Sequence[Tool]) -> None:
        self.known_ids.note(text, tools, tool)
        self.seen.update(ids.WORD.findall(text))
        if not ids.only_reads(tool):
            self.changes += 1
            self.unfinished.pop(tool.name, None)
            del self.tried[:-1]
        if NOTHING_FOUND.fullmatch(text) and ids.only_reads(tool):
            self.empty.append(self.tried[-1])
            self._narrow(must_look=self.dead_ends <= OTHER_TRIES)
        else:
            self.dead_ends, self.barred = 0, set()

    def failed(self, tool: Tool, cause: str, tools: Sequence[Tool]) -> None:
        self.failures.append(call := self.tried[-1])
        if not ids.only_reads(tool):
            self.unfinished[tool.name] = self.changes
        advice = advise(call, tool, cause, self.question, tools)
        if advice and self._first_doubt(advice.need):
            self.must_look, self.only, self.hint = bool(advice.lookups), advice.lookups, advice.need
        elif ids.key_of(tool) and ids.only_reads(tool):
            self.barred |= {call.tool for call in self.tried}
            self._narrow(must_look=self.dead_ends < OTHER_TRIES)

    def _refuse_repeat(self, call: Call, tools: Sequence[Tool]) -> NoReturn:
        if call in self.failures and self._first_doubt(f"{call} again"):
            raise BadReply("That very call has failed. Read its error, and change the arguments.")
        self._narrow(call.tool)
        if call not in self.failures and not self._first_doubt(f"repeating {call}"):
            self.conclude()  # It is going in circles.
        elif leads := self._leads(tools):  # It wants more, and does not see where to get it.
            self.must_look, self.only = True, {tool.name for tool, _ in leads}
        raise WrongTurn(f"{call} is a repeated call")

    def conclude(self) -> None:
        """The next reply may call no tool."""
        self.only, self.hint = {NO_TOOL}, "nothing"

    def _look_up(self, word: str, tools: set[str]) -> None:
        self._narrow(must_look=True, only=tools)
        self.hint = f"the details of {word}" if self.tried else word

    def _lookups_for(self, word: str, tools: Sequence[Tool]) -> set[str]:
        return {
            tool.name
            for tool in tools
            if tool.name in self.known_ids.takers.get(word, ())
            and ids.only_reads(tool)
            and word in map(str, self.known_ids.untried(tool, self.tried, unsorted=False))
        }

    def _narrow(self, *barred: str, must_look: bool = False, only: set[str] | None = None) -> None:
        self.dead_ends += 1
        self.barred |= set(barred)
        self.must_look, self.only = must_look, only or set()

    def _first_doubt(self, subject: str) -> bool:
        first = subject not in self.doubted
        self.doubted.add(subject)
        return first


def _searches(tool: Tool) -> bool:
    return ids.only_reads(tool) and not ids.key_of(tool)


def _takes_a_query(tool: Tool) -> bool:
    required = alternatives(tool.schema, tool.schema)[0].get("required", [])
    return _searches(tool) and len(required) == 1 and "search" in tool.name.lower()
