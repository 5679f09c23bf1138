"""A four-operation calculator that reports to a `Run`."""

from typing import Any

from ladder.errors import ToolFailure
from ladder.finished.calls.tool import object_schema
from ladder.finished.tools.maths import FOUR_OPERATIONS
from ladder.run import Outcome, Run, answered, declined

REQUEST_SCHEMA = object_schema(
    tool={"type": "string", "enum": ["calculator", "none"]},
    operation={"type": "string", "enum": list(FOUR_OPERATIONS)},
    a={"type": "number"},
    b={"type": "number"},
)


def calculate(run: Run, request: dict[str, Any]) -> Outcome:
    """Carry out a request that matches REQUEST_SCHEMA, as lesson 01b does."""
    if request["tool"] == "none":
        return declined("The calculator cannot answer that.")
    arguments = {name: request[name] for name in ("operation", "a", "b")}
    try:
        result = FOUR_OPERATIONS[request["operation"]](request["a"], request["b"])
    except ToolFailure as failure:
        run.log_error("calculator", arguments, failure)
        return declined(str(failure))
    run.log_result("calculator", arguments, result)
    return answered(result)
