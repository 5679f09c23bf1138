"""Safetensors to GGUF, and what `--from` refuses."""

import json

import gguf
import numpy as np
import pytest
import tiny

from ladder.errors import UsageError
from ladder.model.engine import convert, sources


def converted(folder):
    convert.convert(folder, folder / "out.gguf", lambda *_: None)
    reader = gguf.GGUFReader(folder / "out.gguf")
    return reader, {t.name: gguf.dequantize(t.data, t.tensor_type) for t in reader.tensors}


@pytest.mark.parametrize("dtype", ["BF16", "F16", "F32"])
def test_weights_and_vocabulary_arrive(tmp_path, dtype):
    reader, tensors = converted(tiny.write(tmp_path / "m", tiny.files(dtype)))
    before = tiny.weights()
    assert len(tensors) == len(before)
    assert np.array_equal(tensors["output_norm.weight"], before["model.norm.weight"])
    down = before["model.layers.0.mlp.down_proj.weight"]
    assert np.allclose(tensors["blk.0.ffn_down.weight"], down, atol=0.005)
    for new, old in (("attn_q", "q_proj"), ("attn_k", "k_proj")):  # A head has 16 rows.
        rows = before[f"model.layers.0.self_attn.{old}.weight"][[0, 8, 1, 16, 24]]
        assert np.allclose(tensors[f"blk.0.{new}.weight"][[0, 1, 2, 16, 17]], rows, atol=0.005)
    tokens = reader.fields["tokenizer.ggml.tokens"].contents()
    assert tokens[:-4] == tiny.TOKENS and len(tokens) == tiny.CONFIG["vocab_size"]
    assert reader.fields["tokenizer.ggml.pre"].contents() == "smollm"


def test_a_large_model_gets_four_bits_but_not_its_embeddings(tmp_path, monkeypatch):
    monkeypatch.setattr(convert, "SMALL_MODEL", 10)
    reader, _ = converted(tiny.write(tmp_path / "m"))
    kinds = {tensor.name: tensor.tensor_type.name for tensor in reader.tensors}
    assert (kinds["blk.0.attn_v.weight"], kinds["token_embd.weight"]) == ("Q4_0", "Q8_0")


@pytest.mark.parametrize(
    ("architecture", "own", "template"),
    [
        ("smollm3", "<|im_start|> tools", "smollm3"),
        ("llama", "<|im_start|>", "chatml"),
        ("llama", "<|im_start|> tools", "own"),
        ("llama", "[INST]", "own"),
    ],
)
def test_a_template_is_replaced_only_where_ours_is_better(tmp_path, architecture, own, template):
    files = tiny.files(model_type=architecture)
    files["tokenizer_config.json"] = json.dumps({"chat_template": own}).encode()
    converted(tiny.write(tmp_path / "m", files))
    assert sources.choose_template(tmp_path / "m/out.gguf") == template


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        (tiny.files(model_type="gemma3"), "architecture gemma3"),
        (tiny.files(rope_scaling={"rope_type": "llama3"}), "llama3 rope scaling"),
        (tiny.files(mlp_bias=True), "with biases"),
        (tiny.files(quantization_config={"bits": 4}), "quantised already"),
        ({"config.json": b'{"model_type": "llama"}'}, "without num_hidden_layers"),
        ({"config.json": b"[1"}, "not a JSON object"),
        ({"tokenizer.json": b'{"pre_tokenizer": null}'}, "another kind of tokenizer"),
        ({"model.safetensors": b"version https://git-lfs.github.com/spec/v1"}, "git lfs pull"),
        ({"model.safetensors": tiny.files()["model.safetensors"][:-1]}, "incomplete"),
        ({"model.safetensors.index.json": b'{"weight_map": {"x": "two"}}'}, "two is missing"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_folder_that_cannot_work_is_refused_by_name(tmp_path, changes, words):
    folder = tiny.write(tmp_path / "m", tiny.files() | changes)
    with pytest.raises(UsageError, match=words):
        sources.find_source(str(folder), tmp_path)


def test_a_file_that_is_no_whole_gguf_is_refused(tmp_path):
    converted(tiny.write(tmp_path / "m"))
    whole = (tmp_path / "m/out.gguf").read_bytes()
    (tmp_path / "m-00001-of-00002.gguf").write_bytes(whole)
    refused = {"m/config.json": "not a GGUF", "m-00001-of-00002.gguf": "only a part"}
    for name, words in (refused | {"m/typo.gguf": "not a file"}).items():
        with pytest.raises(UsageError, match=words):
            sources.find_source(name, tmp_path)
    for length in (10, 2000, len(whole) - 100):
        (cut := tmp_path / f"cut-{length}.gguf").write_bytes(whole[:length])
        with pytest.raises(UsageError, match="incomplete"):
            sources.choose_template(cut)
