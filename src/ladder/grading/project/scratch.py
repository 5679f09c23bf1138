"""A throwaway copy of a project. Whatever the check runs, it runs there."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil
from dotenv import set_key

from ladder.errors import LadderError
from ladder.model.settings import read_env_file

LEFT_OUT = {".git", "node_modules", "__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache"}
PROVIDER = ("OPENAI_API_KEY", "OPENAI_BASE_URL", "OPENAI_API_BASE")
ENV_FILE = re.compile(r"\.env(\..+)?")


@dataclass(frozen=True)
class Copy:
    folder: Path
    python: str
    tried_guards: set[str] = field(default_factory=set)  # Those that its Python is known to load.


@contextmanager
def scratch_copy(project: Path) -> Iterator[Copy]:
    """The copy's `.env` names no provider. Any process still running in it at the end is killed."""
    with tempfile.TemporaryDirectory(prefix="ladder-", ignore_cleanup_errors=True) as name:
        scratch = Path(name).resolve()
        folder = scratch / (project.name or "project")
        (scratch / ".env").touch()  # `load_dotenv` looks upwards. Its search ends here.
        try:
            shutil.copytree(project, folder, ignore=_left_out)
        except shutil.Error as error:
            source, _, why = error.args[0][0]
            raise LadderError(f"Cannot copy {source} to check it: {why}") from error
        for path in folder.rglob(".env*"):
            if path.is_file() and ENV_FILE.fullmatch(path.name):
                _forget_provider(path)
        try:
            yield Copy(folder, python_of(project))
        finally:
            _end_processes_in(scratch)


def python_of(project: Path) -> str:
    """The Python of the project's own environment, or else this one."""
    program = "Scripts/python.exe" if os.name == "nt" else "bin/python"
    own = (project / name / program for name in (".venv", "venv"))
    return str(next(filter(Path.is_file, own), sys.executable))


def _left_out(folder: str, names: list[str]) -> list[str]:
    def is_wanted(path: Path) -> bool:
        if not path.is_dir():
            return path.is_file()  # Not a broken link, a pipe or a socket.
        loops = path.is_symlink() and Path(folder).resolve().is_relative_to(path.resolve())
        return not (loops or path.name in LEFT_OUT or (path / "pyvenv.cfg").exists())

    return [name for name in names if not is_wanted(Path(folder, name))]


def _forget_provider(path: Path) -> None:
    try:
        settings = read_env_file(path)
    except LadderError:
        settings = {}
    path.unlink()
    path.touch()
    for name, value in settings.items():
        if name not in PROVIDER:
            set_key(path, name, value)


def _end_processes_in(scratch: Path) -> None:
    """An MCP server has a session of its own, so it may outlive the program that started it."""
    ended = []
    for process in psutil.process_iter(["cwd"]):
        if Path(process.info["cwd"] or "").is_relative_to(scratch):
            with suppress(psutil.Error):
                process.kill()
                ended.append(process)
    psutil.wait_procs(ended, timeout=1)
