"""Lesson 10's `--protocol` and `--without`, which run the finished agent in the script's place."""

import webbrowser
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from ladder.errors import ToolFailure
from ladder.finished.agent.arithmetic import Device, choose, verify
from ladder.finished.agent.loop import Limits, solve
from ladder.finished.agent.protocols import ProtocolName
from ladder.finished.calls.tool import Tool
from ladder.finished.tools.documents import Documents
from ladder.finished.tools.maths import ADVANCED, BASIC
from ladder.paths import COURSE
from ladder.run import Outcome, Run
from ladder.text import as_text, shorten


def answer(
    run: Run,
    question: str,
    *,
    protocol: Annotated[ProtocolName, "run the finished agent instead, in this protocol"] = "plan",
    without: Annotated[Sequence[Device], "the same, with one of plan's devices off"] = (),
    max_steps: int = Limits.steps,
    out: Path = Path("ladder_output"),
    no_slide: bool = False,
    open: bool = False,
) -> Outcome:
    documents = Documents(COURSE / "demo_files" / "images", out)
    functions = [*BASIC, *ADVANCED, documents.create_thumbnail]
    tools = [*map(Tool.of, functions), create_slide := Tool.of(documents.create_slide)]
    talk = choose(run, tools, protocol, Limits(steps=max_steps), without)
    outcome = solve(talk, question, lambda reply, results: verify(reply, results, question))
    if outcome.status != "answered" or no_slide:
        return outcome

    text = f"Answer: {shorten(as_text(getattr(outcome.answer, 'text', outcome.answer)), 1000)}"
    made = [call.get("result") for call in run.calls if call["tool"] == "create_slide"]
    fields = {"title": shorten(question, 160), "text": text}  # Unless the model has made one.
    try:
        slide = out / (next(filter(None, made), None) or create_slide.execute(run, fields))
    except ToolFailure as failure:
        run.notice(f"No slide was made. {failure} Choose another folder with --out.")
        return outcome
    run.show("Slide", slide.as_posix())
    if open and not webbrowser.open(slide.resolve().as_uri()):
        run.notice("No program here can show the slide. Open the file yourself.")
    return outcome
