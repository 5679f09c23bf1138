"""Sequential thinking: a tool that holds numbered thoughts, their revisions and their branches."""

from collections.abc import Callable
from typing import Any

from pydantic import AliasGenerator, BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from ladder.errors import ToolFailure


class Fields(BaseModel):
    """Takes snake_case or the reference server's camelCase, and refuses any other name."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        validate_by_name=True,
        loc_by_alias=False,
        alias_generator=AliasGenerator(validation_alias=to_camel),
    )


class Step(Fields):
    description: str
    expected_outcome: str
    recommended_tools: list[str] = []


class Thought(Fields):
    thought: str = Field(pattern=r"\S")
    thought_number: int = Field(ge=1)
    total_thoughts: int = Field(ge=1)
    next_thought_needed: bool
    is_revision: bool | None = None
    revises_thought: int | None = Field(None, ge=1)
    branch_from_thought: int | None = Field(None, ge=1)
    branch_id: str | None = None
    needs_more_thoughts: bool | None = None
    current_step: Step | None = None


class Summary(BaseModel):
    model_config = ConfigDict(alias_generator=AliasGenerator(serialization_alias=to_camel))

    thought_number: int
    total_thoughts: int
    next_thought_needed: bool
    branches: list[str]
    thought_history_length: int


class SequentialThinking:
    """It does no thinking itself. `watch` is given a conversation's history after each thought."""

    def __init__(self, watch: Callable[[list[Thought]], None] | None = None) -> None:
        self._watch = watch
        self._conversations: dict[str, list[Thought]] = {}

    def think(self, conversation: str = "default", /, **fields: Any) -> Summary:
        """Add one thought, or raise ToolFailure and leave the history as it was."""
        try:
            thought = Thought.model_validate(fields)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}." for e in error.errors())
            raise ToolFailure(" ".join(faults)) from error
        history = self._conversations.setdefault(conversation, [])
        _check_references(thought, history)
        history.append(thought)
        if self._watch:
            self._watch(list(history))
        return Summary(
            thought_number=thought.thought_number,
            total_thoughts=max(thought.total_thoughts, thought.thought_number),
            next_thought_needed=thought.next_thought_needed,
            branches=_branches(history),
            thought_history_length=len(history),
        )

    def get_history(self, conversation: str = "default") -> list[Thought]:
        return list(self._conversations.get(conversation, []))


def _branches(history: list[Thought]) -> list[str]:
    return list(
        dict.fromkeys(t.branch_id for t in history if t.branch_id and t.branch_from_thought)
    )


def _check_references(thought: Thought, history: list[Thought]) -> None:
    numbers = sorted({earlier.thought_number for earlier in history})
    for field in ("revises_thought", "branch_from_thought"):
        if (target := getattr(thought, field)) is not None and target not in numbers:
            raise ToolFailure(
                f"{field} is {target}, but no such thought exists. So far: {numbers}."
            )
    if thought.is_revision and not thought.revises_thought:
        raise ToolFailure("A revision must name an earlier thought in revises_thought.")
    is_new_branch = thought.branch_id and thought.branch_id not in _branches(history)
    if is_new_branch and not thought.branch_from_thought:
        raise ToolFailure("A new branch must name an earlier thought in branch_from_thought.")
