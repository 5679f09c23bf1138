"""An MCP server over a few notes. Replace the notes and the tools with your own field's.

The notes are kept in memory, so a deleted one is back at the next start.
"""

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import BaseModel

mcp = MCPServer("notes", log_level="WARNING")

READS = ToolAnnotations(read_only_hint=True)
DESTROYS = ToolAnnotations(read_only_hint=False, destructive_hint=True)


class Note(BaseModel):
    note_id: int
    text: str


NOTES = {
    1: Note(note_id=1, text="The spare key is under the blue flowerpot."),
    2: Note(note_id=2, text="The bins are collected on Tuesday."),
    3: Note(note_id=3, text="The boiler is serviced every October."),
}


@mcp.tool(annotations=READS)
def search_notes(word: str) -> list[Note]:
    """The user's notes that contain a word, each with its note_id."""
    found = [note for note in NOTES.values() if word.strip().lower() in note.text.lower()]
    if not found:  # A model is shown the message of a ToolError, and of no other exception.
        raise ToolError(f"No note contains {word!r}. Try one other word.")
    return found


@mcp.tool(annotations=DESTROYS)
def delete_note(note_id: int) -> Note:
    """Delete a note. This cannot be undone."""
    if note_id not in NOTES:
        raise ToolError(f"There is no note {note_id}. Call search_notes to get its note_id.")
    return NOTES.pop(note_id)


if __name__ == "__main__":
    mcp.run()
