"""Each lesson's first question, replayed for the player on its page."""

import re
from pathlib import Path

from ladder.course.catalog import Lesson, lessons
from ladder.course.command import NO_MODEL
from ladder.course.running import run_quietly
from ladder.course.tracing import tracing
from ladder.display import player
from ladder.errors import LadderError
from ladder.model.access import open_model
from ladder.model.recordings import LESSON_MODEL
from ladder.run import Run
from ladder.text import write_text

SLOT = re.compile(r'<div data-player="(\w+)"></div>')


def slot(number: str, folder: str) -> str:
    """The player's place in a Markdown page, from which `folder` leads to the players."""
    link = f'<a href="{folder}/{number}.html">Open this run by itself</a>'
    return f'<div data-player="{number}"></div>\n<p>{link}: one file, which works offline.</p>'


def filled(html: str, elements: dict[str, str]) -> str:
    return SLOT.sub(lambda found: elements.get(found[1], ""), html)


def write_all(folder: Path) -> tuple[dict[str, str], list[str]]:
    """Write a file for each lesson. Gives the elements for the pages, and any warnings."""
    elements, warnings = {}, []
    for lesson in lessons():
        run = Run()
        try:
            _replay(lesson, run)
        except LadderError as error:
            warnings.append(f"The player of lesson {lesson.number} is cut short: {error}")
            run.notice(str(error))
        banner = run.access.banner if run.access else NO_MODEL
        elements[lesson.number] = player.element(banner, run.events)
        page = player.page(f"{lesson.number}: {lesson.title}", banner, run.events)
        write_text(folder / f"{lesson.number}.html", page)
    return elements, warnings


def _replay(lesson: Lesson, run: Run) -> None:
    script = lesson.load()
    question = script["QUESTIONS"][0]
    if lesson.uses_model:
        run.access = open_model(lesson.stem, question, "replay", preferred=LESSON_MODEL)
    run.begin(question)
    with tracing(run, script["answer"]):
        run.end(run_quietly(lesson, run, question, {}))
