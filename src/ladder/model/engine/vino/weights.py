"""A GGUF tensor as OpenVINO wants it: whole numbers, and a scale for each group of 32."""

from typing import Any, NamedTuple

import gguf
import numpy as np
import openvino as ov
from gguf import GGMLQuantizationType as Kind
from gguf.quants import Q4_K
from numpy.typing import NDArray
from openvino import opset13 as op

GROUP = 32
ROWS_AT_ONCE = 1024


class Matrix(NamedTuple):
    """A weight is its number, times its group's scale, plus its group's offset."""

    numbers: Any  # These are nodes of a graph.
    offsets: Any = None

    @classmethod
    def of(cls, rows: NDArray[np.uint8], kind: Kind) -> "Matrix":
        pieces = (rows[n : n + ROWS_AT_ONCE] for n in range(0, len(rows), ROWS_AT_ONCE))
        parts = zip(*(_groups(piece, kind) for piece in pieces), strict=True)
        numbers, scales, *offsets = (np.concatenate(part) for part in parts)
        bits = 4 if kind in (Kind.Q4_0, Kind.Q4_K) else 8
        weights = _scaled(numbers, scales.reshape(len(rows), -1, 1), GROUP, bits)
        return cls(weights, *(_in_eight_bits(each.reshape(len(rows), -1)) for each in offsets))

    def times(self, x: Any) -> Any:
        product = op.matmul(x, self.numbers, False, True)
        if self.offsets is None:
            return product
        # OpenVINO's quick routines take no offsets, but one offset meets its group's whole sum.
        groups = op.reshape(x, [0, 0, self.offsets.shape[1], GROUP], True)
        return op.add(product, op.matmul(op.reduce_sum(groups, -1), self.offsets, False, True))


def _scaled(numbers: NDArray[np.uint8], scales: NDArray[Any], group: int, bits: int) -> Any:
    """OpenVINO knows this pattern, and keeps the numbers as they are."""
    rows, groups, _ = scales.shape
    stored = ov.Tensor(numbers, [rows, groups, group], ov.Type.u4 if bits == 4 else ov.Type.u8)
    whole = op.convert(op.constant(stored, shared_memory=False), "f32")
    zero = op.convert(op.constant(np.uint8(2 ** (bits - 1))), "f32")
    return op.reshape(op.multiply(op.subtract(whole, zero), scales), [rows, groups * group], False)


def _in_eight_bits(offsets: NDArray[Any]) -> Any:
    """An offset is a step or two of its weights, so this errs by a hundredth of one."""
    scales = np.abs(offsets).max(axis=1, keepdims=True) / 127 + np.float32(1e-30)
    numbers = (np.round(offsets / scales) + 128).astype(np.uint8)
    return _scaled(numbers, scales[..., None], offsets.shape[1], 8)


def _groups(rows: NDArray[np.uint8], kind: Kind) -> tuple[NDArray[Any], ...]:
    """Numbers, scales and any offsets. What has neither four bits nor eight is given eight."""
    if kind not in (Kind.Q4_0, Kind.Q4_K, Kind.Q8_0):
        return _groups(gguf.quantize(gguf.dequantize(rows, kind), Kind.Q8_0), Kind.Q8_0)
    blocks = rows.reshape(-1, gguf.GGML_QUANT_SIZES[kind][1])
    # OpenVINO multiplies by 32-bit scales. Given others, it would hold them in memory twice.
    scales = blocks[:, :2].copy().view(np.float16).astype(np.float32)
    if kind == Kind.Q8_0:
        return blocks[:, 2:] ^ 128, scales
    if kind == Kind.Q4_0:
        return _in_order(blocks[:, 2:]), scales
    steps, floors = Q4_K.get_scale_min(blocks[:, 4:16])
    scales = scales * steps
    offsets = 8 * scales - blocks[:, 2:4].copy().view(np.float16).astype(np.float32) * floors
    numbers = _in_order(blocks[:, 16:].reshape(-1, GROUP))
    return numbers, scales.ravel(), offsets.ravel()


def _in_order(runs: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """GGUF keeps a run's first half in the bytes' low bits. OpenVINO pairs up neighbours."""
    numbers = np.concatenate([runs & 15, runs >> 4], axis=1)
    return np.asarray(numbers[:, 0::2] | numbers[:, 1::2] << 4)
