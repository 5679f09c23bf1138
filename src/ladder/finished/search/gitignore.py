"""Which files git ignores. Secrets are often among them, and search sends text to a model.

`dulwich` reads git's files and runs nothing. `git` itself may be missing, and would start programs
that a repository's own config names.
"""

import codecs
import io
import os
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from dulwich.config import ConfigFile, StackedConfig
from dulwich.ignore import (
    IgnoreFilter,
    Pattern,
    default_user_ignore_filter_path,
    read_ignore_patterns,
)
from dulwich.index import Index

from ladder.errors import UsageError


@dataclass(frozen=True)
class Rules:
    """Those that hold in one folder."""

    patterns: tuple[tuple[Path, Pattern], ...] = ()  # Each with the folder that it starts from.
    tracked: Collection[str] = ()  # Git never ignores a file that has been added.
    ignore_case: bool = False
    ignored: bool = False  # The folder itself is, so no `!` can bring back what is in it.

    def match(self, path: Path, is_folder: bool) -> bool:
        """The last pattern that matches decides."""
        if self.ignored:
            return True
        for base, run in groupby(reversed(self.patterns), key=itemgetter(0)):
            name = _name(path, base)
            for _, pattern in run:
                if pattern.matches(name, is_folder):
                    return pattern.is_exclude
        return False

    def adding(self, file: Path, base: Path) -> "Rules":
        lines = io.BytesIO(_read(file).removeprefix(codecs.BOM_UTF8))
        added = IgnoreFilter(read_ignore_patterns(lines), self.ignore_case, str(file)).patterns
        return replace(self, patterns=self.patterns + tuple((base, pattern) for pattern in added))

    def allowing(self, folder: Path) -> "Rules":
        """Without the patterns that match this folder itself."""
        others = [(at, p) for at, p in self.patterns if not p.matches(_name(folder, at), True)]
        return replace(self, patterns=tuple(others))


class GitIgnore:
    """Says of each file below `root`, a resolved path, whether git ignores it."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.top = next(filter(_is_repository, [root, *root.parents]), root)
        self.rules: dict[Path, Rules] = {}

    def ignores(self, path: Path) -> bool:
        """A link counts as ignored if it leads to such a file."""
        if os.path.islink(path) and self.root in (real := Path(os.path.realpath(path))).parents:
            return self._ignores(path) or self._ignores(real)
        return self._ignores(path)

    def _ignores(self, path: Path) -> bool:
        try:
            rules = self._rules_in(path.parent)
        except (OSError, ValueError) as error:
            raise UsageError(
                f"Cannot tell whether git ignores {path}: {error}. See what `git status` says "
                "there, or search every file with --include-ignored."
            ) from error
        return str(path) not in rules.tracked and rules.match(path, is_folder=False)

    def _rules_in(self, folder: Path) -> Rules:
        if folder not in self.rules:
            rules = self._handed_down_to(folder)
            self.rules[folder] = rules.adding(folder / ".gitignore", folder)
        return self.rules[folder]

    def _handed_down_to(self, folder: Path) -> Rules:
        if folder == self.top:
            return _first_rules(folder) if _is_repository(folder) else Rules()
        above = self._rules_in(folder.parent)
        if not above.match(folder, is_folder=True):
            return _first_rules(folder) if _is_repository(folder) else above
        if self.root.is_relative_to(folder):  # Whoever names an ignored folder wants it searched.
            return above.allowing(folder)
        return replace(above, ignored=True)


def _name(path: Path, base: Path) -> bytes:
    return os.fsencode("/".join(path.parts[len(base.parts) :]))


def _is_repository(folder: Path) -> bool:
    return os.path.isfile(folder / ".git") or os.path.isfile(folder / ".git/HEAD")


def _first_rules(top: Path) -> Rules:
    """The user's own patterns, then those of the repository at `top`."""
    # In a worktree or a submodule, `.git` is a file that names the real folder.
    own = top / (os.fsdecode(_read(top / ".git")).removeprefix("gitdir:").strip() or ".git")
    shared = own / os.fsdecode(_read(own / "commondir")).strip()
    local = [ConfigFile.from_path(shared / "config")] if os.path.isfile(shared / "config") else []
    config = StackedConfig([*local, *StackedConfig.default_backends()])
    users = top / os.path.expanduser(default_user_ignore_filter_path(config))
    ignore_case = config.get_boolean(b"core", b"ignorecase", False)
    rules = Rules(tracked=_tracked(top, own / "index"), ignore_case=ignore_case)
    return rules.adding(users, top).adding(shared / "info/exclude", top)


def _tracked(top: Path, index: Path) -> set[str]:
    try:
        return {str(top / os.fsdecode(name)) for name in Index(index)} if index.is_file() else set()
    except Exception:  # dulwich cannot read every form of index. More is then left out, never less.
        return set()


def _read(path: Path) -> bytes:
    return path.read_bytes() if os.path.isfile(path) else b""
