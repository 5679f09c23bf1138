"""A cinema chain's programme, for the held-out dependent lookups. All of it is invented."""

from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

mcp = MCPServer("cinema", log_level="WARNING")
READ_ONLY = ToolAnnotations(read_only_hint=True)
Record = dict[str, Any]

FILMS = {  # title, minutes, language, year, distributor
    "flm_8k2q": ("The Salt Orchard", 137, "Portuguese", 2019, "dst_w47c"),
    "flm_x51d": ("Paper Comets", 94, "Korean", 2022, "dst_9hne"),
    "flm_3vty": ("Winter at the Dam", 152, "Finnish", 1987, "dst_k06r"),
    "flm_n94b": ("A Map of Small Noises", 108, "Hungarian", 2004, "dst_b3zu"),
    "flm_c7wm": ("Midnight Tram", 119, "Czech", 1973, "dst_9hne"),
    "flm_r26h": ("Midnight Tram Returns", 126, "Slovak", 1981, "dst_w47c"),
}
DISTRIBUTORS = {  # name, city, year founded
    "dst_w47c": ("Larkspur Pictures", "Antwerp", 1968),
    "dst_9hne": ("Tinderbox Releasing", "Glasgow", 1994),
    "dst_k06r": ("Obsidian Reel", "Trieste", 1956),
    "dst_b3zu": ("Halfmoon Features", "Gdansk", 2001),
}
SCREENINGS = [  # film, day, start, ticket price in euros, screen
    ("flm_8k2q", "Friday", "19:40", 12.75, "scr_5jf8"),
    ("flm_x51d", "Saturday", "11:25", 8.25, "scr_q2a7"),
    ("flm_x51d", "Monday", "18:10", 10.45, "scr_t83p"),
    ("flm_3vty", "Wednesday", "20:05", 11.35, "scr_e61y"),
    ("flm_n94b", "Thursday", "17:50", 9.65, "scr_t83p"),
    ("flm_c7wm", "Sunday", "21:35", 7.95, "scr_q2a7"),
    ("flm_r26h", "Tuesday", "21:15", 8.85, "scr_e61y"),
]
SCREENS = {  # name, seats, sound system, venue
    "scr_5jf8": ("Amber Room", 214, "Sonavox", "ven_u70s"),
    "scr_q2a7": ("Garret", 86, "Clearfield", "ven_2dg5"),
    "scr_t83p": ("Rotunda", 342, "Belltone", "ven_m18z"),
    "scr_e61y": ("Undercroft", 173, "Auralux", "ven_2dg5"),
}
VENUES = {  # name, address, nearest stop
    "ven_u70s": ("The Bijou", "48 Tanpit Lane", "Cornmarket"),
    "ven_2dg5": ("The Alcazar", "7 Ropewalk Street", "Gasworks"),
    "ven_m18z": ("The Luminaire", "131 Quince Avenue", "Waterside"),
}


def record(table: dict[str, Any], kind: str, key: str, *fields: str) -> Record:
    if key not in table:
        raise ToolError(f"No {kind} with id {key!r}.")
    return {"id": key, **dict(zip(fields, table[key], strict=True))}


@mcp.tool(annotations=READ_ONLY)
def search_films(title: str) -> list[Record]:
    """Find films in this week's programme by title or part of it. Returns ids and titles."""
    wanted = title.strip().lower()
    return [{"id": key, "title": f[0]} for key, f in FILMS.items() if wanted in f[0].lower()]


@mcp.tool(annotations=READ_ONLY)
def get_film(film_id: str) -> Record:
    """Get a film's running time, language, release year and distributor."""
    fields = ("title", "runtime_minutes", "language", "release_year", "distributor_id")
    return record(FILMS, "film", film_id, *fields)


@mcp.tool(annotations=READ_ONLY)
def get_distributor(distributor_id: str) -> Record:
    """Get a film distributor's details."""
    return record(DISTRIBUTORS, "distributor", distributor_id, "name", "city", "founded")


@mcp.tool(annotations=READ_ONLY)
def list_screenings(film_id: str) -> list[Record]:
    """List this week's screenings of a film, with day, start time, ticket price and screen."""
    if film_id not in FILMS:
        raise ToolError(f"No film with id {film_id!r}.")
    fields = ("film_id", "day", "starts_at", "ticket_eur", "screen_id")
    return [dict(zip(fields, row, strict=True)) for row in SCREENINGS if row[0] == film_id]


@mcp.tool(annotations=READ_ONLY)
def get_screen(screen_id: str) -> Record:
    """Get a screen (auditorium): its name, seats, sound system and the venue it is in."""
    return record(SCREENS, "screen", screen_id, "name", "seats", "sound_system", "venue_id")


@mcp.tool(annotations=READ_ONLY)
def get_venue(venue_id: str) -> Record:
    """Get a cinema's name, address and nearest bus stop."""
    return record(VENUES, "venue", venue_id, "name", "address", "nearest_stop")


if __name__ == "__main__":
    mcp.run()
