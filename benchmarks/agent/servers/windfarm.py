"""An operator of wind farms."""

from support import Row, row, server

SITES = {
    "gannet-ridge": {"crew": 40, "grid_link": "Aberlay"},
    "black-fen": {"crew": 75, "grid_link": "Thorney Cross"},
}
TURBINES = {
    "GR01": {"site": "gannet-ridge", "model": "nx-90", "output_kw": 1620, "running": True},
    "GR02": {"site": "gannet-ridge", "model": "nx-90", "output_kw": 1480, "running": True},
    "GR03": {"site": "gannet-ridge", "model": "hv-126", "output_kw": 2910, "running": True},
    "BF01": {"site": "black-fen", "model": "k-70", "output_kw": 0, "running": False},
    "BF02": {"site": "black-fen", "model": "hv-126", "output_kw": 2350, "running": True},
}
MODELS = {
    "nx-90": {"maker": "Nordvex", "rated_kw": 2200, "hub_height_m": 84},
    "hv-126": {"maker": "Halvorn", "rated_kw": 3600, "hub_height_m": 117},
    "k-70": {"maker": "Kestermann", "rated_kw": 1300, "hub_height_m": 65},
}
CREWS = {
    40: {"lead": "Morag Adeyemi", "base": "Invercraig", "radio_channel": 16},
    75: {"lead": "Pavel Lindgren", "base": "Upwell Drove", "radio_channel": 28},
}
ALARMS = [
    {"alarm": 7712, "turbine": "BF01", "text": "gearbox oil pressure low"},
    {"alarm": 7730, "turbine": "GR03", "text": "blade vibration"},
    {"alarm": 7741, "turbine": "BF01", "text": "yaw motor overheated"},
]


def active_alarms() -> list[Row]:
    """Alarms that have not been cleared, at all sites."""
    return ALARMS


def turbine_state(tag: str) -> Row:
    """Live state of one turbine."""
    return row(TURBINES, tag, "Turbine '{}' not found.")


def site_overview(site: str) -> Row:
    """A site's turbines, maintenance crew and grid connection.

    site: a slug such as "long-moor"
    """
    turbines = [tag for tag, turbine in TURBINES.items() if turbine["site"] == site]
    return row(SITES, site, "Unknown site: {}") | {"turbines": turbines}


def datasheet(model: str) -> Row:
    """Manufacturer's data."""
    return row(MODELS, model, "No datasheet for {}.")


def crew_roster(crew: int) -> Row:
    """Who leads a maintenance crew, where it is based and how to reach it."""
    return row(CREWS, crew, "There is no crew {}.")


def stop_turbine(tag: str) -> str:
    """Shut a turbine down."""
    turbine_state(tag).update(running=False, output_kw=0)
    return f"{tag} stopped."


def dispatch_crew(crew: int, tag: str) -> str:
    """Send a crew out to a turbine."""
    return f"{crew_roster(crew)['lead']} is on the way to {tag} at {turbine_state(tag)['site']}."


READS = [active_alarms, turbine_state, site_overview, datasheet, crew_roster]
WRITES = [stop_turbine, dispatch_crew]
mcp = server("windfarm", READS, WRITES)

if __name__ == "__main__":
    mcp.run()
