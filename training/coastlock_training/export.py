"""The network as one ONNX graph, laid out for ONNX Runtime's speed rather than traced."""

import json
from collections.abc import Mapping

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from torch import Tensor

from coastlock.clutter.features import LIMIT, FeaturesFrontEnd
from coastlock.clutter.front_ends import graph_shape
from coastlock.inference.network import INPUT, OUTPUTS
from coastlock_training.graph import Graph
from coastlock_training.networks import Classifier, Extractor, Heads


@torch.no_grad()
def to_onnx(
    network: Classifier,
    scaling: FeaturesFrontEnd | None = None,
    metadata: Mapping[str, object] | None = None,
) -> bytes:
    """Inputs to probabilities and domain weights, with the temperature folded in.

    With `scaling`, the inputs are a table's own rows. Each value of `metadata` is kept as JSON.
    """
    graph = Graph(INPUT, ["cell", *(graph_shape(scaling) if scaling else network.shape)])
    inputs, usable = _scaled(graph, scaling) if scaling else (INPUT, None)
    domains, classes = len(network.fixed_weights), network.classes
    if network.weighted:
        weights = graph.node("Softmax", _branch(graph, inputs, *network.weighted))
    else:
        zeros = torch.zeros(domains, network.shape[0] * network.shape[1])
        weights = _dense(graph, graph.node("Flatten", inputs), zeros, network.fixed_weights)
    logits = _branch(graph, inputs, network.shared, network.heads, 1 / network.temperature.item())
    if network.heads.count > 1:
        # Two small products in place of a broadcast and a reduction, which are slow on few classes.
        spread = np.eye(domains).repeat(classes, axis=1)
        weighted = graph.node("Mul", logits, graph.node("MatMul", weights, spread))
        logits = graph.node("MatMul", weighted, np.tile(np.eye(classes), (domains, 1)))
    if usable:
        logits = graph.node("Where", graph.node("Flatten", usable), logits, 0.0)
    outputs = (graph.node("Softmax", logits), ("cell", classes)), (weights, ("cell", domains))
    texts = {key: json.dumps(value) for key, value in (metadata or {}).items()}
    model = graph.serialised(dict(zip(OUTPUTS, outputs, strict=True)), texts)
    onnx.checker.check_model(model, full_check=True)
    return model


def _scaled(graph: Graph, scaling: FeaturesFrontEnd) -> tuple[str, str]:
    """What `scaling.prepare` gives, and [cell, 1, 1] whether each row is usable."""
    node, last = graph.node, [2]
    low, high = node("ReduceMin", INPUT, last), node("ReduceMax", INPUT, last)
    is_finite = node("Equal", node("ReduceSum", node("Mul", INPUT, 0.0), last), 0.0)
    usable = node("And", is_finite, node("Less", low, high))
    if scaling.log_floor is not None:
        usable = node("And", usable, node("GreaterOrEqual", low, 0.0))
    x = node("Where", usable, INPUT, 1.0)
    if scaling.log_floor is not None:
        lowest = node("Mul", node("ReduceMax", x, last), scaling.log_floor)
        x = node("Log", node("Max", x, lowest, np.finfo(np.float32).smallest_subnormal))
    if scaling.level is None:
        x = node("Sub", x, node("ReduceMax", x, last))  # or a large level would cost the sum digits
    x = node("Sub", x, node("ReduceMean", x, last) if scaling.level is None else scaling.level)
    x = node("Clip", node("Div", x, scaling.spread), -LIMIT, LIMIT)
    if scaling.resizes:
        x = node(
            "Resize",
            *(node("Flatten", x), "", "", [scaling.bins]),
            axes=[1],
            mode="linear",
            antialias=1,
            exclude_outside=1,
            coordinate_transformation_mode="asymmetric",
        )
        x = node("Reshape", x, [0, 1, scaling.bins])
    return x, usable


def _branch(graph: Graph, inputs: str, extractor: Extractor, heads: Heads, scale: float = 1) -> str:
    """Every head's outputs side by side, [cell, head × output], a matrix product a layer."""
    x = _features(graph, inputs, extractor)
    for index, (weight, bias) in enumerate(heads.layers):
        if index == 0:
            # Features are (bin, channel) in training, and (channel, bin) here.
            bins = extractor.width // extractor.channels
            joined = weight.mT.reshape(-1, bins, extractor.channels).mT.flatten(1)
        else:
            x = graph.node("Relu", x)
            joined = torch.block_diag(*weight.mT)  # type: ignore[no-untyped-call]
        factor = scale if index == len(heads.layers) - 1 else 1
        x = _dense(graph, x, joined * factor, bias.flatten() * factor)
    return x


def _features(graph: Graph, inputs: str, extractor: Extractor) -> str:
    node, x, flat = graph.node, inputs, False
    for step in extractor.layers:
        if step.is_dense:
            x = _dense(graph, x if flat else node("Flatten", x), step.kernels.flatten(1), step.bias)
        else:
            if flat or x == inputs:
                x = node("Reshape", x, [0, step.channels_in, 1, -1])
            # ONNX Runtime runs a (1, k) Conv2d several times faster than a Conv1d.
            shape = {"strides": [1, step.layer.stride], "pads": [0, step.layer.padding] * 2}
            x = node("Conv", x, _array(step.kernels), _array(step.bias), **shape)
        x, flat = node("Relu", x), step.is_dense
        if (pool := step.layer.pool) > 1:
            x = node("MaxPool", x, kernel_shape=[1, pool], strides=[1, pool])
    return x if flat else node("Flatten", x)


def _dense(graph: Graph, x: str, weight: Tensor, bias: Tensor) -> str:
    return graph.node("Gemm", x, _array(weight), _array(bias), transB=1)


def _array(weights: Tensor) -> NDArray[np.float32]:
    array = weights.detach().numpy()
    return np.where(np.abs(array) < 1e-20, np.float32(0), array)  # denormals would slow inference
