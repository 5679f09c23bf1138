"""The checks as a person reads them."""

from collections import Counter

from ladder.grading.project.findings import NO_SERVER, Check
from ladder.text import printable

MARGIN = 16


def lines_of(check: Check) -> str:
    """Whatever the project said is indented, so that it cannot pass for a verdict."""
    heading = f"{_spaced(check.name):<{MARGIN}}{_spaced(check.status):<11}"
    if check.findings == [NO_SERVER]:  # The server's own finding has the fix.
        return heading + NO_SERVER.cause
    lines = [heading + _indented(check.seen)]
    for finding in check.findings:
        cause = f"{finding.tool}: {finding.cause}" if finding.tool else finding.cause
        lines.append(f"  - {_indented(cause)}")
        lines.append(f"    Fix (lesson {check.lesson}): {_indented(finding.fix)}")
    return "\n".join(line.rstrip() for line in lines)


def tally(checks: list[Check]) -> str:
    counts = Counter(check.status for check in checks)
    return (
        "Not checked: that your agent asks before a change, and that its answers are right.\n"
        f"{counts['passed']} passed, {counts['failed']} failed, {counts['not_tried']} not tried."
    )


def _spaced(name: str) -> str:
    return name.replace("_", " ")


def _indented(text: str) -> str:
    return printable(text).replace("\n", "\n    ")
