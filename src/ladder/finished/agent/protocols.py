"""The protocols by name."""

from typing import Literal

from ladder.finished.agent.conversation import Conversation
from ladder.finished.agent.guided import GuidedProtocol
from ladder.finished.agent.native import NativeProtocol
from ladder.finished.agent.text_protocols import JsonProtocol, LinesProtocol, ReactProtocol

ProtocolName = Literal["json", "native", "react", "lines", "guided"]
PROTOCOLS: dict[str, type[Conversation]] = {
    "json": JsonProtocol,
    "native": NativeProtocol,
    "react": ReactProtocol,
    "lines": LinesProtocol,
    "guided": GuidedProtocol,
}
