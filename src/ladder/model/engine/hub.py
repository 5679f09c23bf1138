"""Download from Hugging Face. Its own client starts a file afresh after Ctrl-C; this resumes."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2
import huggingface_hub
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

from ladder.errors import LadderError
from ladder.model.engine.store import GGUF, Progress

SILENCE = 120  # Seconds without a byte, after which a connection counts as lost.
ATTEMPTS = 3  # In a row, that bring no new byte.


class HubError(LadderError):
    """Hugging Face cannot be reached, or does not give what was asked for."""


@dataclass(frozen=True)
class HubFile:
    repo: str
    name: str
    size: int
    sha256: str  # Small files have none.

    def target(self, folder: Path) -> Path:
        return folder / (GGUF if self.name.lower().endswith(".gguf") else self.name)

    def partial(self, folder: Path) -> Path:
        """Named by the content, so that a file revised meanwhile is not joined to the old one."""
        return folder / f"{self.name}.{self.sha256[:12]}.part"

    def fetched(self, folder: Path) -> int:
        """The bytes that need not be downloaded again."""
        whole, partial = self.target(folder), self.partial(folder)
        if self.sha256 and whole.exists() and whole.stat().st_size == self.size:
            return self.size
        return partial.stat().st_size if self.sha256 and partial.exists() else 0


def list_files(repo: str) -> dict[str, HubFile]:
    """Those at the top of a repository, by name."""
    with _explained(repo):
        entries = list(huggingface_hub.list_repo_tree(repo))
    return {
        entry.path: HubFile(repo, entry.path, entry.size, entry.lfs.sha256 if entry.lfs else "")
        for entry in entries
        if isinstance(entry, huggingface_hub.RepoFile) and Path(entry.path).name == entry.path
    }


def check_access(file: HubFile) -> None:
    """A gated repository lists its files to anyone."""
    with _explained(file.repo):
        url = huggingface_hub.hf_hub_url(file.repo, file.name)
        huggingface_hub.get_hf_file_metadata(url, timeout=SILENCE)


def download(file: HubFile, folder: Path, progress: Progress) -> Path:
    """The file gets its real name only when it is whole."""
    target, partial = file.target(folder), file.partial(folder)
    if file.sha256 and target.exists() and _sha256(target) == file.sha256:
        return target
    folder.mkdir(parents=True, exist_ok=True)
    with partial.open("ab" if file.sha256 else "wb") as written:
        failures = 0
        while (start := written.tell()) < file.size:
            try:
                for chunk in _chunks(file, start):
                    written.write(chunk)
                    progress(f"downloading {file.name}", written.tell(), file.size)
                if written.tell() == start:
                    raise HubError(f"{file.name} ended early. Run `ladder setup` again.")
            except HubError:
                failures = failures + 1 if written.tell() == start else 0
                if failures == ATTEMPTS:
                    raise
    if file.sha256 and _sha256(partial) != file.sha256:
        partial.unlink()
        raise HubError(f"{file.name} arrived damaged, and was deleted. Run `ladder setup` again.")
    os.replace(partial, target)
    return target


def _chunks(file: HubFile, start: int) -> Iterator[bytes]:
    url = huggingface_hub.hf_hub_url(file.repo, file.name)
    rest = {"Range": f"bytes={start}-", "Accept-Encoding": "identity"} if start else {}
    with (
        _explained(file.repo),
        huggingface_hub.get_session().stream(
            "GET", url, headers=build_hf_headers() | rest, timeout=SILENCE, follow_redirects=True
        ) as response,
    ):
        huggingface_hub.hf_raise_for_status(response)
        known = 0 if response.status_code == 206 else start  # A proxy may ignore the range.
        for chunk in response.iter_bytes():
            yield chunk[known:]
            known = max(known - len(chunk), 0)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def _explained(repo: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, httpx2.HTTPError) as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status in (401, 403, 404):
            raise HubError(
                f"Hugging Face does not give {repo} (status {status}). Check the name; a gated "
                "model needs `hf auth login`. Or give --from a folder or a GGUF file."
            ) from error
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise HubError(
            f"Could not download {repo} ({cause}). Check the network, and run `ladder setup` "
            "again: it resumes. Or give --from a folder or a GGUF file."
        ) from error
