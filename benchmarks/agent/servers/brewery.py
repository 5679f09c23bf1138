"""A small brewery."""

from support import Row, row, server

RECIPES = {
    "fog-lantern": {"style": "porter", "abv": 5.8, "hop": "HP/FUG", "latest_batch": 2417},
    "copper-wren": {"style": "amber ale", "abv": 4.6, "hop": "HP/CAS", "latest_batch": 2431},
    "tin-whistle": {"style": "pilsner", "abv": 4.9, "hop": "HP/SAZ", "latest_batch": 2440},
}
BATCHES = {
    2417: {"beer": "fog-lantern", "litres": 850, "tank": "FV-C", "brewer": "Nuala Petrakis"},
    2409: {"beer": "copper-wren", "litres": 600, "tank": "FV-A", "brewer": "Joss Amadi"},
    2431: {"beer": "copper-wren", "litres": 1400, "tank": "FV-D", "brewer": "Wenna Sorley"},
    2440: {"beer": "tin-whistle", "litres": 720, "tank": "FV-B", "brewer": "Joss Amadi"},
}
TANKS = {
    "FV-A": {"celsius": 17, "capacity_l": 650},
    "FV-B": {"celsius": 11, "capacity_l": 900},
    "FV-C": {"celsius": 19, "capacity_l": 1000},
    "FV-D": {"celsius": 23, "capacity_l": 1600},
}
STOCK = {
    "HP/FUG": {"item": "Fuggle hops", "kg": 34, "supplier": "Marlpit Farm"},
    "HP/CAS": {"item": "Cascade hops", "kg": 7, "supplier": "Yarrow Valley"},
    "HP/SAZ": {"item": "Saaz hops", "kg": 26, "supplier": "Dvorek Brothers"},
}


def list_batches() -> list[Row]:
    """All batches that are fermenting."""
    return [{"number": key, "beer": b["beer"], "litres": b["litres"]} for key, b in BATCHES.items()]


def recipe(beer: str) -> Row:
    """Get the recipe card of one of our beers."""
    return row(RECIPES, beer.lower().replace(" ", "-"), "There is no recipe called {}.")


def batch_sheet(number: int) -> Row:
    """Batch info."""
    return row(BATCHES, number, "batch {} not found")


def read_tank(vessel: str) -> Row:
    """Current temperature and the capacity of a fermenting tank.

    Args:
        vessel: the tank's label, as on the batch sheet
    """
    return row(TANKS, vessel, "No such vessel: {}")


def check_stock(sku: str) -> Row:
    """How much of an ingredient is in the store, and who supplies it."""
    return row(STOCK, sku, "Invalid SKU {}")


def order_ingredient(sku: str, kg: int) -> str:
    """Place an order with the ingredient's supplier."""
    return f"Ordered {kg} kg from {check_stock(sku)['supplier']}."


def set_temperature(vessel: str, celsius: int) -> str:
    """Set a tank's thermostat."""
    read_tank(vessel)["celsius"] = celsius
    return "OK"


READS = [list_batches, recipe, batch_sheet, read_tank, check_stock]
WRITES = [order_ingredient, set_temperature]
mcp = server("brewery", READS, WRITES)

if __name__ == "__main__":
    mcp.run()
