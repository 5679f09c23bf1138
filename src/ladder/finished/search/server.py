"""One folder's search as an MCP server. It only reads, and its client cannot name a path."""

import threading
from collections.abc import Callable
from typing import Annotated

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import BaseModel, Field

from ladder.errors import LadderError
from ladder.finished.search.cache import Cache
from ladder.finished.search.folder import Folder
from ladder.finished.search.index import Index, Mode
from ladder.text import well_formed

MOST_HITS, MOST_WARNINGS, LONGEST_QUERY = 20, 5, 1000
Query = Annotated[
    str, Field(max_length=LONGEST_QUERY, pattern=r"\S", description="A question, or a few words.")
]
Top = Annotated[int, Field(ge=1, le=MOST_HITS, description="How many passages to give.")]


class Found(BaseModel):
    place: str
    text: str


class Results(BaseModel):
    passages: list[Found]
    warnings: list[str] = Field(description="Files that could not be read. Each is told once.")


class CurrentIndex:
    """Built at the first search, so that the server starts at once, and again after any change."""

    def __init__(self, folder: Folder, embedder: str, notice: Callable[[str], None]) -> None:
        self.folder, self.embedder, self.notice = folder, embedder, notice
        self.index: Index | None = None
        self.told: set[str] = set()
        self.lock = threading.Lock()

    def search(self, query: str, mode: Mode, top: int) -> Results:
        with self.lock:
            warnings: list[str] = []
            cache = Cache.of_folder(self.folder.root, self.notice)
            if self.folder.refresh(cache, warnings.append) or self.index is None:
                self.index = Index(self.folder.passages, self.embedder, self.notice, cache=cache)
            new = [warning for warning in warnings if warning not in self.told]
            self.told.update(new)
            hits = self.index.search(query, mode, top)
        for warning in new:
            self.notice(warning)
        if len(new) > MOST_WARNINGS:
            new[MOST_WARNINGS:] = [f"{len(new) - MOST_WARNINGS} more are in the server's log."]
        passages = [Found(place=hit.passage.place, text=hit.passage.whole) for hit in hits]
        return Results(passages=passages, warnings=[*map(well_formed, new)])


def search_server(
    folder: Folder, embedder: str, mode: Mode, usual_top: int, notice: Callable[[str], None]
) -> MCPServer:
    index = CurrentIndex(folder, embedder, notice)
    usual_top = min(usual_top, MOST_HITS)
    server = MCPServer("documents", log_level="WARNING")

    @server.tool(annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False))
    def search_documents(query: Query, top: Top = usual_top) -> Results:
        """Search the user's documents. Gives the closest passages, each with its place to cite."""
        try:
            return index.search(query, mode, top)
        except LadderError as error:
            raise ToolError(str(error)) from error

    return server
