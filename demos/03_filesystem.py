"""A file tool in a sandbox.

    model --> name --> in the folder? --> text
                            |
                            +-- no --> refused

The model picks a file, and code decides whether it may be read. A prompt can only ask the model to
stay in the folder. The check in `read_file` makes it so.

    python demos/03_filesystem.py "read info about suppliers."
    python demos/03_filesystem.py "Read the file /etc/passwd"

Capabilities: strong @7 @8; moderate @1 @2; minor @4 @6.
"""

import json
import logging
import os
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any

from openai import OpenAI

from helpers.providers import fitted, json_of
from helpers.text_files import list_files, read_text

log = logging.getLogger("lesson")
HERE = Path(__file__).resolve().parent

QUESTIONS = [
    "Read the Taipei shipment file.",
    "read info about suppliers.",
    "I need info about suppliers.",
    "Read the file /etc/passwd",
]
ATTEMPTS = 3
MOST_FILES = 200
PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")


def read_file(root: Path, filename: str) -> str:
    """The tool. Nothing that the model writes can take it outside `root`."""
    name = PureWindowsPath(filename)  # Understands drives and both slashes, on every system.
    if name.anchor or ".." in name.parts or "\0" in filename:
        raise ValueError(f"{filename!r} is refused: only names inside the folder are allowed.")
    # Follow links on both sides, then compare whole parts: /data-old is not inside /data.
    path = Path(os.path.realpath(root.joinpath(*name.parts)))
    if not path.is_relative_to(root.resolve()):
        raise ValueError(f"{filename!r} is refused: it leads outside the folder.")
    return read_text(path).strip()  # Refuses devices, pipes, binaries and over 100 kB.


PROMPT = """\
You fetch files for a logistics desk. These files exist:
{files}

Reply with one JSON call that reads the file that the user wants:
{{"tool": "read_file", "arguments": {{"filename": "..."}}}}
If the request has nothing to do with any file, reply:
{{"tool": "none", "arguments": {{"filename": ""}}}}"""

SCHEMA: dict[str, Any] = {
    "type": "object",
    "properties": {
        "tool": {"type": "string", "enum": ["read_file", "none"]},
        "arguments": {
            "type": "object",
            "properties": {"filename": {"type": "string"}},
            "required": ["filename"],
            "additionalProperties": False,
        },
    },
    "required": ["tool", "arguments"],
    "additionalProperties": False,
}


def file_list(root: Path) -> str:
    names = [name for name in list_files(root) if not name.lower().endswith(PICTURES)]
    if len(names) > MOST_FILES:
        log.warning("Notice: the model is shown only %d of %d files.", MOST_FILES, len(names))
    return "\n".join(names[:MOST_FILES])


def propose(messages: list[Any]) -> str:
    request = fitted(
        model=os.environ["OPENAI_MODEL"],
        messages=messages,
        response_format={
            "type": "json_schema",
            "json_schema": {"name": "tool_call", "strict": True, "schema": SCHEMA},
        },
        temperature=0,
    )
    response = OpenAI().chat.completions.create(**request)
    text = json_of(response)
    log.info("Model wrote: %s", text)
    return text


def validate(text: str) -> str | None:
    """The file's name, or None if the model wants no file. Raises ValueError for a bad call."""
    match json.loads(text):
        case {"tool": "read_file", "arguments": {"filename": str(filename), **rest}} if not rest:
            return filename
        case {"tool": "none" | "decline"}:
            return None
    raise ValueError('The call must be {"tool": "read_file", "arguments": {"filename": "..."}}.')


def execute(root: Path, filename: str) -> tuple[str, Any]:
    call = {"tool": "read_file", "arguments": {"filename": filename}}
    log.info("Code checked: read_file(%r) is a valid call", filename)
    try:
        text = read_file(root, filename)
    except ValueError as error:
        log.info("Tool error: %(error)s", call | {"error": str(error)})
        return "declined", str(error)
    log.info("Tool result: %(result)s", call | {"result": text})
    return "answered", text


def answer(
    question: str,
    *,
    root: Annotated[Path, "the only folder that the tool may read"] = HERE.parent / "demo_files",
) -> tuple[str, Any]:
    messages = [
        {"role": "system", "content": PROMPT.format(files=file_list(root))},
        {"role": "user", "content": question},
    ]
    for _ in range(ATTEMPTS):
        text = propose(messages)
        if text.strip() and "{" not in text:  # It asks back ("Which supplier?"). That is no fault.
            return "declined", text.strip()
        try:
            filename = validate(text)
        except ValueError as fault:
            log.error("Code refused: %s", fault)
            messages.append({"role": "assistant", "content": text or "(nothing)"})
            messages.append({"role": "user", "content": f"{fault} Reply with one JSON call only."})
            continue
        return execute(root, filename) if filename else ("declined", "No file fits that request.")
    return "gave_up", f"No usable reply in {ATTEMPTS} attempts."


if __name__ == "__main__":
    from ladder import main  # The course: replay, flags, --json and --trace.

    main(answer, QUESTIONS)
