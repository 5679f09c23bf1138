"""Optional dependencies, and the command that installs each."""

import json
from importlib.metadata import distribution
from importlib.util import find_spec

from ladder.errors import UsageError
from ladder.paths import PACKAGED_COURSE

EXTRAS = {
    "notebooks": ("nbconvert", "jupytext", "ipykernel"),
    "embeddings": ("fastembed",),
    "langchain": ("langchain_core",),
    "site": ("sphinx", "myst_nb", "furo"),
}


def installed(extra: str) -> bool:
    return all(find_spec(module) for module in EXTRAS[extra])


def install_command(extra: str) -> str:
    """A command that installs from wherever this copy came from: the package is not on PyPI."""
    if not PACKAGED_COURSE.is_dir():
        return f'pip install -e ".[{extra}]" (in the clone)'
    origin = json.loads(distribution("agent-ladder").read_text("direct_url.json") or "{}")
    url = ("git+" if "vcs_info" in origin else "") + origin.get("url", "WHEEL_OR_GIT_URL")
    return f'pip install "agent-ladder[{extra}] @ {url}"'


def require(extra: str) -> None:
    if not installed(extra):
        raise UsageError(f"This needs the `{extra}` extra. Install it: {install_command(extra)}")
