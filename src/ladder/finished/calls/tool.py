"""A tool as the model and the checking code see it, and a call to one."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ladder.errors import LadderError, ToolFailure
from ladder.run import Run, call_text

Schema = dict[str, Any]


class NotApproved(LadderError):
    """A call needs a yes, and did not get one."""


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict[str, Any]

    def __str__(self) -> str:
        return call_text(self.tool, self.arguments)


@dataclass(frozen=True)
class Result:
    """What a tool may return, when the model should read more than the plain value."""

    value: Any
    text: str


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    schema: Schema
    function: Callable[..., Any] | None = field(default=None, repr=False)
    destructive: bool = False
    server: str = ""
    read_only: bool | None = None  # None if nothing says whether it changes something.
    unmarked: bool = False  # Its server does not say whether it is destructive.
    adds: bool = False  # Its server says that each call changes something anew.
    origin: str = ""  # Which server's tool it is. Unlike `name`, this never passes to another.

    @property
    def risk(self) -> str:
        """Why a call needs a yes. Empty for a read-only tool, and for a function of our own."""
        if self.destructive:
            return "destructive"
        if self.unmarked:
            return "unmarked"
        return "writes" if self.origin and not self.read_only else ""

    def execute(self, run: Run, arguments: dict[str, Any]) -> Any:
        """Call the tool with checked arguments, and log its result or its failure."""
        if self.function is None:
            raise TypeError(f"{self.name} is only a description: it has no function to call.")
        try:
            result = self.function(**arguments)
        except (ToolFailure, LadderError, KeyboardInterrupt) as failure:
            run.log_error(self.name, arguments, str(failure) or "Interrupted.")
            raise
        run.log_result(self.name, arguments, plain(result))
        if isinstance(result, Result) and result.text != result.value:
            run.calls[-1]["text"] = result.text
        return result


def plain(result: Any) -> Any:
    return result.value if isinstance(result, Result) else result


def object_schema(**properties: Schema) -> Schema:
    """An object with exactly these properties, all required, as OpenAI's strict mode wants."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


DECLINE = Tool(
    "decline",
    "Use this when no other tool fits the request.",
    object_schema(reason={"type": "string"}) | {"required": []},
)
