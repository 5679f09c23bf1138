"""A local radio station."""

from support import Row, row, server

SHOWS = {
    "ERL": {"title": "Early Doors", "listeners": 18400, "host": "jv", "sponsor": 4420},
    "NGT": {"title": "Night Ferry", "listeners": 6300, "host": "amo", "sponsor": 4785},
    "KCK": {"title": "Kickabout", "listeners": 23700, "host": "tp", "sponsor": 4420},
    "VNL": {"title": "Vinyl Attic", "listeners": 9100, "host": "amo", "sponsor": 4163},
}
HOSTS = {
    "jv": {"name": "Joss Varga", "joined": 2009, "studio": "S2"},
    "amo": {"name": "Amara Moncrieff", "joined": 2017, "studio": "S5"},
    "tp": {"name": "Teodor Penhale", "joined": 2023, "studio": "S2"},
}
STUDIOS = {
    "S2": {"microphones": 7, "extension": 341, "engineer": "Lotte Nakamura"},
    "S5": {"microphones": 4, "extension": 368, "engineer": "Bashir Eklund"},
}
SPONSORS = {
    4420: {"company": "Tarrow Tyres", "contact": "Gemma Adeyemi", "weekly_fee": 640},
    4785: {"company": "Lumen Opticians", "contact": "Piet Sandoval", "weekly_fee": 215},
    4163: {"company": "Oxbow Books", "contact": "Yara Whitlock", "weekly_fee": 380},
}


def schedule() -> list[Row]:
    """The shows on air this season, with their codes."""
    return [{"code": code, "title": show["title"]} for code, show in SHOWS.items()]


def get_show(code: str) -> Row:
    """Audience, host and sponsor account of a show."""
    return row(SHOWS, code.upper(), "No show with code {}.")


def presenter(login: str) -> Row:
    """A presenter's profile, by login."""
    shows = [show["title"] for show in SHOWS.values() if show["host"] == login.lower()]
    return row(HOSTS, login.lower(), "No presenter '{}'.") | {"shows": shows}


def studio_info(studio: str) -> Row:
    """Equipment, phone extension and engineer of a studio."""
    return row(STUDIOS, studio.upper(), "invalid studio: {}")


def sponsor_account(account: int) -> Row:
    """Fetch a sponsor's account."""
    return row(SPONSORS, account, "Account {} not found")


def change_weekly_fee(account: int, fee: int) -> str:
    """Change what a sponsor pays per week."""
    sponsor_account(account)["weekly_fee"] = fee
    return f"The weekly fee is now {fee}."


READS = [schedule, get_show, presenter, studio_info, sponsor_account]
WRITES = [change_weekly_fee]
mcp = server("radio", READS, WRITES)

if __name__ == "__main__":
    mcp.run()
