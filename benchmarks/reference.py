"""The yardstick for speed: the reference dwell, and the paper's network at ordinary widths."""

from dataclasses import replace
from itertools import count, pairwise

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from coastlock.dwell.types import Dwell
from coastlock.simulation.conditions import Conditions
from coastlock.simulation.example import AEGEAN
from coastlock.simulation.layer import Layer
from coastlock.simulation.radar import Radar
from coastlock.simulation.scenes import simulate_scene


def scene_dwell(ranges: int = 128, beams: int = 32, bins: int = 512) -> Dwell:
    """A 51 s dwell over the Aegean. The default size is the reference dwell, 8 MiB of float32."""
    geometry = replace(
        AEGEAN,
        range_km=np.linspace(1200, 2100, ranges + 2)[1:-1],
        azimuth_deg=np.linspace(-9, 9, beams + 2)[1:-1],
        beamwidth_deg=18 / (beams + 1),
    )
    scene = simulate_scene(
        np.random.default_rng(0),
        geometry,
        radar=Radar(carrier_hz=15e6, prf_hz=bins / 51.2, pulses=bins),
        conditions=Conditions(clutter_to_noise_db=50),
        layer=Layer(extra_height_km=25, sideways_km=-10),
    )
    return replace(scene.dwell, labels=None)


def reference_graph() -> bytes:
    """MSADGN on [cell, 1, 512] with random weights, which run as fast as trained ones.

    Two extractors of Conv1d 16-32-64-128 (kernel 5, stride 2); three classifiers and a domain
    classifier of 4096-256-128-3.
    """
    rng, names, nodes, weights = np.random.default_rng(0), count(), [], []

    def node(operator, *inputs, **attributes):
        nodes.append(helper.make_node(operator, inputs, [f"v{next(names)}"], **attributes))
        return nodes[-1].output[0]

    def constant(array):
        weights.append(numpy_helper.from_array(array, f"w{next(names)}"))
        return weights[-1].name

    def layer(*shape):
        values = rng.normal(0, np.prod(shape[1:]) ** -0.5, shape).astype(np.float32)
        return constant(values), constant(np.zeros(shape[0], np.float32))

    def extractor():
        x = "spectra"
        for before, after in pairwise([1, 16, 32, 64, 128]):
            x = node("Relu", node("Conv", x, *layer(after, before, 5), strides=[2], pads=[2, 2]))
        return node("Flatten", x)

    def classifier(x):
        for before, after in pairwise([4096, 256, 128]):
            x = node("Relu", node("Gemm", x, *layer(after, before), transB=1))
        return node("Gemm", x, *layer(3, 128), transB=1)

    shared, mixture = extractor(), node("Softmax", classifier(extractor()))
    shares = [node("Gather", mixture, constant(np.array([k])), axis=1) for k in range(3)]
    mixed = node("Sum", *(node("Mul", share, classifier(shared)) for share in shares))
    output = node("Softmax", mixed)
    graph = helper.make_graph(
        nodes,
        "reference",
        [helper.make_tensor_value_info("spectra", TensorProto.FLOAT, ["cell", 1, 512])],
        [helper.make_tensor_value_info(output, TensorProto.FLOAT, ["cell", 3])],
        weights,
    )
    opset = helper.make_opsetid("", 17)
    return helper.make_model(graph, opset_imports=[opset], ir_version=8).SerializeToString()
