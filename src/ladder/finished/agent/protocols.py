"""The protocols by name."""

from typing import Literal

from ladder.finished.agent.earlier import Native
from ladder.finished.agent.guided import GuidedProtocol
from ladder.finished.agent.loop import Protocol
from ladder.finished.agent.planning import PlanProtocol
from ladder.finished.agent.stepwise import JsonProtocol, LinesProtocol, ReactProtocol

ProtocolName = Literal["plan", "json", "native", "react", "lines", "guided"]
PROTOCOLS: dict[str, type[Protocol]] = {
    "plan": PlanProtocol,
    "json": JsonProtocol,
    "native": Native,
    "react": ReactProtocol,
    "lines": LinesProtocol,
    "guided": GuidedProtocol,
}
