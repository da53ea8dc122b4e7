"""One radar under one ionosphere: its dwell and its truth, for any time, sector and carrier."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from coastlock.dwell.types import Doubles, Dwell, Floats, RadarGeometry
from coastlock.earth.land_mask import LandMask
from coastlock.errors import InputError
from coastlock.propagation.mirror import Mirror
from coastlock.simulation.conditions import Conditions
from coastlock.simulation.fields import GroundField, from_db, log_uniform, phasor
from coastlock.simulation.noise import noise_samples
from coastlock.simulation.radar import Radar, Samples
from coastlock.simulation.scenes import Scene, footprint_land_share
from coastlock.simulation.surfaces import land_echo, sea_echo_of
from coastlock.simulation.traced.ionosphere import Ionosphere
from coastlock.simulation.traced.paths import MODES, Antenna, Paths, find_paths
from coastlock.simulation.traced.rays import strongest
from coastlock.simulation.traced.truth import TracedTruth

_FAINTEST_POWER = 0.1  # over the noise in one bin; a fainter path's echo is not made
_CELL_KM = 12.0  # turns the conditions' scale into a distance


@dataclass(frozen=True)
class TracedScene(Scene):
    truth: TracedTruth


@dataclass(frozen=True)
class Watch:
    """A radar at one moment. `at` gives it at another, in another sector or on another carrier.

    The conditions' clutter-to-noise ratio is that of the median cell that any ray reaches. Their
    shifts, modes and grazing angle go unused, since the rays give these.
    """

    ionosphere: Ionosphere
    time: datetime
    geometry: RadarGeometry
    radar: Radar
    conditions: Conditions = field(default_factory=Conditions)
    antenna: Antenna = field(default_factory=Antenna)
    land_mask: LandMask = field(default_factory=LandMask.world)
    fading: GroundField | None = None  # slow changes of gain that the rays do not explain

    def at(
        self,
        time: datetime | None = None,
        geometry: RadarGeometry | None = None,
        carrier_hz: float | None = None,
    ) -> "Watch":
        """The same radar and ionosphere, with what is given changed."""
        radar = replace(self.radar, carrier_hz=carrier_hz or self.radar.carrier_hz)
        return replace(
            self, time=time or self.time, geometry=geometry or self.geometry, radar=radar
        )

    @cached_property
    def paths(self) -> Paths:
        """Every path to the dwell's cells, with its power over the noise in one bin."""
        paths, conditions = self._find(self.geometry), self.conditions
        if not len(paths.cell):
            return paths
        ranges, beams = self._grid
        gain_db = -conditions.range_decay_db * (paths.cell // beams) / ranges
        if self.fading:
            gain_db += conditions.ionosphere.fading_spread_db * self.fading.at(paths.ground)
        power = paths.power * from_db(gain_db)
        cells = np.bincount(paths.cell, power)
        gain = from_db(conditions.clutter_to_noise_db) / np.median(cells[cells > 0])
        return replace(paths, power=gain * power)

    @cached_property
    def truth(self) -> TracedTruth:
        """The geometry alone, which costs no spectra."""
        return TracedTruth.of(self.paths, self._land_share, self.ionosphere.plane, self._grid)

    def scene(self, rng: Generator) -> TracedScene:
        """The labelled dwell, with its truth."""
        radar, noise = self.radar, self.conditions.noise
        heard = self.paths.power > _FAINTEST_POWER
        samples = noise_samples(rng, self._grid, radar, noise)
        if heard.any():
            paths = self.paths[heard]
            echoes = self._echoes(rng, paths, self._land_share[heard])
            cells = samples.reshape(radar.looks, -1, radar.pulses)
            for path, cell in enumerate(paths.cell):
                cells[:, cell] += echoes[:, path]
            samples = cells.reshape(samples.shape)
        time = self.time.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        dwell = Dwell(*radar.spectra(samples), self.geometry, self.truth.labels, time=time)
        return TracedScene(dwell, self.truth)

    def locate(
        self, range_km: ArrayLike, steer_deg: ArrayLike, mode: str | None = None
    ) -> tuple[Doubles, Doubles]:
        """The true latitude and longitude of any coordinates, which broadcast.

        Each is that of the mode's strongest path, or of any mode's; NaN where there is none.
        """
        if mode not in (None, *MODES):
            raise InputError(f"the mode is {mode!r}; expected one of {', '.join(MODES)}")
        ranges, steers = np.broadcast_arrays(np.asarray(range_km, float), steer_deg)
        if not (ranges.size and np.isfinite(ranges).all() and (np.abs(steers) <= 90).all()):
            raise InputError("expected one or more finite ranges, and steer angles within ±90°")
        points = replace(self.geometry, range_km=ranges.reshape(1, -1), azimuth_deg=steers.ravel())
        paths = self._find(points)
        if mode:
            paths = paths[paths.mode == MODES.index(mode)]
        paths = paths[strongest(paths.cell, paths.power)]
        place = np.full((2, ranges.size), np.nan)
        place[:, paths.cell] = self.ionosphere.plane.to_lat_lon(paths.ground)
        return place[0].reshape(ranges.shape), place[1].reshape(ranges.shape)

    @property
    def _grid(self) -> tuple[int, int]:
        return len(self.geometry.range_km), len(self.geometry.azimuth_deg)

    def _find(self, geometry: RadarGeometry) -> Paths:
        return find_paths(self.ionosphere, self.time, self.radar.carrier_hz, geometry, self.antenna)

    @cached_property
    def _land_share(self) -> Doubles:
        """[path]: of each one's own footprint."""
        paths, plane = self.paths, self.ionosphere.plane
        if not len(paths.cell):
            return np.zeros(0)
        row, beam = np.divmod(paths.cell, self._grid[1])
        cells = Mirror(self.geometry)  # for their sizes alone
        along = paths.along * cells.range_cell_km[row]
        across = paths.across * cells.beamwidth_deg[beam]
        return footprint_land_share(
            lambda u, v: plane.to_lat_lon(paths.ground + u * along + v * across), self.land_mask
        )

    def _echoes(self, rng: Generator, paths: Paths, land_share: Doubles) -> Samples:
        """[look, path, pulse]. Each path sees the wind and the terrain of its own ground."""
        radar, conditions, land = self.radar, self.conditions, self.conditions.land
        count = len(land_share)

        def ground_field(scale: float = 1.0) -> Doubles:
            scale_km = scale * _CELL_KM * max(conditions.scale_cells, 0.1)
            return GroundField.draw(rng, scale_km).at(paths.ground)

        def amplitude(share: Doubles) -> Floats:
            return np.asarray(np.sqrt(share.clip(0) * paths.power / radar.pulses), "f")[:, None]

        texture = 0.8 * rng.standard_normal(count) + 0.6 * ground_field(1 / 3)
        land_level = from_db(land.level_db + land.texture_db * texture)
        sea = sea_echo_of(rng, radar, conditions.sea, paths.grazing_deg, ground_field)
        echo = amplitude(1 - land_share) * sea
        echo += amplitude(land_share * land_level) * land_echo(rng, (count,), radar, land)

        # Irregularities too small to trace make the phase wander about the rays' steady shift.
        wobble = 2 * np.pi * radar.seconds / log_uniform(rng, 15, 150)
        weights = [conditions.ionosphere.wobble_rad / 2 * ground_field() for _ in range(2)]
        rates = np.column_stack([2 * np.pi * paths.shift_hz, *weights]).astype("f")
        return echo * phasor(rates @ np.array([radar.seconds, np.sin(wobble), np.cos(wobble)], "f"))
