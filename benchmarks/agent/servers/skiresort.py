"""A ski resort."""

from support import Row, row, server

PISTES = {
    21: {"name": "Larch Glade", "grade": "blue", "length_m": 2650, "lift": "CH2", "open": True},
    34: {"name": "Corkscrew", "grade": "black", "length_m": 1180, "lift": "GD1", "open": True},
    46: {"name": "Marmot", "grade": "red", "length_m": 3420, "lift": "GD1", "open": True},
    57: {"name": "Foxtrot", "grade": "red", "length_m": 1930, "lift": "TB5", "open": True},
}
LIFTS = {
    "CH2": {"kind": "chairlift", "queue_minutes": 13, "last_ride": "16:20", "top": "ALP"},
    "GD1": {"kind": "gondola", "queue_minutes": 19, "last_ride": "15:45", "top": "KAM"},
    "TB5": {"kind": "T-bar", "queue_minutes": 6, "last_ride": "16:05", "top": "ALP"},
}
STATIONS = {
    "ALP": {"altitude_m": 1875, "snow_cm": 94, "wind_kmh": 18, "patrol": "amber"},
    "KAM": {"altitude_m": 2540, "snow_cm": 163, "wind_kmh": 47, "patrol": "cobalt"},
}
PATROLS = {
    "amber": {"leader": "Renzo Halvorsen", "phone": "555-0191"},
    "cobalt": {"leader": "Maelle Zupan", "phone": "555-0164"},
}


def piste_map() -> list[Row]:
    """Every piste's number, name and grade."""
    return [{"number": n, "name": p["name"], "grade": p["grade"]} for n, p in PISTES.items()]


def piste_info(number: int) -> Row:
    """Length and status of a piste, and the lift that serves it."""
    return row(PISTES, number, "No piste numbered {}.")


def lift_status(lift: str) -> Row:
    """Queue, last ride, top station and pistes of a lift."""
    served = [number for number, piste in PISTES.items() if piste["lift"] == lift]
    return row(LIFTS, lift, "Lift {} does not exist.") | {"pistes": served}


def station_report(station: str) -> Row:
    """Today's conditions at a mountain station, and the patrol based there."""
    return row(STATIONS, station.upper(), "No report for station {}")


def patrol_contact(team: str) -> Row:
    """Who to call in a ski patrol team."""
    return row(PATROLS, team.lower(), "No patrol team '{}'.")


def close_piste(number: int) -> str:
    """Close a piste to skiers."""
    piste = piste_info(number)
    piste["open"] = False
    return f"{piste['name']} is now closed."


READS = [piste_map, piste_info, lift_status, station_report, patrol_contact]
WRITES = [close_piste]
mcp = server("skiresort", READS, WRITES)

if __name__ == "__main__":
    mcp.run()
