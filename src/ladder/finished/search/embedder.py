"""Load any embedding model as lesson 05b loads its own, or say why it cannot be used."""

import json
import re
import warnings
from functools import cache as remember
from pathlib import Path
from typing import Any

from ladder.errors import LadderError, UsageError
from ladder.extras import install_command, installed
from ladder.helpers import embeddings

DEFAULT_EMBEDDER = embeddings.MODEL
POOLINGS = {  # How the tokens' vectors become one: Sentence Transformers' names, and fastembed's.
    "mean_tokens": "MEAN",
    "mean": "MEAN",
    "cls_token": "CLS",
    "cls": "CLS",
    "lasttoken": "LAST_TOKEN",
}

# In a notebook with no widgets, the download's progress bar warns, then works all the same.
warnings.filterwarnings("ignore", "IProgress not found")


class NoEmbedder(LadderError):
    """The extra or the model is not here, and cannot be fetched."""


def _fetch(name: str) -> Path:
    """A folder as it is. A Hugging Face name is downloaded once, with progress bars."""
    if Path(name).is_dir():
        return Path(name)
    try:
        if (folder := embeddings.downloaded(name)) and not _missing_weights(folder):
            return folder
        return embeddings.download(name)
    except Exception as error:  # The hub's client raises many kinds, and all mean the same here.
        if name != DEFAULT_EMBEDDER and isinstance(error, ValueError):
            raise UsageError(f"{name} is neither a folder nor a Hugging Face name.") from error
        raise NoEmbedder(f"The embedding model {name} could not be downloaded.") from error


def _missing_weights(folder: Path) -> list[str]:
    """A model too large for one file is a small one that names the others."""
    model = next(filter(Path.is_file, (folder / file for file in embeddings.WEIGHTS)), None)
    if model is None or model.stat().st_size > 20_000_000:
        return []
    named = {
        name.decode() for name in re.findall(rb"model\.onnx[._]data(?:_\d+)?", model.read_bytes())
    }
    return sorted(name for name in named if not (model.parent / name).is_file())


def _settings(name: str, path: Path) -> Any:
    try:
        return json.loads(path.read_bytes()) if path.is_file() else {}
    except ValueError as error:
        raise UsageError(f"{name} has a damaged {path.name}. Download it again.") from error


def _pooling(name: str, folder: Path) -> str:
    """A model that is run otherwise than it was trained ranks badly, and shows no error."""
    steps = {step["type"].split(".")[-1]: step for step in _settings(name, folder / "modules.json")}
    settings = _settings(
        name, folder / steps.get("Pooling", {}).get("path", "1_Pooling") / "config.json"
    )
    modes = [
        key.removeprefix("pooling_mode_")
        for key, on in settings.items()
        if on is True and key.startswith("pooling_mode_")
    ]
    mode = settings.get("pooling_mode") or " and ".join(modes)
    architectures = _settings(name, folder / "config.json").get("architectures") or []
    if others := sorted(steps.keys() - {"Transformer", "Pooling", "Normalize"}):
        fault = f"needs a {others[0]} step, which is not supported"
    elif mode and str(mode) not in POOLINGS:
        fault = f"needs {mode} pooling, which is not supported"
    elif not mode and any(kind.endswith("ForCausalLM") for kind in architectures):
        fault = "is a decoder, and has no 1_Pooling/config.json to say how it is pooled"
    else:
        return POOLINGS[mode or "mean"]
    raise UsageError(f"{name} {fault}. Choose another embedding model.")


@remember
def load_embedder(name: str) -> Any:
    if not installed("embeddings"):
        raise NoEmbedder(f"Embeddings need an extra: {install_command('embeddings')}.")
    folder = _fetch(name)
    if missing := _missing_weights(folder):
        raise UsageError(f"{name} lacks its weights. Put {missing[0]} beside model.onnx.")
    pooling = _pooling(name, folder)
    try:
        embedder = embeddings.open_model(folder, pooling)
        list(embedder.embed(["probe"]))  # Some load, and then ask for inputs that we do not have.
        return embedder
    except Exception as error:  # Likewise for a folder with a missing or damaged file.
        raise NoEmbedder(
            f"{name} holds no usable ONNX embedding model with a tokenizer."
        ) from error
