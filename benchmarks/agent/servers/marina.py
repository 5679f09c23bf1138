"""A marina."""

from support import Row, row, server

BOATS = {
    "MQZ4": {"name": "Sea Thrift", "length_m": 9.6, "berth": "E-12", "skipper": 3306},
    "2HLB7": {"name": "Kittiwake", "length_m": 12.8, "berth": "W-03", "skipper": 1874},
    "VRT9": {"name": "Second Wind", "length_m": 7.2, "berth": "E-15", "skipper": 2951},
}
BERTHS = {
    "E-12": {"pontoon": "east", "depth_m": 2.7, "monthly_fee": 310, "boat": "MQZ4"},
    "E-15": {"pontoon": "east", "depth_m": 1.9, "monthly_fee": 245, "boat": "VRT9"},
    "E-18": {"pontoon": "east", "depth_m": 2.2, "monthly_fee": 270, "boat": None},
    "W-03": {"pontoon": "west", "depth_m": 3.8, "monthly_fee": 465, "boat": "2HLB7"},
    "W-08": {"pontoon": "west", "depth_m": 3.4, "monthly_fee": 420, "boat": None},
}
PONTOONS = {
    "east": {"gate_code": "6047", "dockmaster": "Anselm Rourke"},
    "west": {"gate_code": "9152", "dockmaster": "Thandi Esterhazy"},
}
MEMBERS = {
    3306: {"name": "Gwil Ferreira", "home_town": "Porthenys", "member_since": 2014},
    1874: {"name": "Sunniva Achterberg", "home_town": "Skarvik", "member_since": 1998},
    2951: {"name": "Idris Calloway", "home_town": "Marlhaven", "member_since": 2021},
}


def boats() -> list[Row]:
    """The boats that are moored here, with their call signs."""
    return [{"callsign": sign, "name": boat["name"]} for sign, boat in BOATS.items()]


def boat_by_callsign(callsign: str) -> Row:
    """Fetch a boat's registration."""
    return row(BOATS, callsign, "Call sign {} is not registered here.")


def berth_status(berth: str) -> Row:
    """Depth, fee and occupant of a berth, e.g. N-01."""
    return row(BERTHS, berth, "invalid berth: {}")


def pontoon(side: str) -> Row:
    """Gate code, dockmaster and berths of the east or the west pontoon."""
    berths = [name for name, berth in BERTHS.items() if berth["pontoon"] == side.lower()]
    return row(PONTOONS, side.lower(), "No pontoon called {}.") | {"berths": berths}


def member(card: int) -> Row:
    """Get a club member by membership card number."""
    return row(MEMBERS, card, "Card {} not recognised.")


def book_lift_out(callsign: str, date: str) -> str:
    """Book the crane to lift a boat out of the water. The date is YYYY-MM-DD."""
    return f"{boat_by_callsign(callsign)['name']} will be lifted on {date}."


def charge_member(card: int, amount: int, reason: str) -> str:
    """Add a charge to a member's bill."""
    return f"Charged {amount} to {member(card)['name']} for {reason}."


READS = [boats, boat_by_callsign, berth_status, pontoon, member]
WRITES = [book_lift_out, charge_member]
mcp = server("marina", READS, WRITES)

if __name__ == "__main__":
    mcp.run()
