"""Turn texts into vectors with a small embedding model, all-MiniLM-L6-v2 (90 MB, English only).

Its vectors for the sample passages and questions are kept in a file, so those need no download.
"""

import json
import logging
import os
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from uuid import uuid4

log = logging.getLogger("lesson")

MODEL = "Xenova/all-MiniLM-L6-v2"
WEIGHTS = ["onnx/model.onnx", "model.onnx"]  # Where a model's folder may hold them.
KEPT = Path(__file__).resolve().parent / "sample_vectors.json"
Vector = list[float]


def embed(texts: list[str]) -> list[Vector] | None:
    """One vector of length 1 for each text, or None if the model is needed and is not here."""
    kept = kept_vectors()
    if not all(text in kept for text in texts) and load_model() is None:
        return None
    return [kept.get(text) or compute(text) for text in texts]


@cache
def kept_vectors() -> dict[str, Vector]:
    return dict(json.loads(KEPT.read_bytes())["vectors"])


@cache
def compute(text: str) -> Vector:
    (vector,) = load_model().embed([text])
    return [round(float(number), 4) for number in vector]


@cache
def load_model() -> Any:
    if not find_spec("fastembed"):
        log.warning("Notice: new texts need `pip install fastembed`. Using BM25 alone.")
        return None
    try:
        return open_model(downloaded(MODEL) or download(MODEL))
    except Exception:  # A download fails in many ways, and all mean the same here.
        log.warning("Notice: %s could not be downloaded. Using BM25 alone.", MODEL)
        return None


def downloaded(name: str) -> Path | None:
    """The model's folder, if it is on this machine already."""
    from huggingface_hub import try_to_load_from_cache  # It comes with fastembed.

    for file in WEIGHTS:
        if isinstance(found := try_to_load_from_cache(name, file), str):
            return Path(found.removesuffix(str(Path(file))))
    return None


def download(name: str) -> Path:
    """The weights come last, so that a download which was cut short does not pass for whole."""
    from huggingface_hub import snapshot_download

    snapshot_download(name, allow_patterns=["*.json"], etag_timeout=5)
    weights = [f"{file}*" for file in WEIGHTS]  # Large ones go on in `model.onnx_data`.
    return Path(snapshot_download(name, allow_patterns=weights, etag_timeout=5))


def open_model(folder: Path, pooling: str = "MEAN") -> Any:
    """The model gives a vector for each token, and `pooling` says how those become one."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    name = f"local/{uuid4()}"  # fastembed opens only what is registered, and each name only once.
    file = next((file for file in WEIGHTS if (folder / file).is_file()), WEIGHTS[0])
    source = ModelSource(hf=name)
    TextEmbedding.add_custom_model(
        name, PoolingType(pooling), normalization=True, sources=source, dim=0, model_file=file
    )
    return TextEmbedding(name, specific_model_path=str(folder))
