"""The network as one ONNX graph, laid out for ONNX Runtime's speed rather than traced."""

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from torch import Tensor

from coastlock.inference.network import INPUT, OUTPUTS
from coastlock_training.graph import Graph
from coastlock_training.networks import Classifier, Extractor, Heads


@torch.no_grad()
def to_onnx(network: Classifier) -> bytes:
    """Inputs to probabilities and domain weights, with the temperature folded in."""
    graph = Graph(INPUT, ["cell", *network.shape])
    domains, classes = len(network.fixed_weights), network.classes
    if network.weighted:
        weights = graph.node("Softmax", _branch(graph, *network.weighted))
    else:
        zeros = torch.zeros(domains, network.shape[0] * network.shape[1])
        weights = _dense(graph, graph.node("Flatten", INPUT), zeros, network.fixed_weights)
    logits = _branch(graph, network.shared, network.heads, 1 / network.temperature.item())
    if network.heads.count > 1:
        # Two small products in place of a broadcast and a reduction, which are slow on few classes.
        spread = np.eye(domains).repeat(classes, axis=1)
        weighted = graph.node("Mul", logits, graph.node("MatMul", weights, spread))
        logits = graph.node("MatMul", weighted, np.tile(np.eye(classes), (domains, 1)))
    outputs = (graph.node("Softmax", logits), ("cell", classes)), (weights, ("cell", domains))
    model = graph.serialised(dict(zip(OUTPUTS, outputs, strict=True)))
    onnx.checker.check_model(model, full_check=True)
    return model


def _branch(graph: Graph, extractor: Extractor, heads: Heads, scale: float = 1) -> str:
    """Every head's outputs side by side, [cell, head × output], a matrix product a layer."""
    x = _features(graph, extractor)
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


def _features(graph: Graph, extractor: Extractor) -> str:
    node, x, flat = graph.node, INPUT, False
    for step in extractor.layers:
        if step.is_dense:
            x = _dense(graph, x if flat else node("Flatten", x), step.kernels.flatten(1), step.bias)
        else:
            if flat or x == INPUT:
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
