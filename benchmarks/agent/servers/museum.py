"""A museum's collection."""

from support import Row, row, server

OBJECTS = {
    "1962.14": {"title": "Heron Vase", "maker": "okf", "gallery": "G4", "insured_for": 8400},
    "1987.31": {"title": "Salt Harvest", "maker": "dlm", "gallery": "G7", "insured_for": 52000},
    "2003.58": {"title": "Blue Orchard", "maker": "dlm", "gallery": "G4", "insured_for": 37500},
    "2011.26": {"title": "Tide Clock", "maker": "brn", "gallery": "G9", "insured_for": 16900},
}
MAKERS = {
    "okf": {"name": "Adaeze Okafor", "born": 1908, "birthplace": "Umuara"},
    "dlm": {"name": "Corentin Delmas", "born": 1871, "birthplace": "Vaurenne"},
    "brn": {"name": "Solveig Brandt", "born": 1944, "birthplace": "Halsund"},
}
GALLERIES = {
    "G4": {"name": "Long Room", "humidity_pct": 48, "lux": 150, "curator": 612},
    "G7": {"name": "North Cabinet", "humidity_pct": 55, "lux": 80, "curator": 647},
    "G9": {"name": "Rotunda", "humidity_pct": 43, "lux": 220, "curator": 647},
}
STAFF = {
    612: {"name": "Perpetua Lindo", "phone": "555-0173"},
    647: {"name": "Tobias Marchetti", "phone": "555-0138"},
}


def search_collection(title: str) -> list[Row]:
    """Find objects by title or part of it. Returns accession numbers."""
    return [
        {"accession": number, "title": item["title"]}
        for number, item in OBJECTS.items()
        if title.lower() in item["title"].lower()
    ]


def catalogue_entry(accession: str) -> Row:
    """An object's maker, location and insurance value."""
    return row(OBJECTS, accession, "Nothing accessioned as {}.")


def maker_bio(code: str) -> Row:
    """Biographical details for a maker code."""
    return row(MAKERS, code.lower(), "Unknown maker '{}'")


def get_gallery(room: str) -> Row:
    """Conditions, curator and contents of a gallery, e.g. G1."""
    shown = [number for number, item in OBJECTS.items() if item["gallery"] == room]
    return row(GALLERIES, room, "There is no gallery {}.") | {"on_display": shown}


def directory(badge: int) -> Row:
    """Staff directory entry."""
    return row(STAFF, badge, "Badge {} not found")


def move_object(accession: str, room: str) -> str:
    """Record that an object has moved to another gallery."""
    name = get_gallery(room)["name"]
    catalogue_entry(accession)["gallery"] = room
    return f"Moved to the {name}."


READS = [search_collection, catalogue_entry, maker_bio, get_gallery, directory]
WRITES = [move_object]
mcp = server("museum", READS, WRITES)

if __name__ == "__main__":
    mcp.run()
