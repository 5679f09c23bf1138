"""One pass through the model, for the next tokens of several conversations at once."""

import mmap
from itertools import accumulate, chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import openvino as ov
from numpy.typing import NDArray
from openvino._offline_transformations import paged_attention_transformation

from ladder.model.engine.vino.blocks import BLOCK

SETTINGS = {
    "INFERENCE_PRECISION_HINT": "f32",  # As quick as bf16, and more exact.
    "DYNAMIC_QUANTIZATION_GROUP_SIZE": 32,  # Multiply in whole numbers, as llama.cpp does.
    "KV_CACHE_PRECISION": "f16",
    "ENABLE_CPU_PINNING": False,  # A thread may leave a core that another program keeps busy.
}


class Stretch(NamedTuple):
    """New tokens of one conversation."""

    tokens: list[int]
    start: int  # So many came before them.
    blocks: list[int]  # Where all of them are remembered.
    wanted: int  # For so many of the last, what should follow is scored.


class Network:
    def __init__(self, folder: Path, blocks: int) -> None:
        with (folder / "model.bin").open("rb") as file:
            self.mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        core, weights = ov.Core(), np.frombuffer(self.mapped, np.uint8)
        model = core.read_model((folder / "model.xml").read_bytes(), ov.Tensor(weights, True))
        self.end_token: int = model.get_rt_info("end_token").astype(int)
        paged_attention_transformation(model)
        compiled = core.compile_model(model, "CPU", SETTINGS)
        self.request = compiled.create_infer_request()
        caches = [port for port in compiled.inputs if "_cache." in port.any_name]
        caches.sort(key=lambda port: port.any_name)
        shape = [size.get_length() for size in caches[0].partial_shape[1:]]
        self.memory = np.zeros((len(caches), blocks, *shape), np.float16)
        for port, layer in zip(caches, self.memory, strict=True):
            self.request.set_tensor(port, ov.Tensor(layer, True))
        self.scores([Stretch([0], 0, [0], 1)])  # The first pass lays the weights out afresh,
        if hasattr(self.mapped, "madvise"):  # so the file's pages need not stay in memory.
            self.mapped.madvise(mmap.MADV_DONTNEED)

    def scores(self, stretches: list[Stretch]) -> list[NDArray[np.float32]]:
        """For each stretch, a row of logits for each wanted token."""
        # A lone token takes another routine, which rounds differently. With a filler after it, a
        # reply is the same whatever was drafted, cached or worked on beside it.
        runs = [s.tokens + [0] * (len(s.tokens) == 1) for s in stretches]
        places = [range(s.start, s.start + len(r)) for s, r in zip(stretches, runs, strict=True)]
        tables = [s.blocks[: p[-1] // BLOCK + 1] for s, p in zip(stretches, places, strict=True)]
        begins = [0, *accumulate(map(len, runs))]
        wanted = (
            range(begin, begin + len(s.tokens))[-s.wanted :]
            for s, begin in zip(stretches, begins, strict=False)
        )
        inputs = {
            "input_ids": list(chain(*runs)),
            "position_ids": list(chain(*places)),
            "wanted": list(chain(*wanted)),
            "past_lens": [stretch.start for stretch in stretches],
            "subsequence_begins": begins,
            "block_indices": list(chain(*tables)),
            "block_indices_begins": [0, *accumulate(map(len, tables))],
            "max_context_len": max(place.stop for place in places),
        }
        for name, values in inputs.items():
            kind = np.int64 if name.endswith("_ids") else np.int32
            self.request.set_tensor(name, ov.Tensor(np.array(values, kind)))
        logits = self.request.infer()[0][:, 0]
        return np.split(logits, list(accumulate(s.wanted for s in stretches))[:-1])
