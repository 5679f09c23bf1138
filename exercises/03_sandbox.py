"""Write the sandbox check.

Say whether the file `name`, which a model wrote, really lies inside the folder `root`.

    ladder check 03
    ladder hint 03
"""

from pathlib import Path


def is_inside(root: Path, name: str) -> bool:
    raise NotImplementedError  # Replace this line.
