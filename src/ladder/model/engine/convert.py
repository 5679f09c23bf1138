"""Turn a Hugging Face model's safetensors into one quantised GGUF file, with numpy alone."""

import json
import math
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Kind
from gguf.utility import LocalTensor, SafetensorsLocal
from numpy.typing import NDArray

from ladder.errors import UsageError
from ladder.model.engine.store import Progress
from ladder.text import read_text

ARCHITECTURES = {"llama": gguf.MODEL_ARCH.LLAMA, "smollm3": gguf.MODEL_ARCH.SMOLLM3}
SHAPE = (
    *("num_hidden_layers", "num_attention_heads", "hidden_size", "intermediate_size"),
    *("max_position_embeddings", "rms_norm_eps", "vocab_size"),
)
STORED_AS = {"BF16": Kind.BF16, "F16": Kind.F16, "F32": Kind.F32}
SMALL_MODEL = 2_000_000_000  # Parameters. Below this, four bits a weight cost too much accuracy.
ROWS_AT_ONCE = 256

# How a tokenizer cuts text before it merges, and llama.cpp's name for each way that we checked.
LLAMA_3_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}|"
    r" ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
SPLITTERS = {("Digits", "ByteLevel"): "smollm", (LLAMA_3_WORDS, "ByteLevel"): "smaug-bpe"}


class Unconvertible(UsageError):
    """A model of a design that this converter does not know."""

    def __init__(self, feature: str) -> None:
        super().__init__(
            f"This model has {feature}, which cannot be converted here: only models built like "
            "SmolLM2 and SmolLM3 can. Give --from a GGUF file of it, or a Hugging Face name that "
            "has one."
        )


def read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(read_text(path)))
    except (ValueError, TypeError) as error:
        raise UsageError(f"{path} is not a JSON object ({error}). Download it again.") from error


def check_design(config: dict[str, Any]) -> None:
    """Refuse a model by its config.json, which is there long before its weights."""
    if (architecture := config.get("model_type")) not in ARCHITECTURES:
        raise Unconvertible(f"the architecture {architecture}")
    if config.get("quantization_config"):
        raise Unconvertible("weights that are quantised already")
    if config.get("attention_bias") or config.get("mlp_bias"):
        raise Unconvertible(f"the architecture {architecture} with biases")
    rope = config.get("rope_scaling") or config.get("rope_parameters") or {}
    if (scaling := rope.get("rope_type", rope.get("type", "default"))) != "default":
        raise Unconvertible(f"the architecture {architecture} with {scaling} rope scaling")
    if missing := [name for name in SHAPE if name not in config]:
        raise Unconvertible(f"a config.json without {', '.join(missing)}")


