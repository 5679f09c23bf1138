"""A help desk that answers in sentences, with numbers for ids. Everything in it is invented."""

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

mcp = MCPServer("helpdesk", log_level="WARNING")
tool = mcp.tool(annotations=ToolAnnotations(read_only_hint=True))

ACCOUNTS = {"Norvik Foods": 5820, "Pellam Glass": 6177, "Orrin Textiles": 4093}
OPEN = {5820: [912], 6177: [947, 955], 4093: [968]}
TICKETS = {
    912: "Printer jams. Low priority. Device 30418. Assigned to team 7.",
    947: "Screen flickers. Low priority. Device 30552. Assigned to team 4.",
    955: "Router is down. Urgent. Device 30761. Assigned to team 9.",
    968: "Scanner is slow. Low priority. Device 30904. Assigned to team 4.",
}
DEVICES = {
    30418: "Model Lumo 340, bought from vendor 61. Warranty ends in 2029.",
    30552: "Model Vista 27, bought from vendor 83. Warranty ends in 2027.",
    30761: "Model Relay 9X, bought from vendor 61. Warranty ends in 2031.",
    30904: "Model Scanix 5, bought from vendor 72. Warranty ends in 2028.",
}
TEAMS = {7: "Kestrel, extension 2291", 4: "Marten, extension 2874", 9: "Otter, extension 2506"}
VENDORS = {61: "Brightline, in Leeds", 83: "Optica, in Ghent", 72: "Dataform, in Brno"}


def entry(table: dict[int, str], key: int) -> str:
    if key not in table:
        raise ToolError("Not found.")
    return table[key]


@tool
def list_accounts() -> str:
    """All customer accounts."""
    return "\n".join(f"{number}: {name}" for name, number in ACCOUNTS.items())


@tool
def open_tickets(account: int) -> str:
    """An account's open tickets."""
    if account not in OPEN:
        raise ToolError("Not found.")
    return "\n".join(f"#{n} {TICKETS[n].partition('.')[0]}" for n in OPEN[account])


@tool
def ticket(number: int) -> str:
    """The details of one ticket."""
    return entry(TICKETS, number)


@tool
def device(serial: int) -> str:
    """A device's model, vendor and warranty."""
    return entry(DEVICES, serial)


@tool
def team(team_id: int) -> str:
    """A support team's name and phone extension."""
    return entry(TEAMS, team_id)


@tool
def vendor(vendor_id: int) -> str:
    """A vendor's name and town."""
    return entry(VENDORS, vendor_id)


if __name__ == "__main__":
    mcp.run()
