"""The traced dwells that `coastlock simulate` and the demo ask for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import count
from time import monotonic
from typing import Any

import numpy as np
from numpy.random import Generator

from coastlock.dwell.types import Dwell, RadarGeometry
from coastlock.errors import InputError
from coastlock.simulation.radar import Radar
from coastlock.simulation.scenarios import AEGEAN, PLAYED_RADAR, Playback
from coastlock.simulation.scenes import Scene
from coastlock.simulation.traced.ionosphere import Ionosphere, Wave
from coastlock.simulation.traced.kinds import carrier_for_skip, draw_watch
from coastlock.simulation.traced.profiles import Climatology, Profile
from coastlock.simulation.traced.watch import TracedScene, Watch

_RETUNE = timedelta(minutes=15)
_SKIP_MARGIN_KM, _FURTHER_MARGIN_KM, _SECOND_HOP_KM = 150.0, 30.0, 1200.0
_WIDEST_STEER_DEG = 55.0


def example_scene() -> TracedScene:
    """A winter's day over Greece, with small waves, and a hint that is 50 km too low."""
    time = datetime(2024, 1, 15, 10, tzinfo=UTC)
    waves = Wave(0.4, 320.0, 160.0, 140.0), Wave(2.0, 1800.0, 190.0, 450.0)
    site = AEGEAN.site_lat, AEGEAN.site_lon
    ionosphere = Ionosphere(site, time, Climatology(time, solar_flux=150.0), waves)
    geometry = replace(AEGEAN, virtual_height_km=230.0)
    return Watch(ionosphere, time, geometry, Radar(17e6, 8.0, 256)).scene(np.random.default_rng(0))


@dataclass(frozen=True)
class TracedScenario(Playback):
    """Its kind is one of `kinds.KINDS`."""

    profiles: Sequence[Profile] = ()
    sectors: int = 1  # that are played in turn

    def simulate(self, rng: Generator) -> tuple[Dwell, dict[str, Any]]:
        watch = draw_watch(
            rng, self.kind, site=self.site, grid=self.grid, profiles=self.profiles, radar=self.fixed
        )
        scene = watch.scene(rng)
        return scene.dwell, scene.truth.variables()

    def play(self, rng: Generator) -> Iterator[Scene]:
        """The ionosphere starts at the kind's own date and hour, and moves at the clock's pace.

        The sectors lie side by side, and each has its own carrier unless one was chosen.
        """
        sector = self.sector(rng)
        if self.kind == "two-hop":
            sector = replace(sector, range_km=sector.range_km + _SECOND_HOP_KM)
        watch = draw_watch(
            rng,
            self.kind,
            sector=sector,
            profiles=self.profiles,
            radar=lambda drawn: self.fixed(replace(PLAYED_RADAR, carrier_hz=drawn.carrier_hz)),
        )
        sectors, start = _side_by_side(watch.geometry, self.sectors), monotonic()
        carriers = {0: (watch.time, watch.radar.carrier_hz)}  # by sector, with when each was chosen
        for number in count(1):
            turn, time = (number - 1) % len(sectors), watch.time
            if number > 1:
                time += timedelta(seconds=monotonic() - start)
            if turn not in carriers or time - carriers[turn][0] > _RETUNE:
                hops = 2 if self.kind == "two-hop" else 1
                skip_km = (sector.range_km[0] - _SKIP_MARGIN_KM - turn * _FURTHER_MARGIN_KM) / hops
                carriers[turn] = (
                    time,
                    self.radar.get("carrier_hz")
                    or carrier_for_skip(watch.ionosphere, time, sectors[turn], skip_km),
                )
            scene = watch.at(time, sectors[turn], carriers[turn][1]).scene(rng)
            dwell = replace(scene.dwell, dwell_id=f"simulated-{number:04}", labels=None)
            yield replace(scene, dwell=dwell)


def _side_by_side(first: RadarGeometry, sectors: int) -> list[RadarGeometry]:
    """That sector, then one more to its left and to its right in turn."""
    width_deg = float(np.ptp(first.azimuth_deg)) + 0.5
    if (
        sectors > 1
        and np.abs(first.azimuth_deg).max() + sectors // 2 * width_deg > _WIDEST_STEER_DEG
    ):
        raise InputError(
            f"{sectors} sectors of {width_deg:.0f}° reach beyond {_WIDEST_STEER_DEG:.0f}° from "
            "boresight; expected fewer --sectors or --beams"
        )
    steps = ((-1) ** n * ((n + 1) // 2) for n in range(sectors))
    return [replace(first, azimuth_deg=first.azimuth_deg + step * width_deg) for step in steps]
