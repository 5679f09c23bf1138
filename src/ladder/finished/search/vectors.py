"""Rank passages by meaning, with a small embedding model run by `fastembed`."""

import os
import warnings
from collections.abc import Callable, Sequence
from functools import cache as remember
from pathlib import Path
from typing import Any

import numpy as np

from ladder.errors import LadderError, UsageError
from ladder.extras import install_command, installed
from ladder.finished.search.cache import Cache, digest
from ladder.finished.search.lexical import Scores
from ladder.finished.search.passages import sentences

DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"  # 90 MB, and English only.
FILES = ["*.json", "onnx/model.onnx", "model.onnx"]
BATCH = 200

# In a notebook with no widgets, the download's progress bar warns, then works all the same.
warnings.filterwarnings("ignore", "IProgress not found")


class NoEmbedder(LadderError):
    """The extra or the model is not here, and cannot be fetched."""


def downloaded(name: str = DEFAULT_EMBEDDER) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    for file in FILES[1:]:
        if isinstance(found := try_to_load_from_cache(name, file), str):
            return Path(found.removesuffix(str(Path(file))))
    return None


def _fetch(name: str) -> Path:
    """A folder as it is. A Hugging Face name is downloaded once, with progress bars."""
    if Path(name).is_dir():
        return Path(name)
    from huggingface_hub import snapshot_download

    try:
        return downloaded(name) or Path(
            snapshot_download(name, allow_patterns=FILES, etag_timeout=5)
        )
    except Exception as error:  # The hub's client raises many kinds, and all mean the same here.
        if name != DEFAULT_EMBEDDER and isinstance(error, ValueError):
            raise UsageError(f"{name} is neither a folder nor a Hugging Face name.") from error
        raise NoEmbedder(f"The embedding model {name} could not be downloaded.") from error


@remember
def load_embedder(name: str) -> Any:
    if not installed("embeddings"):
        raise NoEmbedder(f"Embeddings need an extra: {install_command('embeddings')}.")
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    folder = _fetch(name)
    file = next((file for file in FILES[1:] if (folder / file).is_file()), None)
    pooling = folder / "1_Pooling" / "config.json"
    first_token = pooling.is_file() and b'"pooling_mode_cls_token": true' in pooling.read_bytes()
    alias = f"ladder/{digest(name)}"
    try:
        TextEmbedding.add_custom_model(
            alias,
            PoolingType.CLS if first_token else PoolingType.MEAN,
            normalization=True,
            sources=ModelSource(hf=alias),
            dim=0,
            model_file=file or FILES[1],
        )
        return TextEmbedding(alias, specific_model_path=str(folder))
    except Exception as error:  # Likewise for a folder with a missing or damaged file.
        raise NoEmbedder(
            f"{name} holds no usable ONNX embedding model with a tokenizer."
        ) from error


class Vectors:
    """A passage scores by its whole text and by its best sentence: one vector blurs a long one."""

    def __init__(
        self,
        texts: Sequence[str],
        name: str,
        cache: Cache,
        progress: Callable[[str, int, int], None],
    ) -> None:
        self.embedder = load_embedder(name)
        kind = (
            f"vectors {name} {self._embed(['probe']).round(2).sum():.2f}"  # Sees swapped weights.
        )
        keys = {digest(text): text for text in texts}
        kept = cache.load(kind)
        cache.update(kind, {}, gone=kept.keys() - keys.keys())
        missing = [key for key in keys if key not in kept]
        for done in range(0, len(missing), BATCH):
            if len(missing) > BATCH:
                progress("Embedding passages", done, len(missing))
            batch = missing[done : done + BATCH]
            new = {key: self._embed(_parts(keys[key])).tobytes() for key in batch}
            cache.update(kind, new)
            kept |= new
        width = self._embed(["probe"]).shape[1]
        blocks = [np.frombuffer(kept[digest(t)], np.float32).reshape(-1, width) for t in texts]
        self.rows = np.concatenate(blocks)
        self.starts = np.cumsum([0, *map(len, blocks[:-1])])

    def scores(self, query: str) -> Scores:
        """Cosine similarities, from -1 to 1."""
        similar = self.rows @ self._embed([query])[0]
        both: Scores = (similar[self.starts] + np.maximum.reduceat(similar, self.starts)) / 2
        return both

    def _embed(self, texts: list[str]) -> Scores:
        # One at a time: padding a batch to its longest text costs more than batching saves.
        return np.array(list(self.embedder.embed(texts, batch_size=1)), dtype=np.float32)


def _parts(text: str) -> list[str]:
    found = sentences(text)
    return [text, *found] if len(found) > 1 else [text]
