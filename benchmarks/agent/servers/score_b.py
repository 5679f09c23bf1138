"""A garden centre's catalogue, for the held-out dependent lookups. All of it is invented."""

from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

mcp = MCPServer("garden-centre", log_level="WARNING")
READ_ONLY = ToolAnnotations(read_only_hint=True)
Record = dict[str, Any]

PLANTS = {  # name, height in cm, flower colour, price in pounds, grower, main pest
    "P-70413": ("Harbour Mist hydrangea", 145, "lilac", 23.49, "G-5QX2", "X-81KD"),
    "P-28956": ("Copper Lantern dahlia", 115, "apricot", 8.79, "G-7TB9", "X-36MW"),
    "P-91372": ("Night Ferry clematis", 285, "indigo", 17.29, "G-3LH6", "X-59RA"),
    "P-46028": ("Quarry Queen rose", 165, "crimson", 26.95, "G-5QX2", "X-04ZF"),
    "P-63581": ("Little Beacon fuchsia", 55, "magenta", 6.39, "G-8VN4", "X-81KD"),
    "P-15847": ("Fen Giant lupin", 135, "cream", 9.15, "G-7TB9", "X-04ZF"),
}
GROWERS = {  # name, town, phone
    "G-5QX2": ("Thistledown Nurseries", "Ludlow", "01632 960418"),
    "G-7TB9": ("Marlpit Perennials", "Spalding", "01632 960752"),
    "G-3LH6": ("Highwold Climbers", "Hexham", "01632 960193"),
    "G-8VN4": ("Saltings Glasshouses", "Penzance", "01632 960837"),
}
PESTS = {  # name, first sign, recommended treatment
    "X-81KD": ("vine weevil", "notched leaf edges", "T-2C67"),
    "X-36MW": ("earwig", "ragged petals", "T-9J15"),
    "X-59RA": ("slug", "stripped young stems", "T-4Y83"),
    "X-04ZF": ("aphid", "sticky, curled shoots", "T-6E40"),
}
TREATMENTS = {  # product, maker, price in pounds
    "T-2C67": ("Rootguard", "Verdanta", 14.85),
    "T-9J15": ("Nightsnare", "Oakhollow", 5.65),
    "T-4Y83": ("Woolbar", "Fleeceworks", 7.45),
    "T-6E40": ("Leafrinse", "Greenmantle", 11.55),
}


def record(table: dict[str, Any], kind: str, key: str, *fields: str) -> Record:
    if key not in table:
        raise ToolError(f"Unknown {kind} id: {key}")
    return {f"{kind}_id": key, **dict(zip(fields, table[key], strict=True))}


@mcp.tool(annotations=READ_ONLY)
def find_plants(query: str) -> list[Record]:
    """Search the catalogue by plant name. Returns the id and name of each match."""
    words = query.lower().split()
    return [
        {"plant_id": key, "name": plant[0]}
        for key, plant in PLANTS.items()
        if all(word in plant[0].lower() for word in words)
    ]


@mcp.tool(annotations=READ_ONLY)
def plant_details(plant_id: str) -> Record:
    """Return a plant's full-grown height, flower colour, price, grower and main pest."""
    fields = ("name", "height_cm", "flower_colour", "price_gbp", "grower_id", "main_pest_id")
    return record(PLANTS, "plant", plant_id, *fields)


@mcp.tool(annotations=READ_ONLY)
def grower_details(grower_id: str) -> Record:
    """Return a grower's name, town and phone number."""
    return record(GROWERS, "grower", grower_id, "name", "town", "phone")


@mcp.tool(annotations=READ_ONLY)
def list_grower_plants(grower_id: str) -> list[Record]:
    """List the plants that we stock from one grower."""
    if grower_id not in GROWERS:
        raise ToolError(f"Unknown grower id: {grower_id}")
    return [{"plant_id": key, "name": p[0]} for key, p in PLANTS.items() if p[4] == grower_id]


@mcp.tool(annotations=READ_ONLY)
def pest_details(pest_id: str) -> Record:
    """Return a pest's name, its first sign on a plant and the treatment we recommend."""
    return record(PESTS, "pest", pest_id, "name", "first_sign", "treatment_id")


@mcp.tool(annotations=READ_ONLY)
def treatment_details(treatment_id: str) -> Record:
    """Return a pest treatment's product name, maker and price."""
    return record(TREATMENTS, "treatment", treatment_id, "product", "maker", "price_gbp")


if __name__ == "__main__":
    mcp.run()
