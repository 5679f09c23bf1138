"""Check Python, packages, settings, the engine, the model and its speed, and an MCP round trip."""

import sys
import time
from collections.abc import Callable
from importlib import metadata

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from ladder.course.command import explain
from ladder.course.duration import expected_seconds, in_words
from ladder.course.options import Parser
from ladder.display.terminal import say
from ladder.display.waiting import waiting
from ladder.errors import LadderError
from ladder.extras import EXTRAS, install_command, installed, require
from ladder.extras import packages as for_this_system
from ladder.model.access import GO_LIVE, live_model
from ladder.model.provider import Provider
from ladder.model.recordings import recordings_of
from ladder.model.settings import ADDRESSES, env_file, load_settings
from ladder.model.speed import measure
from ladder.paths import COURSE

REINSTALL = "In the clone, run: pip install -r requirements.txt"
TIMED_LESSONS = ("06c_mcp_llm_client", "06f_mcp_agent_loop", "10_math_agent")


def python() -> str:
    found = ".".join(map(str, sys.version_info[:3]))
    needed = metadata.metadata("agent-ladder")["Requires-Python"]
    if found not in SpecifierSet(needed):
        raise LadderError(f"{found} is too old. Install Python {needed}.")
    return found


def packages() -> str:
    versions = {}
    for wanted in map(Requirement, metadata.requires("agent-ladder") or []):
        if wanted.marker and not wanted.marker.evaluate():  # For an extra, or another system.
            continue
        try:
            versions[wanted.name] = found = metadata.version(wanted.name)
        except metadata.PackageNotFoundError:
            raise LadderError(f"{wanted.name} is missing. {REINSTALL}") from None
        if not wanted.specifier.contains(found, prereleases=True):
            raise LadderError(f"{wanted.name} is {found}, not {wanted.specifier}. {REINSTALL}")
    return f"mcp {versions['mcp']}, openai {versions['openai']} and {len(versions) - 2} more"


def extras() -> str:
    states = (
        f"{extra}: " + ("installed" if installed(extra) else f"optional; {install_command(extra)}")
        for extra in EXTRAS
        if for_this_system(extra)
    )
    return "\n".join(states)


def settings() -> str:
    found = load_settings()
    found.check()
    shown = found.values | {
        **dict.fromkeys(ADDRESSES, "set"),
        "LADDER_TOKEN": "set",
        "OPENAI_BASE_URL": found.host,
        "ANTHROPIC_BASE_URL": found.anthropic and found.anthropic.host,
    }
    lines = [f"{name}: {shown[name]} (from {source})" for name, source in found.sources.items()]
    lines += found.withheld.values()
    if "OPENAI_MODEL" not in found.values:
        lines.append(f"OPENAI_MODEL: not set; the default is {found.model}")
    return "\n".join([f"{env_file()}{'' if env_file().is_file() else ' does not exist'}", *lines])


def engine() -> str:
    from ladder.cli.model import status

    found = load_settings()
    if found.builtin:
        require("engine")
    elif "LADDER_ENGINE" in found.values:
        return f"not used, because OPENAI_BASE_URL is set\n{status()}"
    return status()


def endpoint() -> str:
    if not (found := load_settings()).live:
        return f"none is set, so lessons replay. {GO_LIVE}"
    model = live_model(found)
    if model.provider and model.provider.local:
        return _timed(model.provider, model.name)
    hello = {"model": model.name, "messages": [{"role": "user", "content": "Reply with: ready"}]}
    return f"{model.name} answered in {model.exchange(hello, say, waiting).seconds:.1f} s"


def _timed(provider: Provider, name: str) -> str:
    began = time.perf_counter()
    with waiting(lambda: provider.activity(name)):
        provider.prepare(name, say)
        loading = time.perf_counter() - began
        speed = measure(provider, name, say)
    lines = [f"{name} answered in {time.perf_counter() - began - loading:.1f} s"]
    if speed:
        lines += [f"It {speed}. A token is about three quarters of a word."]
        for lesson in TIMED_LESSONS:
            taken = in_words(expected_seconds(lesson, speed))
            lines += [f"Lesson {lesson.partition('_')[0]} should take about {taken}."]
        lines += ["A lesson's later questions are quicker than its first."]
    if loading > 1:
        lines += [f"Loading the model took {in_words(loading)}, as it will after each idle stop."]
    return "\n".join(lines)


def recordings() -> str:
    if not (found := recordings_of("06c_mcp_llm_client")):
        raise LadderError("06c has none. Restore recordings/, or run `ladder record`.")
    return ", ".join(recording.path.parent.name for recording in found)


def mcp() -> str:
    from ladder.finished.servers.addresses import python_server
    from ladder.finished.servers.toolbox import open_tools

    with open_tools([python_server(COURSE / "demos" / "06a_mcp_server.py")]) as (tool, *_):
        assert tool.function
        if (count := tool.function(text="one two")) != 2:
            raise LadderError(f"count_words gave {count}, not 2. Restore demos/06a_mcp_server.py.")
    return "started a server over stdio and called its tool"


CHECKS: list[Callable[[], str]] = [
    python,
    packages,
    extras,
    settings,
    recordings,
    engine,
    endpoint,
    mcp,
]


def main(argv: list[str]) -> int:
    Parser("ladder doctor", description=__doc__).parse_args(argv)
    worst = 0
    for check in CHECKS:
        try:
            text, status = check(), 0
        except Exception as error:
            text, status = explain(error)
        worst = max(worst, status)
        say(
            f"{'FAIL' if status else 'ok':<6}{check.__name__:<12}"
            + text.replace("\n", "\n" + " " * 18)
        )
    return worst
