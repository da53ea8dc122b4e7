"""One radar watching one sector while the ionosphere drifts."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import numpy as np
from numpy.random import Generator

from coastlock.dwell.types import Dwell, RadarGeometry
from coastlock.errors import InputError
from coastlock.registration.land_mask import LandMask
from coastlock.simulation import scenes
from coastlock.simulation.conditions import Weather
from coastlock.simulation.example import AEGEAN
from coastlock.simulation.layer import Layer, draw_layer
from coastlock.simulation.orders import Order
from coastlock.simulation.radar import Radar

_RADAR = Radar(carrier_hz=15e6, prf_hz=8.0, pulses=256)

# The layer rises and tilts in slow swells: their heights, and their periods in dwells.
_HEIGHT_SWELLS_KM = (32.0, 140), (7.0, 37)
_SIDEWAYS_SWELLS_KM = (11.0, 95), (3.0, 29)
_WAVE_RADIANS_PER_DWELL = 0.25


def sample_dwell(rng: Generator, land_mask: LandMask) -> Dwell:
    """A calm dwell over a good coast, to try the product on."""
    scene = scenes.simulate_scene(rng, AEGEAN, radar=_RADAR, land_mask=land_mask)
    return replace(scene.dwell, dwell_id="simulated")


def drifting_layers(rng: Generator) -> Iterator[Layer]:
    """A layer for each dwell. Hours of a real ionosphere pass in about a hundred of them."""
    first = draw_layer(rng)
    start = rng.uniform(0, 1e4)
    for number in count():
        height_km, sideways_km = (
            sum(km * np.sin(2 * np.pi * (start + number) / period) for km, period in swells)
            for swells in (_HEIGHT_SWELLS_KM, _SIDEWAYS_SWELLS_KM)
        )
        travel = _WAVE_RADIANS_PER_DWELL * number
        waves = tuple(replace(wave, phase=wave.phase + travel) for wave in first.waves)
        yield replace(first, extra_height_km=height_km, sideways_km=sideways_km, waves=waves)


class Playback(Order):
    """An order for dwell after dwell from one radar."""

    def play(self, rng: Generator) -> Iterator[scenes.Scene]:
        if self.kind not in ("calm", "rough", "open-sea"):
            raise InputError(
                f"{self.kind} dwells have no place on the map; expected calm, rough or open-sea"
            )
        weather: Weather = "rough" if self.kind == "rough" else "calm"
        geometry, radar = self._sector(rng), self._fixed(_RADAR)
        for number, layer in enumerate(drifting_layers(rng), start=1):
            scene = scenes.simulate_scene(rng, geometry, weather=weather, radar=radar, layer=layer)
            dwell = replace(scene.dwell, dwell_id=f"simulated-{number:04}", labels=None)
            yield replace(scene, dwell=dwell)

    def _sector(self, rng: Generator) -> RadarGeometry:
        if self.site or self.kind == "open-sea":
            return self._geometry(rng)
        range_km, azimuth_deg = AEGEAN.range_km, AEGEAN.azimuth_deg
        return replace(
            AEGEAN,
            range_km=np.linspace(range_km[0], range_km[-1], self.ranges or scenes.GRID[0]),
            azimuth_deg=np.linspace(azimuth_deg[0], azimuth_deg[-1], self.beams),
        )
