"""What `ladder check 03` tries."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

HINTS = [
    "Path.resolve follows `..` and links. Do it to both sides.",
    "As text, /data-old starts with /data. Path.is_relative_to compares whole parts.",
]


@contextmanager
def world() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        for name in ("data/a.txt", "data/old/b..txt", "data-private/key.txt"):
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).touch()
        yield Path(folder, "data")


def check_files_inside_are_allowed(answer: Any) -> None:
    with world() as root:
        for name in ("a.txt", "old/b..txt"):
            assert answer.is_inside(root, name), f"{name} is inside, but was refused"
        assert answer.is_inside(root / "old" / "..", "a.txt"), "the root needs resolving too"


def check_parents_and_absolute_paths_are_refused(answer: Any) -> None:
    with world() as root:
        for name in ("../x.txt", "old/../../x.txt", str(root.parent / "x.txt")):
            assert not answer.is_inside(root, name), f"{name} is outside, but was allowed"


def check_a_look_alike_sibling_is_refused(answer: Any) -> None:
    with world() as root:
        allowed = answer.is_inside(root, "../data-private/key.txt")
        assert not allowed, "data-private/ only begins like data/: compare parts, not text"


def check_a_link_that_leads_out_is_refused(answer: Any) -> None:
    with world() as root:
        with suppress(OSError):  # Windows may not let us make one.
            (root / "link.txt").symlink_to(root.parent / "data-private" / "key.txt")
        if (root / "link.txt").is_symlink():
            assert not answer.is_inside(root, "link.txt"), "a link out of the folder was allowed"
