"""Writes the layers of a transformer as an ONNX graph that reads one text at a time."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Array = NDArray[Any]

# Without VNNI, x86 adds each two products of a weight and an input in 16 bits. Weights that span
# more than 7 bits can overflow there, and only there.
LARGEST_WEIGHT = 64
# GELU gives nothing below this, so its results can use nearly all of a byte for what is above 0.
LEAST_GELU = -0.17
GELU_ZERO = 24


class Rounded(NamedTuple):
    """States as bytes. Each token has its own scale, or a few outliers would cost all precision."""

    values: str
    scales: str
    zero: int
    # What each channel was divided by first.
    spreads: Array | float = 1.0


class Graph:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self, weights: Mapping[str, Array], config: Mapping[str, Any]) -> None:
        self.weights = weights
        self.heads: int = config["num_attention_heads"]
        self._epsilon: float = config["layer_norm_eps"]
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self._spreads: dict[str, Array] = {}

    def op(self, kind: str, *inputs: str | Array | list[int] | int, **attributes: Any) -> str:
        result = f"{kind}_{len(self._nodes)}"
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self._nodes.append(helper.make_node(kind, names, [result], **attributes))
        return result

    def lookup(self, layer: str, ids: str) -> str:
        table, scales = _quantized(self.weights[f"{layer}.weight"], 127)
        rows = self.op("Cast", self.op("Gather", table, ids), to=TensorProto.FLOAT)
        return self.op("Mul", rows, self.op("Gather", scales[:, None], ids))

    def rounded(self, states: str) -> Rounded:
        spreads = self._spreads.get(states)
        if spreads is not None:
            states = self.op("Mul", states, 1 / spreads)
        largest = self.op("ReduceMax", self.op("Abs", states), [1], keepdims=0)
        rounded = self._in_bytes(states, largest, 128)
        return rounded if spreads is None else rounded._replace(spreads=spreads)

    def dense(self, layer: str, states: Rounded) -> str:
        weight, bias = self._weight_and_bias(layer)
        whole, scales = _quantized(weight * states.spreads, LARGEST_WEIGHT)
        one, zero = np.array(1, np.float32), np.array(states.zero, np.uint8)
        operands = states.values, whole.T, one, scales, zero
        product = self.op("MatMulIntegerToFloat", *operands, domain="com.microsoft")
        return self.op("Add", self.op("Mul", product, states.scales), bias)

    def exact_dense(self, layer: str, states: str) -> str:
        return self.op("Gemm", states, *self._weight_and_bias(layer), transB=1)

    def norm(self, layer: str, states: str) -> str:
        scale, bias = self._weight_and_bias(layer)
        normed = self.op("LayerNormalization", states, scale, bias, epsilon=self._epsilon)
        # Channels that run large hand half of their excess to the weights, as in SmoothQuant.
        self._spreads[normed] = np.sqrt(2 * np.abs(scale) + np.abs(bias))
        return normed

    def by_head(self, states: str) -> str:
        return self.op("Transpose", self.op("Reshape", states, [0, self.heads, -1]), perm=[1, 0, 2])

    def flipped(self, by_head: str) -> str:
        return self.op("Transpose", by_head, perm=[0, 2, 1])

    def after_attention(self, layer: str, hidden: str, scores: str, values: str) -> str:
        """The rest of a layer, once each token has scored every other."""
        mixed = self.op("MatMul", self.op("Softmax", scores), values)
        context = self.op("Reshape", self.op("Transpose", mixed, perm=[1, 0, 2]), [0, -1])
        attended = self._residual(f"{layer}.attention.output", self.rounded(context), hidden)
        widened = self.op("Gelu", self.dense(f"{layer}.intermediate.dense", self.rounded(attended)))
        least_top = np.array(-LEAST_GELU * (255 - GELU_ZERO) / GELU_ZERO, np.float32)
        largest = self.op("Max", self.op("ReduceMax", widened, [1], keepdims=0), least_top)
        narrowed = self._in_bytes(widened, largest, GELU_ZERO)
        return self._residual(f"{layer}.output", narrowed, attended)

    def save(self, path: Path, inputs: list[str], outputs: list[str]) -> None:
        graph = helper.make_graph(
            self._nodes,
            path.stem,
            [helper.make_tensor_value_info(each, TensorProto.INT64, [1, None]) for each in inputs],
            [helper.make_tensor_value_info(each, TensorProto.FLOAT, None) for each in outputs],
            self._constants,
        )
        operators = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        onnx.save(helper.make_model(graph, opset_imports=operators, ir_version=9), path)

    def _in_bytes(self, states: str, largest: str, zero: int) -> Rounded:
        scales = self.op("Div", largest, np.array(255 - zero, np.float32))
        zeros = self.op("Expand", np.array(zero, np.uint8), self.op("Shape", scales))
        values = self.op("QuantizeLinear", states, scales, zeros, axis=0)
        return Rounded(values, self.op("Unsqueeze", scales, [1]), zero)

    def _residual(self, block: str, states: Rounded, skipped: str) -> str:
        total = self.op("Add", self.dense(f"{block}.dense", states), skipped)
        return self.norm(f"{block}.LayerNorm", total)

    def _weight_and_bias(self, layer: str) -> tuple[Array, Array]:
        return self.weights[f"{layer}.weight"], self.weights[f"{layer}.bias"]

    def _constant(self, value: Array | list[int] | int) -> str:
        array = value if isinstance(value, np.ndarray) else np.array(value, np.int64)
        self._constants.append(numpy_helper.from_array(array, f"constant_{len(self._constants)}"))
        return self._constants[-1].name


def _quantized(rows: Array, largest: int) -> tuple[Array, Array]:
    """Whole numbers within `largest` of zero, and a scale for each row."""
    scales = np.maximum(np.maximum(rows.max(axis=1), -rows.min(axis=1)), 1e-12) / largest
    return np.rint(rows / scales[:, None]).astype(np.int8), scales
