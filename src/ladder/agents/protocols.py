"""The protocols by name."""

from typing import Literal

from ladder.agents.loop import Protocol
from ladder.agents.planning import PlanProtocol
from ladder.agents.stepwise import JsonProtocol, LinesProtocol, NativeProtocol, ReactProtocol

ProtocolName = Literal["plan", "json", "native", "react", "lines"]
PROTOCOLS: dict[str, type[Protocol]] = {
    "plan": PlanProtocol,
    "json": JsonProtocol,
    "native": NativeProtocol,
    "react": ReactProtocol,
    "lines": LinesProtocol,
}
