"""A bus depot."""

from support import Row, row, server

ROUTES = {
    "X4": {"destination": "Airport", "minutes": 52, "buses": [7104, 7231]},
    "C8": {"destination": "Hollin Cross", "minutes": 37, "buses": [7368]},
    "N6": {"destination": "University", "minutes": 24, "buses": [7415]},
}
BUSES = {
    7104: {"type": "DD-E", "odometer_km": 184300, "driver": "P-518"},
    7231: {"type": "SD-H", "odometer_km": 96750, "driver": "P-274"},
    7368: {"type": "MIDI", "odometer_km": 241900, "driver": "P-830"},
    7415: {"type": "SD-H", "odometer_km": 58200, "driver": "P-693"},
}
TYPES = {
    "DD-E": {"builder": "Altherm", "seats": 74, "height_m": 4.3},
    "SD-H": {"builder": "Corvane", "seats": 41, "height_m": 3.2},
    "MIDI": {"builder": "Pellory", "seats": 29, "height_m": 2.8},
}
DRIVERS = {
    "P-518": {"name": "Marek Oyelaran", "shift_ends": "14:35", "leave_days_left": 11},
    "P-274": {"name": "Ines Thackeray", "shift_ends": "18:10", "leave_days_left": 17},
    "P-830": {"name": "Davit Quennell", "shift_ends": "21:45", "leave_days_left": 9},
    "P-693": {"name": "Wren Batista", "shift_ends": "23:20", "leave_days_left": 22},
}
DEFECTS = {7104: ["wiper motor", "rear door sensor", "cracked mirror"], 7368: ["ramp sticks"]}


def list_routes() -> list[Row]:
    """All routes run from this depot and where they go."""
    return [{"route": code, "destination": r["destination"]} for code, r in ROUTES.items()]


def route_details(route: str) -> Row:
    """Journey time of a route and the buses allocated to it today."""
    return row(ROUTES, route.upper(), "Route {} is not run from this depot.")


def vehicle(fleet_number: int) -> Row:
    """A bus's type, mileage, current driver and open defects."""
    bus = row(BUSES, fleet_number, "No bus {} in the fleet.")
    return bus | {"defects": DEFECTS.get(fleet_number, [])}


def type_spec(type_code: str) -> Row:
    """Specification of a vehicle type."""
    return row(TYPES, type_code, "unknown type: {}")


def driver_record(payroll: str) -> Row:
    """Look up a driver by payroll number."""
    return row(DRIVERS, payroll, "Payroll number {} not found.")


def book_workshop(fleet_number: int, date: str) -> str:
    """Book a bus into the workshop. The date is YYYY-MM-DD."""
    vehicle(fleet_number)
    return f"Bus {fleet_number} is booked in for {date}."


def page_driver(payroll: str, text: str) -> str:
    """Send a short message to a driver's cab."""
    return f"Sent to {driver_record(payroll)['name']}: {text}"


READS = [list_routes, route_details, vehicle, type_spec, driver_record]
WRITES = [book_workshop, page_driver]
mcp = server("busdepot", READS, WRITES)

if __name__ == "__main__":
    mcp.run()
