"""A lending library, for tuning on dependent lookups. Everything in it is invented."""

from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

mcp = MCPServer("library", log_level="WARNING")
tool = mcp.tool(annotations=ToolAnnotations(read_only_hint=True))
Row = dict[str, Any]

BOOKS: dict[str, Row] = {
    "BK-7731": {"title": "Salt Roads", "year": 1987, "publisher_id": "P-40", "branch_id": "BR-9"},
    "BK-2046": {"title": "Glass Bees", "year": 2004, "publisher_id": "P-18", "branch_id": "BR-3"},
    "BK-5519": {"title": "Night Ferry", "year": 1962, "publisher_id": "P-40", "branch_id": "BR-3"},
    "BK-9082": {"title": "Iron Orchard", "year": 2015, "publisher_id": "P-77", "branch_id": "BR-6"},
}
PUBLISHERS: dict[str, Row] = {
    "P-40": {"name": "Heron Press", "city": "Galway", "founded": 1931},
    "P-18": {"name": "Tallow House", "city": "Tartu", "founded": 1976},
    "P-77": {"name": "Quill and Kiln", "city": "Dunedin", "founded": 1999},
}
BRANCHES: dict[str, Row] = {
    "BR-9": {"name": "Harbourside", "closes": "19:45", "district": "D12"},
    "BR-3": {"name": "Old Mill", "closes": "17:20", "district": "D55"},
    "BR-6": {"name": "Hilltop", "closes": "20:10", "district": "D31"},
}
DISTRICTS: dict[str, Row] = {
    "D12": {"name": "Saltmarsh", "bus_line": "X417", "population": 18250},
    "D55": {"name": "Weirside", "bus_line": "N208", "population": 9640},
    "D31": {"name": "Upper Copse", "bus_line": "T963", "population": 4315},
}
LOANS = {"L-301": "BK-5519", "L-302": "BK-9082", "L-303": "BK-7731"}


def row(table: dict[str, Any], key: str, kind: str) -> Any:
    if key not in table:
        raise ToolError(f"No {kind} {key}.")
    return table[key]


@tool
def search_books(query: str) -> list[Row]:
    """Search the catalogue by title."""
    found = (key for key, book in BOOKS.items() if query.lower() in book["title"].lower())
    return [{"id": key, "title": BOOKS[key]["title"]} for key in found]


@tool
def get_book(book_id: str) -> Row:
    """Get a book's record."""
    return row(BOOKS, book_id, "book")


@tool
def get_publisher(publisher_id: str) -> Row:
    """Get a publisher's details."""
    return row(PUBLISHERS, publisher_id, "publisher")


@tool
def get_branch(branch_id: str) -> Row:
    """Get a branch's name, closing time and district."""
    return row(BRANCHES, branch_id, "branch")


@tool
def get_district(code: str) -> Row:
    """Get facts about a district."""
    return row(DISTRICTS, code, "district")


@tool
def get_loan(loan_id: str) -> Row:
    """Look up a loan."""
    return {"book": row(LOANS, loan_id, "loan"), "status": "out"}


if __name__ == "__main__":
    mcp.run()
