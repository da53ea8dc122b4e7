"""The scene that `coastlock demo` shows."""

import numpy as np

from coastlock.simulation.conditions import Conditions
from coastlock.simulation.layer import Layer
from coastlock.simulation.radar import Radar
from coastlock.simulation.scenes import Scene, simulate_scene, site_geometry

# An imaginary radar on the Nile, looking at Greece.
AEGEAN = site_geometry(27.0, 31.0, 330.0, grid=(96, 40), first_range_km=1280, cell_km=7)


def example_scene() -> Scene:
    """The layer stands 35 km higher than the operator thinks, and is tilted by about 1°."""
    return simulate_scene(
        np.random.default_rng(0),
        AEGEAN,
        radar=Radar(carrier_hz=14e6, prf_hz=8.0, pulses=256),
        conditions=Conditions(),
        layer=Layer(extra_height_km=35, sideways_km=14, height_slope=10),
    )
