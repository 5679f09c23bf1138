"""The protocols by name."""

from typing import Literal

from ladder.finished.agent.loop import Protocol
from ladder.finished.agent.planning import PlanProtocol
from ladder.finished.agent.stepwise import (
    JsonProtocol,
    LinesProtocol,
    NativeProtocol,
    ReactProtocol,
)

ProtocolName = Literal["plan", "json", "native", "react", "lines"]
PROTOCOLS: dict[str, type[Protocol]] = {
    "plan": PlanProtocol,
    "json": JsonProtocol,
    "native": NativeProtocol,
    "react": ReactProtocol,
    "lines": LinesProtocol,
}
