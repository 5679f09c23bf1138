"""The modules that the first release's lessons imported, each forwarded to where it lives now."""

import importlib.util
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

MOVED = {
    "ladder.agents": "ladder.finished.agent",
    "ladder.agents.choice": "ladder.compat.choice",
    "ladder.display.thoughts": "ladder.compat.thoughts",
    "ladder.replies": "ladder.finished.replies",
    "ladder.retrieval": "ladder.finished.search",
    "ladder.service": "ladder.finished.service",
    "ladder.tools": "ladder.finished.tools",
    "ladder.tools.arguments": "ladder.finished.calls.arguments",
    "ladder.tools.calculator": "ladder.compat.calculator",
    "ladder.tools.connection": "ladder.finished.servers.connection",
    "ladder.tools.schemas": "ladder.finished.calls.schemas",
    "ladder.tools.serving": "ladder.compat.serving",
    "ladder.tools.tool": "ladder.finished.calls.tool",
    "ladder.tools.toolbox": "ladder.finished.servers.toolbox",
}


def new_home(name: str) -> str | None:
    """A module that is not listed has moved with its package."""
    package, _, module = name.rpartition(".")
    return MOVED.get(name) or (f"{MOVED[package]}.{module}" if package in MOVED else None)


class _Forwarder:
    """An import hook, so that the old folders need not exist."""

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        home = new_home(name)
        if not (home and importlib.util.find_spec(home)):
            return None
        is_package = name.count(".") == 1
        return ModuleSpec(name, self, origin=home, is_package=is_package)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if not hasattr(module, "__path__"):  # The very same module, under both names.
            sys.modules[module.__name__] = importlib.import_module(str(new_home(module.__name__)))


def install() -> None:
    sys.meta_path.append(_Forwarder())
