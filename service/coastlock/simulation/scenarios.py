"""What `coastlock simulate` asks of the mirror, with everything left open drawn at random."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np
from numpy.random import Generator

from coastlock.dwell.types import Doubles, Dwell, RadarGeometry
from coastlock.earth.land_mask import LandMask
from coastlock.errors import InputError
from coastlock.simulation import scenes
from coastlock.simulation.conditions import Weather
from coastlock.simulation.domains import PAPER_RADAR, draw_setting, paper_domain
from coastlock.simulation.layer import Layer, draw_layer
from coastlock.simulation.radar import Radar, draw_radar
from coastlock.simulation.scenes import site_geometry

# An imaginary radar on the Nile, looking at Greece.
AEGEAN = site_geometry(27.0, 31.0, 330.0, grid=(96, 40), first_range_km=1280, cell_km=7)


@dataclass(frozen=True)
class Scenario:
    kind: str
    site: tuple[float, float, float] | None  # latitude, longitude, boresight
    ranges: int | None
    beams: int
    radar: Mapping[str, Any]  # the fields of Radar that are fixed

    def __post_init__(self) -> None:
        if self.site and not abs(self.site[0]) <= 90:
            raise InputError(f"the site's latitude is {self.site[0]:g}; expected -90 to 90")
        if self.site and not np.isfinite(self.site).all():
            raise InputError(f"the site is {self.site}; expected three finite numbers")

    @property
    def grid(self) -> tuple[int, int]:
        return self.ranges or scenes.GRID[0], self.beams

    def simulate(self, rng: Generator) -> tuple[Dwell, dict[str, Doubles]]:
        """The dwell, and its truth as further variables for its file."""
        match self.kind:
            case "cells":
                radar = self.fixed(PAPER_RADAR)
                return paper_domain(rng, radar.pulses, self.ranges or 1000, radar), {}
            case "unusual" | "surface-wave":
                setting = draw_setting(rng, self.kind)
                dwell = replace(setting, radar=self.fixed(setting.radar)).simulate(rng)
                return dwell, {"true_land_share": setting.land_share}
            case _:
                scene = scenes.simulate_scene(
                    rng,
                    self._geometry(rng),
                    weather="rough" if self.kind == "rough" else "calm",
                    radar=self.fixed(draw_radar(rng)),
                )
                return scene.dwell, scene.truth.variables()

    def _geometry(self, rng: Generator) -> RadarGeometry:
        at_sea = self.kind == "open-sea"
        if self.site is None:
            return scenes.draw_geometry(rng, "sea" if at_sea else "coast", self.grid)
        geometry = scenes.site_geometry(*self.site, grid=self.grid)
        if at_sea and (share := scenes.land_in_view(geometry, LandMask.world(), 100)):
            raise InputError(
                f"{share:.2%} of this site's sector is land; "
                "--kind open-sea expects none, so choose another --site or leave it out"
            )
        return geometry

    def fixed(self, drawn: Radar) -> Radar:
        """The drawn radar, with the settings that were chosen."""
        # A chosen number of pulses keeps the drawn dwell time, so the lines stay resolved.
        if "pulses" in self.radar and self.kind != "cells":
            drawn = replace(drawn, prf_hz=drawn.resolution_hz * self.radar["pulses"])
        elif "prf_hz" in self.radar and self.kind != "cells":
            drawn = replace(
                drawn, pulses=max(16, round(self.radar["prf_hz"] / drawn.resolution_hz))
            )
        radar = replace(drawn, **self.radar)
        low_hz, high_hz = radar.crop_hz
        if (
            min(high_hz, radar.prf_hz / 2) - max(low_hz, -radar.prf_hz / 2)
            < 4 * radar.resolution_hz
        ):
            raise InputError(f"a crop from {low_hz:g} to {high_hz:g} Hz leaves too few bins")
        return radar


PLAYED_RADAR = Radar(carrier_hz=15e6, prf_hz=8.0, pulses=256)

# The layer rises and tilts in slow swells: their heights, and their periods in dwells.
_HEIGHT_SWELLS_KM = (32.0, 140), (7.0, 37)
_SIDEWAYS_SWELLS_KM = (11.0, 95), (3.0, 29)
_WAVE_RADIANS_PER_DWELL = 0.25


def sample_dwell(rng: Generator, land_mask: LandMask) -> Dwell:
    """A calm dwell over a good coast, to try the product on."""
    scene = scenes.simulate_scene(rng, AEGEAN, radar=PLAYED_RADAR, land_mask=land_mask)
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


class Playback(Scenario):
    """A scenario of dwell after dwell from one radar."""

    def play(self, rng: Generator) -> Iterator[scenes.Scene]:
        if self.kind not in ("calm", "rough", "open-sea"):
            raise InputError(
                f"{self.kind} dwells have no place on the map; expected a sky-wave kind"
            )
        weather: Weather = "rough" if self.kind == "rough" else "calm"
        geometry, radar = self.sector(rng), self.fixed(PLAYED_RADAR)
        for number, layer in enumerate(drifting_layers(rng), start=1):
            scene = scenes.simulate_scene(rng, geometry, weather=weather, radar=radar, layer=layer)
            dwell = replace(scene.dwell, dwell_id=f"simulated-{number:04}", labels=None)
            yield replace(scene, dwell=dwell)

    def sector(self, rng: Generator) -> RadarGeometry:
        """Where the played radar looks: at Greece, unless the site or the kind says otherwise."""
        if self.site or self.kind == "open-sea":
            return self._geometry(rng)
        range_km, azimuth_deg = AEGEAN.range_km, AEGEAN.azimuth_deg
        return replace(
            AEGEAN,
            range_km=np.linspace(range_km[0], range_km[-1], self.grid[0]),
            azimuth_deg=np.linspace(azimuth_deg[0], azimuth_deg[-1], self.beams),
        )
