"""A kitchen as an MCP server: recipes, and a pantry to cook them from.

The pantry is read from kitchen.json at each start, and changed only in memory.
"""

import json
import math
from pathlib import Path
from typing import Annotated

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import BaseModel, Field

mcp = MCPServer("kitchen", log_level="WARNING")

READS = ToolAnnotations(read_only_hint=True)
ADDS = ToolAnnotations(read_only_hint=False, destructive_hint=False)
DESTROYS = ToolAnnotations(read_only_hint=False, destructive_hint=True)

Servings = Annotated[int, Field(ge=1, le=100)]


class Recipe(BaseModel):
    servings: int
    grams: dict[str, int]


class ShoppingList(BaseModel):
    grams_to_buy: dict[str, int]


class Stock(BaseModel):
    grams_in_pantry: dict[str, int]


DATA = json.loads(Path(__file__).with_name("kitchen.json").read_bytes())
RECIPES = {name: Recipe(**recipe) for name, recipe in DATA["recipes"].items()}
PANTRY: dict[str, int] = DATA["pantry"]
INGREDIENTS = sorted({name for recipe in RECIPES.values() for name in recipe.grams})


def known(given: str, names: list[str]) -> str:
    """The name as the data spells it. The error lists the choices, so a model can try again."""
    name = given.strip().lower().replace("_", " ")
    if name not in names:
        raise ToolError(f"{given!r} is not known. Choose from: {', '.join(names)}.")
    return name


def grams_needed(recipe: str, servings: int) -> dict[str, int]:
    found = RECIPES[known(recipe, list(RECIPES))]
    return {
        name: math.ceil(grams * servings / found.servings) for name, grams in found.grams.items()
    }


@mcp.tool(annotations=READS)
def find_recipes(ingredient: str) -> list[str]:
    """The names of the recipes that use one ingredient."""
    wanted = known(ingredient, INGREDIENTS)
    return [name for name, recipe in RECIPES.items() if wanted in recipe.grams]


@mcp.tool(annotations=READS)
def shopping_list(recipe: str, servings: Servings) -> ShoppingList:
    """What must be bought to make a recipe, given what the pantry holds."""
    needed = grams_needed(recipe, servings)
    short = {name: grams - PANTRY.get(name, 0) for name, grams in needed.items()}
    return ShoppingList(grams_to_buy={name: grams for name, grams in short.items() if grams > 0})


@mcp.tool(annotations=ADDS)
def add_to_pantry(ingredient: str, grams: Annotated[int, Field(ge=1, le=50_000)]) -> Stock:
    """Put away an ingredient that the user has bought."""
    name = known(ingredient, INGREDIENTS)
    PANTRY[name] = PANTRY.get(name, 0) + grams
    return Stock(grams_in_pantry={name: PANTRY[name]})


@mcp.tool(annotations=DESTROYS)
def cook(recipe: str, servings: Servings) -> Stock:
    """Take a recipe's ingredients out of the pantry. This cannot be undone."""
    if short := shopping_list(recipe, servings).grams_to_buy:  # Check all before changing any.
        missing = ", ".join(f"{grams} g of {name}" for name, grams in short.items())
        raise ToolError(f"Nothing was taken. Tell the user to buy {missing}.")
    needed = grams_needed(recipe, servings)
    for name, grams in needed.items():
        PANTRY[name] -= grams
    return Stock(grams_in_pantry={name: PANTRY[name] for name in needed})


if __name__ == "__main__":
    mcp.run()
