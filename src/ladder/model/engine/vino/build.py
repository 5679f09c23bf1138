"""Write a model's OpenVINO copy: its graph, its weights and its tokenizer."""

import json
import sys
from pathlib import Path
from typing import Any

import gguf
import openvino as ov

from ladder.errors import LadderError
from ladder.model.engine.convert import ARCHITECTURES, LLAMA_3_WORDS
from ladder.model.engine.store import LocalModel
from ladder.model.engine.vino.graph import Graph
from ladder.text import write_text

BYTES = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": True}
WORDS = {"type": "Split", "behavior": "Isolated", "invert": False}
SPLITTERS = {  # By llama.cpp's names.
    "smollm": [{"type": "Digits", "individual_digits": True}, BYTES],
    "smaug-bpe": [WORDS | {"pattern": {"Regex": LLAMA_3_WORDS}}, BYTES | {"use_regex": False}],
}


def build(model: LocalModel) -> None:
    file = gguf.GGUFReader(model.gguf)
    fields = {name: field.contents() for name, field in file.fields.items()}
    if (
        model.template == "own"
        or fields["general.architecture"] not in ARCHITECTURES
        or fields.get("tokenizer.ggml.pre") not in SPLITTERS
        or fields.get("tokenizer.ggml.add_bos_token")
        or any(".rope.scaling." in name for name in fields)
    ):
        raise LadderError("It runs only models that are built like SmolLM2 or SmolLM3.")
    graph = Graph(file)
    made = graph.model()
    if graph.unused:
        raise LadderError(f"It does not know the tensor {min(graph.unused)}.")
    made.set_rt_info(fields["tokenizer.ggml.eos_token_id"], "end_token")
    model.derived.mkdir(mode=0o700, parents=True, exist_ok=True)
    ov.save_model(made, model.derived / "model.xml", compress_to_fp16=False)
    write_text(model.tokenizer, json.dumps(tokenizer(fields)))  # Last: it marks the copy as whole.


def tokenizer(fields: dict[str, Any]) -> dict[str, Any]:
    """As a Hugging Face tokenizer.json."""
    tokens, roles, merges, splitter = (
        fields[f"tokenizer.ggml.{name}"] for name in ("tokens", "token_type", "merges", "pre")
    )
    plain = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    return {
        "added_tokens": [
            plain | {"id": n, "content": tokens[n], "special": role != gguf.TokenType.USER_DEFINED}
            for n, role in enumerate(roles)
            if role != gguf.TokenType.NORMAL
        ],
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": SPLITTERS[splitter]},
        "decoder": BYTES,
        "model": {
            "type": "BPE",
            "vocab": {token: n for n, token in enumerate(tokens)},
            "merges": merges,
            "ignore_merges": splitter == "smaug-bpe",
        },
    }


if __name__ == "__main__":
    try:
        build(LocalModel.read(Path(sys.argv[1])))
    except LadderError as failure:
        sys.exit(str(failure))
