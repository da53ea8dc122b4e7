"""A user's choice of dwell, with everything left open drawn at random."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from numpy.random import Generator

from coastlock.dwell.types import Doubles, Dwell, RadarGeometry
from coastlock.errors import InputError
from coastlock.simulation import scenes
from coastlock.simulation.cells import PAPER_RADAR, paper_domain
from coastlock.simulation.radar import Radar, draw_radar
from coastlock.simulation.variety import Kind, draw_setting


@dataclass(frozen=True)
class Order:
    kind: Kind | Literal["open-sea", "cells"]
    site: tuple[float, float, float] | None  # latitude, longitude, boresight
    ranges: int | None
    beams: int
    radar: Mapping[str, Any]  # the fields of Radar that are fixed

    def simulate(self, rng: Generator) -> tuple[Dwell, dict[str, Doubles]]:
        """The dwell, and its truth as further variables for its file."""
        match self.kind:
            case "cells":
                radar = self._fixed(PAPER_RADAR)
                return paper_domain(rng, radar.pulses, self.ranges or 1000, radar), {}
            case "unusual" | "surface-wave":
                setting = draw_setting(rng, self.kind)
                dwell = replace(setting, radar=self._fixed(setting.radar)).simulate(rng)
                return dwell, {"true_land_share": setting.land_share}
            case _:
                scene = scenes.simulate_scene(
                    rng,
                    self._geometry(rng),
                    weather="rough" if self.kind == "rough" else "calm",
                    radar=self._fixed(draw_radar(rng)),
                )
                return scene.dwell, scene.truth.variables()

    def _geometry(self, rng: Generator) -> RadarGeometry:
        grid = (self.ranges or scenes.GRID[0], self.beams)
        if self.site is None:
            return scenes.draw_geometry(rng, "sea" if self.kind == "open-sea" else "coast", grid)
        if not abs(self.site[0]) <= 90:
            raise InputError(f"the site's latitude is {self.site[0]:g}; expected -90 to 90")
        return scenes.site_geometry(*self.site, grid=grid)

    def _fixed(self, drawn: Radar) -> Radar:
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
