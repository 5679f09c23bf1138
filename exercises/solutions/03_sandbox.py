"""Write the sandbox check."""

from pathlib import Path


def is_inside(root: Path, name: str) -> bool:
    return (root / name).resolve().is_relative_to(root.resolve())
