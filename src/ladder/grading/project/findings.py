"""What a check reports."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

Status = Literal["passed", "failed", "not_tried"]
LESSONS = {  # Each check, in the order of the report, and the lesson that taught it.
    "server": "06e",
    "descriptions": "06e",
    "schemas": "06e",
    "marks": "06e",
    "bad_arguments": "06e",
    "step_limit": "06f",
    "replaying_test": "11a",
}


@dataclass(frozen=True)
class Finding:
    cause: str
    fix: str
    tool: str | None = None
    status: Literal["failed", "not_tried"] = "failed"


def not_tried(cause: str, fix: str, tool: str | None = None) -> Finding:
    return Finding(cause, fix, tool, "not_tried")


NO_SERVER = not_tried("It needs a working server.", "Mend the server first.")


@dataclass(frozen=True)
class Check:
    name: str
    findings: list[Finding] = field(default_factory=list)
    seen: str = ""  # What went right.

    @property
    def lesson(self) -> str:
        return LESSONS[self.name]

    @property
    def status(self) -> Status:
        if any(finding.status == "failed" for finding in self.findings):
            return "failed"
        return "not_tried" if self.findings else "passed"

    def as_json(self) -> dict[str, Any]:
        about = {"check": self.name, "status": self.status, "lesson": self.lesson}
        return about | {"seen": self.seen, "findings": list(map(asdict, self.findings))}


def verdict(name: str, findings: list[Finding], if_none: str) -> Check:
    return Check(name, findings, "" if findings else if_none)
