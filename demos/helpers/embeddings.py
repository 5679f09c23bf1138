"""Turn texts into vectors with a small embedding model, all-MiniLM-L6-v2 (90 MB, English only).

Its vectors for the sample passages and questions are kept in a file, so those need no download.
"""

import json
import logging
import os
from functools import cache
from pathlib import Path
from typing import Any

log = logging.getLogger("lesson")

MODEL = "Xenova/all-MiniLM-L6-v2"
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
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        from fastembed import TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType
        from huggingface_hub import hf_hub_download, snapshot_download, try_to_load_from_cache

        weights = try_to_load_from_cache(MODEL, "onnx/model.onnx")
        if not isinstance(weights, str):
            snapshot_download(MODEL, allow_patterns="*.json", etag_timeout=5)
            weights = hf_hub_download(MODEL, "onnx/model.onnx")
        TextEmbedding.add_custom_model(MODEL, PoolingType.MEAN, True, ModelSource(hf=MODEL), 384)
        return TextEmbedding(MODEL, specific_model_path=str(Path(weights).parents[1]))
    except ImportError:
        log.warning("Notice: new texts need `pip install fastembed`. Using BM25 alone.")
    except Exception:  # A download fails in many ways, and all mean the same here.
        log.warning("Notice: %s could not be downloaded. Using BM25 alone.", MODEL)
    return None
