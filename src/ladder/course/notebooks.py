"""Build a lesson's notebook from its prose in `notebooks/sources/` and the code in its script.

A line `# from the script: NAME ...` in a source cell stands for those definitions.
"""

import json
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

from ladder.course.catalog import CAPABILITIES, Lesson
from ladder.course.quotes import replay_environment, source_of
from ladder.errors import LadderError
from ladder.extras import require
from ladder.paths import COURSE
from ladder.text import read_text

INCLUDE = re.compile(r"^# from the script: (.+)$", re.MULTILINE)
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def notebook_path(lesson: Lesson) -> Path:
    return COURSE / "notebooks" / f"{lesson.stem}.ipynb"


def assemble(lesson: Lesson) -> Any:
    """The notebook before it is run."""
    require("notebooks")
    import jupytext

    uses = [f"{tag} {CAPABILITIES[tag]} ({level})" for tag, level in lesson.capabilities.items()]
    heading = (
        f"# {lesson.number}: {lesson.title}\n\n"
        f"[Lab note](../lab_notes/{lesson.note.name}). "
        f"Capabilities: {'; '.join(uses) or 'none'}.\n\n"
    )
    source = read_text(COURSE / "notebooks" / "sources" / f"{lesson.stem}.md")
    notebook = jupytext.reads(heading + source, "md")
    notebook.metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    for number, cell in enumerate(notebook.cells):
        cell.id, cell.metadata = f"cell-{number}", {}
        cell.source = INCLUDE.sub(lambda line: source_of(lesson.path, line[1].split()), cell.source)
    return notebook


def execute(lesson: Lesson) -> str:
    """The notebook's JSON, after nbconvert has run it on the recordings."""
    notebook = assemble(lesson)
    from jupyter_client.kernelspec import KernelSpecManager
    from jupyter_client.manager import AsyncKernelManager
    from nbclient.exceptions import CellExecutionError
    from nbconvert.preprocessors import ExecutePreprocessor

    class OwnKernel(AsyncKernelManager):
        """This Python, not whichever one the user has registered with Jupyter."""

        def __init__(self, **options: Any) -> None:
            super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)
            self.transport = "tcp" if sys.platform == "win32" else "ipc"

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            self.ip = str(Path(folder) / "kernel") if self.transport == "ipc" else self.ip
            await super().start_kernel(**options | {"env": replay_environment()})

    runner: Any = ExecutePreprocessor
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        try:
            runner(
                timeout=300,
                record_timing=False,
                coalesce_streams=True,
                kernel_manager_class=OwnKernel,
            ).preprocess(notebook, {"metadata": {"path": folder}})
        except CellExecutionError as error:
            raise LadderError(f"The notebook of {lesson.number} fails:\n{error}") from error
    notebook.metadata["language_info"] = {"name": "python"}
    for cell in notebook.cells:
        cell.source = cell.source.splitlines(keepends=True)
    return json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False) + "\n"


def without_timings(notebook_json: str) -> str:
    """Tools really run, so their milliseconds differ from one build to the next."""
    return re.sub(r"<small>\d+ ms</small>", "<small></small>", notebook_json)
