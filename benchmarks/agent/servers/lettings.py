"""A letting agency."""

from support import Row, row, server

TENANTS = {
    5017: {"name": "Marta Okonjo", "flat": "AC-2B", "deposit": 1260},
    5342: {"name": "Devin Halloran", "flat": "AC-1A", "deposit": 990},
    5688: {"name": "Priya Lindqvist", "flat": "WM-7C", "deposit": 1710},
    5903: {"name": "Tomas Berzins", "flat": "WM-5A", "deposit": 1125},
}
FLATS = {
    "AC-1A": {"building": "alder-court", "rent": 815, "area_m2": 46, "tenant": 5342},
    "AC-2B": {"building": "alder-court", "rent": 940, "area_m2": 58, "tenant": 5017},
    "AC-6D": {"building": "alder-court", "rent": 875, "area_m2": 52, "tenant": None},
    "WM-5A": {"building": "wharf-mews", "rent": 1050, "area_m2": 63, "tenant": 5903},
    "WM-7C": {"building": "wharf-mews", "rent": 1380, "area_m2": 81, "tenant": 5688},
}
BUILDINGS = {
    "alder-court": {"name": "Alder Court", "built": 1968, "caretaker": "Osric Vane"},
    "wharf-mews": {"name": "Wharf Mews", "built": 2009, "caretaker": "Ilse Brandvold"},
}
REPAIRS = {
    "R88": {"flat": "AC-2B", "fault": "boiler leak", "firm": "Hobb Heating", "tenant_told": False},
    "R91": {"flat": "WM-7C", "fault": "cracked window", "firm": "Clearpane", "tenant_told": True},
    "R94": {"flat": "AC-2B", "fault": "loose socket", "firm": "Voltwise", "tenant_told": True},
}


def find_tenant(name: str) -> list[Row]:
    """Search tenants by name or part of a name."""
    found = (key for key, tenant in TENANTS.items() if name.lower() in tenant["name"].lower())
    return [{"account": key, "name": TENANTS[key]["name"]} for key in found]


def tenant_account(account: int) -> Row:
    """A tenant's name, flat and deposit."""
    return row(TENANTS, account, "No account {}.")


def get_flat(unit: str) -> Row:
    """Details of a flat, by its unit code (like XY-9Z), with its open repairs."""
    repairs = [{"ref": ref} | job for ref, job in REPAIRS.items() if job["flat"] == unit]
    return row(FLATS, unit, "Unknown unit '{}'.") | {"repairs": repairs}


def get_building(slug: str) -> Row:
    """Look up a building and the flats in it. The slug is its name in lower case, with hyphens."""
    flats = [unit for unit, flat in FLATS.items() if flat["building"] == slug]
    return row(BUILDINGS, slug, "Building not found: {}") | {"flats": flats}


def message_tenant(account: int, text: str) -> str:
    """Send a text message to a tenant."""
    return f"Sent to {tenant_account(account)['name']}."


def set_rent(unit: str, amount: int) -> str:
    """Change a flat's monthly rent."""
    row(FLATS, unit, "Unknown unit '{}'.")["rent"] = amount
    return f"The rent of {unit} is {amount}."


READS = [find_tenant, tenant_account, get_flat, get_building]
WRITES = [message_tenant, set_rent]
mcp = server("lettings", READS, WRITES)

if __name__ == "__main__":
    mcp.run()
