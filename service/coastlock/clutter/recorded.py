"""The Bragg front end's work on each cell, recorded as a graph and run on a device."""

from functools import cache
from typing import Any

import numpy as np

from coastlock.clutter.centring import Centring
from coastlock.clutter.channels import BINS, channels
from coastlock.clutter.graph import Graph
from coastlock.clutter.resample import factors
from coastlock.dwell.types import Floats
from coastlock.inference.devices import Processor, ort
from coastlock.inference.resident import Resident, padding


def channels_on(
    processor: Processor, centring: Centring, noise: Floats, together: Floats | None
) -> tuple[Resident, Floats]:
    """What `channels` gives. The inputs stay on the device, for the network."""
    cells, step_hz = centring.starts.size, centring.wide_hz[1] - centring.wide_hz[0]
    band, resampling = factors(centring.power, centring.axis, centring.wide_hz, step_hz)
    feeds = {
        "band": band,
        "resampling": resampling,
        "starts": centring.starts[..., None],
        "noise": noise,
        "together": together,
        "padding": np.array(padding(cells), np.int64),
    }
    with processor.running():
        session = _session(processor, neighbours=together is not None)
        binding = session.io_binding()
        for port in session.get_inputs():
            binding.bind_cpu_input(port.name, np.asarray(feeds[port.name], order="C"))
        binding.bind_output("inputs", processor.name)
        binding.bind_output("echoes", "cpu")
        binding.synchronize_inputs()
        session.run_with_iobinding(binding)
        binding.synchronize_outputs()
        inputs, echoes = binding.get_outputs()
        return Resident(inputs, cells), np.array(echoes.numpy())


def channels_graph(*, neighbours: bool) -> bytes:
    graph, grid = Graph(), ("range", "azimuth")
    wide = graph.input("band", [*grid, "source"]) @ graph.input("resampling", ["source", "wide"])
    windows = graph.input("starts", [*grid, 1], np.int64) + np.arange(BINS)
    arguments: Any = (  # stand-ins for arrays
        graph.node("GatherElements", wide, windows, axis=2),
        graph.input("noise", [*grid, 1]),
        graph.input("together", []) if neighbours else None,
    )
    inputs: Any
    echoes: Any
    inputs, echoes = channels(*arguments)
    padded = graph.node("Pad", inputs, graph.input("padding", [6], np.int64))
    return graph.serialised(
        {"inputs": (padded, ["cell", "channel", BINS]), "echoes": (echoes, [*grid, 4])}
    )


@cache
def _session(processor: Processor, *, neighbours: bool) -> ort.InferenceSession:
    return processor.open(channels_graph(neighbours=neighbours), any_size=True)
