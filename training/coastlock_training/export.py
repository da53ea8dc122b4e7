"""The network as one ONNX graph, laid out for ONNX Runtime's speed rather than traced."""

from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor

from coastlock.clutter.runtime import INPUT, OUTPUTS
from coastlock_training.networks import Classifier, Extractor, Heads

_OPSET, _IR_VERSION = 17, 8


@torch.no_grad()
def to_onnx(network: Classifier) -> bytes:
    """Inputs to probabilities and domain weights, with the temperature folded in."""
    graph = _Graph()
    domains, classes = len(network.fixed_weights), network.classes
    if network.weighted:
        domain_logits = graph.branch(*network.weighted)
        weights = graph.node("Softmax", domain_logits)
    else:
        zeros = torch.zeros(domains, network.shape[0] * network.shape[1])
        weights = graph.dense(graph.node("Flatten", INPUT), zeros, network.fixed_weights)
    logits = graph.branch(network.shared, network.heads, 1 / network.temperature.item())
    if network.heads.count > 1:
        # Two small products in place of a broadcast and a reduction, which are slow on few classes.
        spread = torch.eye(domains).repeat_interleave(classes, dim=1)
        weighted = graph.node("Mul", logits, graph.node("MatMul", weights, spread))
        logits = graph.node("MatMul", weighted, torch.eye(classes).repeat(domains, 1))
    graph.nodes.append(helper.make_node("Softmax", [logits], [OUTPUTS[0]]))
    graph.nodes.append(helper.make_node("Identity", [weights], [OUTPUTS[1]]))

    def port(name: str, *shape: int) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["cell", *shape])

    inputs = [port(INPUT, *network.shape)]
    outputs = [port(OUTPUTS[0], classes), port(OUTPUTS[1], domains)]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "coastlock", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="coastlock",
    )
    onnx.checker.check_model(model, full_check=True)
    return bytes(model.SerializeToString())


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def node(self, kind: str, *inputs: str | Tensor, **attributes: Any) -> str:
        names = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        output = f"{kind}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def dense(self, x: str, weight: Tensor, bias: Tensor) -> str:
        return self.node("Gemm", x, weight, bias, transB=1)

    def branch(self, extractor: Extractor, heads: Heads, scale: float = 1) -> str:
        """Every head's outputs side by side, [cell, head × output], a matrix product a layer."""
        x = self._features(extractor)
        for index, (weight, bias) in enumerate(heads.layers):
            if index == 0:
                # Features are (bin, channel) in training, and (channel, bin) here.
                by_bin = weight.mT.reshape(
                    -1, extractor.width // extractor.channels, extractor.channels
                )
                joined = by_bin.mT.flatten(1)
            else:
                x = self.node("Relu", x)
                joined = torch.block_diag(*weight.mT)  # type: ignore[no-untyped-call]
            factor = scale if index == len(heads.layers) - 1 else 1
            x = self.dense(x, joined * factor, bias.flatten() * factor)
        return x

    def _features(self, extractor: Extractor) -> str:
        x, flat = INPUT, False
        for step in extractor.layers:
            if step.is_dense:
                x = x if flat else self.node("Flatten", x)
                x = self.dense(x, step.kernels.flatten(1), step.bias)
            else:
                if flat or x == INPUT:
                    x = self.node("Reshape", x, torch.tensor([0, step.channels_in, 1, -1]))
                # ONNX Runtime runs a (1, k) Conv2d several times faster than a Conv1d.
                shape = {"strides": [1, step.layer.stride], "pads": [0, step.layer.padding] * 2}
                x = self.node("Conv", x, step.kernels, step.bias, **shape)
            x, flat = self.node("Relu", x), step.is_dense
            if (pool := step.layer.pool) > 1:
                x = self.node("MaxPool", x, kernel_shape=[1, pool], strides=[1, pool])
        return x if flat else self.node("Flatten", x)

    def _constant(self, value: Tensor) -> str:
        name = f"constant_{len(self.constants)}"
        array = value.detach().numpy()
        if value.is_floating_point():  # denormal weights would slow every inference
            array = np.where(np.abs(array) < 1e-20, np.float32(0), array)
        self.constants.append(numpy_helper.from_array(array, name))
        return name
