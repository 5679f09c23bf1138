"""Optional dependencies, and the command that installs each."""

import json
import shutil
import subprocess
import sys
from importlib import invalidate_caches
from importlib.metadata import distribution, requires
from importlib.util import find_spec

from packaging.requirements import Requirement

from ladder.errors import LadderError, UsageError
from ladder.paths import PACKAGED_COURSE

EXTRAS = {
    "weights": ("gguf", "huggingface_hub"),
    "engine": ("xllamacpp",),
    "openvino": ("openvino", "llguidance", "jinja2"),
    "notebooks": ("nbconvert", "jupytext", "ipykernel"),
    "embeddings": ("fastembed",),
    "langchain": ("langchain_core",),
    "service": ("fastapi",),
    "site": ("sphinx", "myst_nb", "furo", "sphinx_copybutton", "lxml"),
}
USE_OLLAMA = " If there is no build for this system, install Ollama and run `ladder setup` again."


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


def packages(extra: str) -> list[str]:
    """What the extra installs on this system."""
    return [
        str(wanted).partition(";")[0]
        for wanted in map(Requirement, requires("agent-ladder") or [])
        if wanted.marker
        and wanted.marker.evaluate({"extra": extra})
        and not wanted.marker.evaluate()
    ]


def install(extra: str, advice: str = USE_OLLAMA) -> None:
    """Into this environment, from wheels alone: a learner may have no compiler."""
    installer = [sys.executable, "-m", "pip", "install"]
    if not find_spec("pip") and (uv := shutil.which("uv")):
        installer = [uv, "pip", "install", "--python", sys.executable]
    command = [*installer, "--quiet", "--only-binary", ":all:", *packages(extra)]
    if subprocess.call(command, stdout=sys.stderr):
        raise LadderError(
            f"Could not install {', '.join(packages(extra))}; the cause is above.{advice}"
        )
    invalidate_caches()
