"""A Llama or SmolLM3 model as an OpenVINO graph."""

from typing import Any

import gguf
import numpy as np
import openvino as ov
from openvino import opset13 as op

from ladder.model.engine.vino.weights import Matrix

UNROTATED = 4  # Every fourth layer of SmolLM3 is not told the tokens' positions.


class Graph:
    def __init__(self, file: gguf.GGUFReader) -> None:
        self.fields, self.tensors = file.fields, {t.name: t for t in file.tensors}
        self.design = self.fields["general.architecture"].contents()
        self.heads = self.setting("attention.head_count")
        self.kept_heads = self.setting("attention.head_count_kv")
        self.size = int(self.tensors["blk.0.attn_q.weight"].shape[1]) // self.heads
        self.inputs = {
            name: op.parameter([-1, -1], np.int64, name=name)
            for name in ("input_ids", "attention_mask", "position_ids")
        } | {name: op.parameter([-1], np.int32, name=name) for name in ("beam_idx", "wanted")}
        self.memories: list[Any] = []
        self.unused = set(self.tensors)

    def setting(self, name: str) -> Any:
        return self.fields[f"{self.design}.{name}"].contents()

    def model(self) -> ov.Model:
        words = self.matrix("token_embd")
        x = op.gather(words.numbers, self.inputs["input_ids"], 0)
        turns = self.turns()
        for n in range(self.setting("block_count")):
            rotates = self.design == "llama" or (n + 1) % UNROTATED
            x = op.add(x, self.attention(x, f"blk.{n}", turns if rotates else None))
            x = op.add(x, self.feed_forward(x, f"blk.{n}"))
        x = op.gather(x, self.inputs["wanted"], 0)  # `network.py` runs it with a token in each row.
        head = self.matrix("output") if "output.weight" in self.tensors else words
        logits = op.result(head.times(self.normed(x, "output_norm")))
        logits.output(0).set_names({"logits"})
        return ov.Model([logits], self.memories, list(self.inputs.values()))

    def attention(self, x: Any, layer: str, turns: tuple[Any, Any] | None) -> Any:
        x = self.normed(x, f"{layer}.attn_norm")

        def split(part: str, heads: int) -> Any:
            matrix = self.matrix(f"{layer}.attn_{part}", heads if part in "qk" else 0)
            each = op.reshape(matrix.times(x), [0, 0, heads, self.size], True)
            each = op.transpose(each, [0, 2, 1, 3])
            return self.rotated(each, *turns) if turns and part in "qk" else each

        keys, values = (self.kept(split(p, self.kept_heads), f"{layer}.{p}") for p in "kv")
        # `network.py` swaps this for paged attention, which lets no token look ahead.
        mask = op.unsqueeze(op.convert(self.inputs["attention_mask"], "boolean"), [1, 2])
        found = op.scaled_dot_product_attention(split("q", self.heads), keys, values, mask)
        found = op.reshape(op.transpose(found, [0, 2, 1, 3]), [0, 0, self.heads * self.size], True)
        return self.matrix(f"{layer}.attn_output").times(found)

    def feed_forward(self, x: Any, layer: str) -> Any:
        x = self.normed(x, f"{layer}.ffn_norm")
        gate, up, down = (self.matrix(f"{layer}.ffn_{part}") for part in ("gate", "up", "down"))
        return down.times(op.multiply(op.swish(gate.times(x)), up.times(x)))

    def kept(self, new: Any, name: str) -> Any:
        """The keys or values of every token so far, repeated for the heads that share them."""
        about = ov.op.util.VariableInfo()
        about.data_shape = ov.PartialShape([-1, self.kept_heads, -1, self.size])
        about.data_type, about.variable_id = ov.Type.f32, name
        memory = ov.op.util.Variable(about)
        empty = op.constant(np.zeros((1, self.kept_heads, 0, self.size), np.float32))
        whole = op.concat(
            [op.gather(op.read_value(empty, memory), self.inputs["beam_idx"], 0), new], 2
        )
        self.memories.append(op.assign(whole, memory))
        copies = [1, 1, self.heads // self.kept_heads, 1, 1]
        shared = op.broadcast(op.unsqueeze(whole, 2), copies, broadcast_spec="BIDIRECTIONAL")
        return op.reshape(shared, [0, self.heads, -1, self.size], True)

    def turns(self) -> tuple[Any, Any]:
        """The cosines and sines by which each position turns a head's pairs."""
        rates = self.setting("rope.freq_base") ** -(np.arange(0, self.size, 2) / self.size)
        positions = op.unsqueeze(op.convert(self.inputs["position_ids"], "f32"), [1, 3])
        angles = op.multiply(positions, np.tile(rates, 2).astype(np.float32))
        return op.cos(angles), op.sin(angles)

    def rotated(self, x: Any, cos: Any, sin: Any) -> Any:
        half = self.size // 2
        first, second = (op.slice(x, [n], [n + half], [1], [3]) for n in (0, half))
        across = op.concat([op.multiply(second, np.float32(-1)), first], -1)
        return op.add(op.multiply(x, cos), op.multiply(across, sin))

    def normed(self, x: Any, name: str) -> Any:
        least = np.float32(self.setting("attention.layer_norm_rms_epsilon"))
        power = op.add(op.reduce_mean(op.power(x, np.float32(2)), [-1], True), least)
        unit = op.multiply(x, op.divide(np.float32(1), op.sqrt(power)))
        return op.multiply(np.array(self.tensor(name).data).reshape(1, 1, -1), unit)

    def tensor(self, name: str) -> gguf.ReaderTensor:
        self.unused.discard(f"{name}.weight")
        return self.tensors[f"{name}.weight"]

    def matrix(self, name: str, paired_heads: int = 0) -> Matrix:
        tensor = self.tensor(name)
        rows = np.asarray(tensor.data)
        if paired_heads:  # Undo `convert.pair_up`.
            rows = (
                rows.reshape(paired_heads, -1, 2, rows.shape[1]).swapaxes(1, 2).reshape(rows.shape)
            )
        return Matrix.of(rows, tensor.tensor_type)
