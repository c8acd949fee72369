"""Assemble a BERT encoder from ONNX Runtime's fused operators."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Floats = NDArray[np.float32]
Weights = Mapping[str, NDArray[Any]]

WIDTH = 384
HEADS = 12
EPSILON = 1e-12
LAYERS = 12
# An x86 processor without VNNI adds two products of a byte and a weight in 16 bits. Weights of
# seven bits cannot overflow that, so every processor uses its fastest kernel for the same sums.
LARGEST_WEIGHT = 63
# Over 1, as the spreads that weights foretell fall short of those seen on text.
EVENING_POWER = 1.25


def quantise_rows(matrix: Floats, largest: int = 127) -> tuple[NDArray[np.int8], Floats]:
    """Return int8 rows, and the scale that restores each."""
    scales = (np.abs(matrix).max(axis=1).clip(min=1e-12) / largest).astype(np.float32)
    return np.rint(matrix / scales[:, None]).astype(np.int8), scales


def build_graph(weights: Weights, layers: int = LAYERS, *, quantised: bool = True) -> bytes:
    """A model from word vectors and row lengths to the token states after `layers`."""
    graph = Graph(weights, quantised=quantised)
    return graph.of_words(graph.states(layers))


def evening(spreads: Floats) -> Floats:
    """What to divide each channel by, so that those of a far larger spread fall in line."""
    factors: Floats = np.maximum(spreads / np.median(spreads), 1) ** EVENING_POWER
    return factors


class Graph:
    def __init__(self, weights: Weights, *, quantised: bool) -> None:
        self.weights = weights
        self.quantised = quantised
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def of_words(self, output: str) -> bytes:
        """The model that gives `output` for word vectors and row lengths."""
        floats = onnx.TensorProto.FLOAT
        inputs = [
            helper.make_tensor_value_info("words", floats, ["batch", "tokens", WIDTH]),
            helper.make_tensor_value_info("lengths", onnx.TensorProto.INT32, ["batch"]),
        ]
        outputs = [helper.make_tensor_value_info(output, floats, None)]
        model = helper.make_model(
            helper.make_graph(self.nodes, "encoder", inputs, outputs, self.constants),
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)],
            ir_version=8,
        )
        return bytes(model.SerializeToString())

    def states(self, layers: int) -> str:
        states = self.embeddings("words")
        for layer in range(layers):
            states = self.layer(f"encoder.layer.{layer}", states)
        return states

    def embeddings(self, words: str) -> str:
        positions = (
            self.weights["embeddings.position_embeddings.weight"]
            + self.weights["embeddings.token_type_embeddings.weight"][0]
        )
        count = self.node("Shape", words, start=1, end=2)
        used = self.node("Slice", positions, np.array([0]), count)
        return self.add_and_normalise("embeddings", words, used)

    def layer(self, name: str, states: str) -> str:
        attended = self.dense(f"{name}.attention.output.dense", self.attention(name, states))
        states = self.add_and_normalise(f"{name}.attention.output", attended, states)
        return self.add_and_normalise(f"{name}.output", self.feed_forward(name, states), states)

    def feed_forward(self, name: str, states: str) -> str:
        """A few channels here are 20 or more times the rest, which int8 would then round away."""
        gain = self.weights[f"{name}.attention.output.LayerNorm.weight"]
        widths = np.linalg.norm(self.weights[f"{name}.intermediate.dense.weight"] * gain, axis=1)
        widened = self.dense(f"{name}.intermediate.dense", states, np.abs(gain))
        return self.dense(f"{name}.output.dense", self.fused("Gelu", widened), widths)

    def attention(self, name: str, states: str) -> str:
        parts = [f"{name}.attention.self.{part}" for part in ("query", "key", "value")]
        matrix = np.concatenate([self.weights[f"{part}.weight"] for part in parts])
        bias = np.concatenate([self.weights[f"{part}.bias"] for part in parts])
        if not self.quantised:
            return self.fused("Attention", states, matrix.T, bias, "lengths", num_heads=HEADS)
        rows, scales = quantise_rows(matrix, LARGEST_WEIGHT)
        small, scale, zero = (f"{states}.{part}" for part in ("small", "scale", "zero"))
        self.nodes.append(helper.make_node("DynamicQuantizeLinear", [states], [small, scale, zero]))
        return self.fused(
            "QAttention", small, rows.T, bias, scale, scales, "lengths", zero, num_heads=HEADS
        )

    def dense(self, name: str, states: str, spreads: Floats | None = None) -> str:
        matrix, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        if not self.quantised:
            return self.node("Add", self.node("MatMul", states, matrix.T), bias)
        if spreads is not None:
            factors = evening(spreads)
            states, matrix = self.node("Mul", states, 1 / factors), matrix * factors
        rows, scales = quantise_rows(matrix, LARGEST_WEIGHT)
        return self.fused("DynamicQuantizeMatMul", states, rows.T, scales, "", bias)

    def add_and_normalise(self, name: str, states: str, skip: str) -> str:
        gain, bias = (self.weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        summed = self.node("Add", states, skip)
        return self.node("LayerNormalization", summed, gain, bias, epsilon=EPSILON)

    def fused(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        return self.node(operator, *inputs, domain="com.microsoft", **attributes)

    def node(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [given if isinstance(given, str) else self.constant(given) for given in inputs]
        output = f"node{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(array), name))
        return name
