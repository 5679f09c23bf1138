"""Set up `.venv` if need be, then run the course. It needs only Python 3.11 or later.

python start.py                 run lesson 06c
python start.py test [ARGS]     run the tests; ARGS go to pytest
python start.py COMMAND [ARGS]  run any `ladder` command, such as `list` or `run 10`
"""

import hashlib
import os
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
PIP = PYTHON.with_name("pip" + PYTHON.suffix)


def install(name: str, *requirements: str) -> None:
    """Once, and again only after the requirements have changed."""
    files = (ROOT / "requirements.txt").read_bytes() + (ROOT / "pyproject.toml").read_bytes()
    stamp = VENV / f"installed-{name}-{hashlib.sha256(files).hexdigest()[:12]}"
    if stamp.exists():
        return
    print(f"Installing the {name} packages into .venv. This happens once.", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(VENV, symlinks=os.name != "nt")
    if not PIP.exists():
        subprocess.run([PYTHON, "-m", "ensurepip"], check=True, stdout=subprocess.DEVNULL)
    if not PIP.exists():  # ensurepip makes only `pip3`, and `pip` would then be the system's.
        shutil.copy(PIP.with_stem("pip3"), PIP)
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "--no-compile", *requirements], check=True, cwd=ROOT, stdout=sys.stderr)
    # pip would compile on one core. A file that fails here is one that pip would pass over too.
    subprocess.run([PYTHON, "-m", "compileall", "-qq", "-j0", VENV], capture_output=True)
    stamp.touch()


def hand_over(*arguments: str) -> int:
    """Run a module in `.venv`. Ctrl-C, other signals and the exit status are then its own."""
    command = [str(PYTHON), "-m", *arguments]
    if os.name != "nt":
        os.execv(PYTHON, command)
    # Windows cannot replace a process. It sends Ctrl-C to both, so this one lets it pass and waits.
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(command)


def main(arguments: "list[str]") -> int:
    if sys.version_info[:2] < (3, 11):  # noqa: UP036
        sys.exit(f"Agent Ladder needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    install("course", "-r", "requirements.txt")
    if arguments[:1] == ["test"]:
        install("test", "-e", ".[test]")
        os.chdir(ROOT)
        return hand_over("pytest", "-n", "auto", "--dist", "worksteal", *arguments[1:])
    return hand_over("ladder", *(arguments or ["run", "06c"]))


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except subprocess.CalledProcessError:
        sys.exit("Set-up failed; the cause is above. On Debian or Ubuntu, install python3-venv.")
    except KeyboardInterrupt:
        sys.exit(130)
