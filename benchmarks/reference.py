"""The yardstick for speed: the reference dwell, and the paper's network at ordinary widths."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from coastlock.dwell.types import Dwell
from coastlock.simulation.conditions import Conditions
from coastlock.simulation.layer import Layer
from coastlock.simulation.radar import Radar
from coastlock.simulation.scenarios import AEGEAN
from coastlock.simulation.scenes import simulate_scene
from coastlock_training.graph import Graph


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
    rng, graph = np.random.default_rng(0), Graph("spectra", ["cell", 1, 512])
    node = graph.node

    def layer(*shape):
        return rng.normal(0, np.prod(shape[1:]) ** -0.5, shape), np.zeros(shape[0])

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
    shares = [node("Gather", mixture, [k], axis=1) for k in range(3)]
    mixed = node("Sum", *(node("Mul", share, classifier(shared)) for share in shares))
    return graph.serialised({"probabilities": (node("Softmax", mixed), ["cell", 3])}, {})
