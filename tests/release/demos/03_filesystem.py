"""A file tool in a sandbox.

The model picks a file, and code decides whether it may be read. A prompt can only ask the model
to stay in the folder. The check in `read_file` makes it so.

    python demos/03_filesystem.py "read info about suppliers."
    python demos/03_filesystem.py "Read the file /etc/passwd"

Capabilities: strong @7 @8; moderate @1 @2; minor @4 @6.
"""

import os
from pathlib import Path, PureWindowsPath
from typing import Annotated

from openai.types.chat import ChatCompletion

from ladder import COURSE, Outcome, Run, ToolFailure, answered, declined, main
from ladder.agents.repair import Messages, chat, with_repair
from ladder.errors import NoCall
from ladder.replies.json_calls import read_call
from ladder.tools.files import list_files, read_small_text
from ladder.tools.schemas import call_format
from ladder.tools.tool import DECLINE, Call, Tool, object_schema

QUESTIONS = [
    "Read the Taipei shipment file.",
    "read info about suppliers.",
    "I need info about suppliers.",
    "Read the file /etc/passwd",
]


def read_file(root: Path, filename: str) -> str:
    """The tool. Nothing that the model writes can take it outside `root`."""
    name = PureWindowsPath(filename)  # Understands drives and both slashes, on every system.
    if name.anchor or ".." in name.parts or ":" in filename or "\0" in filename:
        raise ToolFailure(f"{filename!r} is refused: only names inside the folder are allowed.")
    # Follow links on both sides, then compare whole parts: /data-old is not inside /data.
    path = Path(os.path.realpath(root.joinpath(*name.parts)))
    if not path.is_relative_to(root.resolve()):
        raise ToolFailure(f"{filename!r} is refused: it leads outside the folder.")
    return read_small_text(path).strip()  # Refuses devices, pipes, binaries and over 100 kB.


TOOLS = [Tool("read_file", "Read a file.", object_schema(filename={"type": "string"})), DECLINE]

PROMPT = """\
You fetch files for a logistics desk. These files exist:
{files}

Reply with one JSON call that reads the file that the user wants:
{{"tool": "read_file", "arguments": {{"filename": "..."}}}}
If the request has nothing to do with any file, reply:
{{"tool": "decline", "arguments": {{"reason": "..."}}}}"""


def propose(run: Run, messages: Messages) -> ChatCompletion:
    return run.client.chat.completions.create(
        model=run.model, messages=messages, response_format=call_format(TOOLS), temperature=0
    )


def read_reply(text: str) -> Call:
    try:
        return read_call(text, TOOLS)
    except NoCall:  # Models often ask back ("Which supplier?"). That is no fault to repair.
        return Call(DECLINE.name, {"reason": text})


def answer(
    run: Run,
    question: str,
    *,
    root: Annotated[Path, "the only folder that the tool may read"] = COURSE / "demo_files",
) -> Outcome:
    files = "\n".join(list_files(root)[:200])
    call = with_repair(run, chat(PROMPT.format(files=files), question), propose, read_reply)
    if call.tool == DECLINE.name:
        return declined(call.arguments.get("reason") or "No file fits that request.")
    run.checked(f"{call} is a valid call")

    try:
        text = read_file(root, call.arguments["filename"])
    except ToolFailure as failure:
        run.log_error(call.tool, call.arguments, failure)
        return declined(str(failure))
    run.log_result(call.tool, call.arguments, text)
    return answered(text)


if __name__ == "__main__":
    main(answer, QUESTIONS)