def splitter(tokenizer: dict[str, Any]) -> str:
    """With the wrong one a model still runs, but reads its prompts as other tokens."""
    steps = (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", [])
    way = tuple(step.get("pattern", {}).get("Regex", step["type"]) for step in steps)
    if way not in SPLITTERS:
        raise Unconvertible("another kind of tokenizer")
    return SPLITTERS[way]


def converted_size(parameters: int) -> int:
    """In bytes, and a little too high."""
    return int(parameters * (1.08 if parameters < SMALL_MODEL else 0.62))


def read_tensors(folder: Path) -> dict[str, LocalTensor]:
    """Where each tensor lies. No weights are read yet."""
    tensors: dict[str, LocalTensor] = {}
    for path in sorted(folder.glob("*.safetensors")):
        try:
            found = SafetensorsLocal(path).tensors
            end = max(
                tensor.data_range.offset + tensor.data_range.size for tensor in found.values()
            )
        except (ValueError, TypeError, LookupError):
            end = None
        if end != path.stat().st_size:
            raise UsageError(
                f"{path} is damaged or incomplete. Download it again (in a clone: git lfs pull)."
            )
        tensors |= found
    if (index := folder / "model.safetensors.index.json").exists():
        for name, file in read_json(index).get("weight_map", {}).items():
            if name not in tensors:
                raise UsageError(f"{folder / file} is missing. Download it too.")
    return tensors


def count_parameters(tensors: dict[str, LocalTensor]) -> int:
    return sum(math.prod(tensor.shape) for tensor in tensors.values())


def convert(folder: Path, target: Path, progress: Progress) -> None:
    """One tensor is in memory at a time, so a model larger than the memory converts too."""
    config = read_json(folder / "config.json")
    check_design(config)
    tensors = read_tensors(folder)
    parameters = count_parameters(tensors)
    usual = Kind.Q8_0 if parameters < SMALL_MODEL else Kind.Q4_0
    names = gguf.get_tensor_name_map(
        ARCHITECTURES[config["model_type"]], config["num_hidden_layers"]
    )
    heads = config["num_attention_heads"]
    rotated = {"q_proj": heads, "k_proj": config.get("num_key_value_heads", heads)}

    writer = gguf.GGUFWriter(target, config["model_type"])
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{usual.name}"])
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    _add_shape(writer, config)
    _add_vocabulary(writer, folder, config["vocab_size"])
    kinds = {}
    for name, tensor in tensors.items():
        new_name = names.get_name(name, try_suffixes=[".weight"])
        if new_name is None or tensor.dtype not in STORED_AS:
            raise Unconvertible(f"the {tensor.dtype} tensor {name}")
        kinds[name] = _kind(new_name, tensor.shape, usual)
        shape = gguf.quant_shape_to_byte_shape(tensor.shape, kinds[name])
        writer.add_tensor_info(new_name, shape, np.dtype(np.uint8), math.prod(shape), kinds[name])
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        done = 0
        for name, tensor in tensors.items():
            rows = _quantise(tensor, kinds[name])
            if count := rotated.get(name.split(".")[-2]):
                rows = pair_up(rows, count)
            writer.write_tensor_data(rows)
            done += math.prod(tensor.shape)
            progress("converting", done, parameters)
    finally:
        writer.close()


def pair_up(rows: NDArray[Any], heads: int) -> NDArray[Any]:
    """Positions rotate pairs of a head's rows. Hugging Face pairs the first half with the second,
    and llama.cpp pairs neighbours."""
    return rows.reshape(heads, 2, -1, rows.shape[-1]).swapaxes(1, 2).reshape(rows.shape)


def _kind(name: str, shape: tuple[int, ...], usual: Kind) -> Kind:
    if len(shape) == 1 or shape[-1] % gguf.GGML_QUANT_SIZES[usual][0]:
        return Kind.F32
    return Kind.Q8_0 if name in ("token_embd.weight", "output.weight") else usual


def _quantise(tensor: LocalTensor, kind: Kind) -> NDArray[Any]:
    rows = np.asarray(tensor.mmap_bytes()).reshape(math.prod(tensor.shape[:-1]), -1)
    parts = (rows[start : start + ROWS_AT_ONCE] for start in range(0, len(rows), ROWS_AT_ONCE))
    floats = (gguf.dequantize(part, STORED_AS[tensor.dtype]) for part in parts)
    return np.concatenate([gguf.quantize(part, kind) for part in floats])


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    heads = config["num_attention_heads"]
    head_size = config.get("head_dim") or config["hidden_size"] // heads
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config.get("num_key_value_heads", heads))
    writer.add_key_length(head_size)
    writer.add_value_length(head_size)
    writer.add_rope_dimension_count(head_size)
    writer.add_rope_freq_base((config.get("rope_parameters") or config).get("rope_theta", 10_000))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_vocab_size(config["vocab_size"])


def _add_vocabulary(writer: gguf.GGUFWriter, folder: Path, size: int) -> None:
    tokenizer = read_json(folder / "tokenizer.json")
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(splitter(tokenizer))
    tokens = {number: (f"[PAD{number}]", gguf.TokenType.UNUSED) for number in range(size)}
    for text, number in tokenizer["model"]["vocab"].items():
        tokens[number] = (text, gguf.TokenType.NORMAL)
    for added in tokenizer["added_tokens"]:
        role = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]] = (added["content"], role)
    writer.add_token_list([text for text, _ in tokens.values()])
    writer.add_token_types([role for _, role in tokens.values()])
    special = gguf.SpecialVocab(folder, load_merges=True, n_vocab=size)
    special.add_special_token.setdefault("bos", False)
    special.add_to_gguf(writer, quiet=True)
