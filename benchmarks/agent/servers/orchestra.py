"""A touring orchestra's office."""

from support import Row, row, server

CONCERTS = {
    "c27-mar": {"title": "Spring Tides", "venue": 14, "soloist": "@ybrandt", "sold": 412},
    "c27-jun": {"title": "Midsummer Gala", "venue": 32, "soloist": "@lquiroga", "sold": 655},
    "c27-sep": {"title": "Harvest Songs", "venue": 32, "soloist": "@ybrandt", "sold": 230},
    "c27-nov": {"title": "Northern Lights", "venue": 57, "soloist": "@fnakato", "sold": 180},
}
VENUES = {
    14: {"name": "Corn Exchange", "town": "Ludworth", "seats": 540},
    32: {"name": "Pellam Hall", "town": "Eskerby", "seats": 960},
    57: {"name": "St Orla's", "town": "Kilvarra", "seats": 310},
}
PLAYERS = {
    "@ybrandt": {"name": "Yusuf Brandt", "joined": 2011, "instrument": "VC.204"},
    "@lquiroga": {"name": "Lena Quiroga", "joined": 2018, "instrument": "VN.117"},
    "@fnakato": {"name": "Fen Nakato", "joined": 2003, "instrument": "OB.063"},
}
INSTRUMENTS = {
    "VC.204": {"type": "cello", "maker": "Aldobrandi", "made": 1891, "insured_for": 48000},
    "VN.117": {"type": "violin", "maker": "Kessinger", "made": 1924, "insured_for": 31000},
    "OB.063": {"type": "oboe", "maker": "Thibaudet", "made": 1997, "insured_for": 6500},
}


def season() -> list[Row]:
    """List this season's concerts."""
    return [{"code": code, "title": concert["title"]} for code, concert in CONCERTS.items()]


def concert_details(code: str) -> Row:
    """Returns the venue, the soloist and the number of tickets sold for a concert."""
    return row(CONCERTS, code, "Unknown concert code {}.")


def venue_info(venue: int) -> Row:
    """Get a venue."""
    return row(VENUES, venue, "Venue {} does not exist.")


def player_profile(handle: str) -> Row:
    """Profile of a musician. Handles start with @."""
    return row(PLAYERS, handle, "Nobody has the handle {}.")


def instrument_record(tag: str) -> Row:
    """Look up an instrument in the asset register by its tag."""
    return row(INSTRUMENTS, tag, "Tag {} is not in the register.")


def reserve_seats(code: str, seats: int, guest: str) -> str:
    """Reserve complimentary seats at a concert in a guest's name."""
    return f"Reserved {seats} for {guest} at {concert_details(code)['title']}."


READS = [season, concert_details, venue_info, player_profile, instrument_record]
WRITES = [reserve_seats]
mcp = server("orchestra", READS, WRITES)

if __name__ == "__main__":
    mcp.run()
