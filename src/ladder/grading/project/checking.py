"""All the checks of a project, in order."""

from collections.abc import Callable, Iterator
from pathlib import Path

from mcp.types import Tool

from ladder.errors import UsageError
from ladder.grading.project.bad_calls import check_bad_arguments
from ladder.grading.project.findings import LESSONS, NO_SERVER, Check, not_tried
from ladder.grading.project.replaying import check_replaying_test
from ladder.grading.project.running import Unguarded
from ladder.grading.project.scratch import scratch_copy
from ladder.grading.project.server import check_server
from ladder.grading.project.step_limit import check_step_limit
from ladder.grading.project.tool_design import (
    check_descriptions,
    check_marks,
    check_schemas,
    reason_to_ask,
)

Ask = Callable[[str], bool]
REMAKE = "Make the project's .venv afresh, and in it: pip install -r requirements.txt"


def check_project(project: Path, ask: Ask, seconds: float) -> Iterator[Check]:
    """Each check as it ends. `ask` puts a question to the user. `seconds` is for each program."""
    if not project.is_dir():
        raise UsageError(f"{project} is not a folder. Start a project with: ladder new NAME")
    if not any((project / name).is_file() for name in ("server.py", "agent.py")):
        raise UsageError(f"{project} has no server.py and no agent.py. Name a project's folder.")
    project = project.resolve()
    with scratch_copy(project) as copy:
        server, tools = check_server(copy)
    yield server
    if not tools:
        for name in list(LESSONS)[1:]:
            yield Check(name, [NO_SERVER])
        return
    yield check_descriptions(tools)
    yield check_schemas(tools)
    yield check_marks(tools)

    allowed = [tool.name for tool in tools if _may_call(tool, ask)]
    with scratch_copy(project) as copy:
        bad_arguments = check_bad_arguments(copy, tools, allowed)
    yield bad_arguments
    with scratch_copy(project) as copy:
        limit = _if_guarded("step_limit", lambda: check_step_limit(copy, tools, allowed, seconds))
    yield limit
    yield _if_guarded("replaying_test", lambda: check_replaying_test(project, seconds))


def _may_call(tool: Tool, ask: Ask) -> bool:
    reason = reason_to_ask(tool)
    return not reason or ask(
        f"{tool.name!r} {reason}. It would run in a copy of the project, but could change things "
        "outside that. Call it with made-up arguments?"
    )


def _if_guarded(name: str, check: Callable[[], Check]) -> Check:
    try:
        return check()
    except Unguarded as error:
        return Check(name, [not_tried(str(error), REMAKE)])
