"""One radar at one moment and carrier: where each mode goes, and which of them is strongest."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, TypedDict

import numpy as np

from coastlock.atlas.covariance import LEGS
from coastlock.atlas.entry import STRONGEST
from coastlock.atlas.estimate import Estimate
from coastlock.atlas.ionosphere import Ionosphere
from coastlock.atlas.observations import MODE_NAMES, Observations, Reflections
from coastlock.dwell.types import Doubles, RadarGeometry
from coastlock.propagation.paths import MODES

# Steps from where a mode was seen; and how many it counts for that it was not the strongest there.
_STEP_KM, _STEP_S, _STEP_FREQUENCY, _WEAKER_STEPS = 100.0, 300.0, 0.1, 5.0
_CELL = 50.0, 2.0  # km and degrees, within which one mode is the strongest


class Points(TypedDict):
    """Each has a value for each point. What was not given is NaN or null where no ray goes."""

    range_km: Annotated[Doubles, "Group range."]
    azimuth_deg: Annotated[Doubles, "Steer angle from boresight."]
    lat: Annotated[Doubles, "WGS84."]
    lon: Annotated[Doubles, "WGS84."]
    error95_km: Annotated[Doubles, "The radius that holds the true position 19 times in 20."]
    virtual_height_km: Annotated[Doubles, "The height of the equivalent mirror."]
    virtual_height_sigma_km: Annotated[Doubles, "Its standard deviation."]
    mode: Annotated[list[str | None], "The path that the answer is for."]


class Layers:
    """The ionosphere of each leg, fitted when it is first needed."""

    def __init__(self, seen: Mapping[str, Observations]) -> None:
        self.seen = seen
        self._fitted: dict[str, Ionosphere] = {}

    def __getitem__(self, leg: str) -> Ionosphere:
        if leg not in self._fitted:
            self._fitted[leg] = Ionosphere(self.seen[leg], LEGS[leg])
        return self._fitted[leg]

    @cached_property
    def by_mode(self) -> dict[str, Observations]:
        """What fixes saw of each mode that they saw at all."""
        parts = {name: self.seen[MODES[name].leg] for name in MODE_NAMES}
        parts = {
            name: o[(o.mode == MODE_NAMES.index(name)) & (o.reach > 0)] for name, o in parts.items()
        }
        return {name: part for name, part in parts.items() if len(part)}


class Moment:
    """It keeps what it has worked out."""

    def __init__(
        self, radar: RadarGeometry, carrier_hz: float, time_s: float, layers: Layers
    ) -> None:
        self._setting, self._layers = (radar, carrier_hz, time_s), layers
        self._estimates: dict[str, Estimate] = {}

    @property
    def modes(self) -> list[str]:
        """Those that have been seen, and F."""
        return [name for name in MODE_NAMES if name == "F" or name in self._layers.by_mode]

    @np.errstate(all="ignore")
    def locate(
        self, first: Doubles, second: Doubles, mode: str | None, *, from_ground: bool
    ) -> Points:
        """From latitudes and longitudes, or else from ranges and steer angles."""
        modes, found = [mode] if mode else self.modes, np.full((7, len(first)), np.nan)
        chosen, best = np.full(len(first), -1), np.full(len(first), -np.inf)
        for index, name in enumerate(modes):
            estimate = self._estimate(name)
            coordinates = estimate.to_radar(first, second) if from_ground else (first, second)
            columns = np.stack([*coordinates, *estimate.placed(*coordinates)])
            strength = self._strength(name, *coordinates) if len(modes) > 1 else 0
            strength = np.where(np.isfinite(columns).all(axis=0), strength, -np.inf)
            wins = strength > best
            np.copyto(found, columns, where=wins)
            chosen[wins], best[wins] = index, strength[wins]
        range_km, azimuth_deg, lat, lon, radius_km, height_km, sigma_km = found
        return Points(
            range_km=range_km.round(4) if from_ground else first,
            azimuth_deg=azimuth_deg.round(6) if from_ground else second,
            lat=first if from_ground else lat.round(6),
            lon=second if from_ground else lon.round(6),
            error95_km=radius_km.round(3),
            virtual_height_km=height_km.round(2),
            virtual_height_sigma_km=sigma_km.round(2),
            mode=np.array([*modes, None])[chosen].tolist(),
        )

    def _estimate(self, mode: str) -> Estimate:
        if mode not in self._estimates:
            self._estimates[mode] = Estimate(*self._setting, mode, self._layers[MODES[mode].leg])
        return self._estimates[mode]

    def _strength(self, mode: str, range_km: Doubles, steer_deg: Doubles) -> Doubles:
        """Greater the nearer, in place, frequency and time, it was seen to be the strongest."""
        if (seen := self._layers.by_mode.get(mode)) is None:
            return np.full(len(range_km), -1e9)
        down, across = (
            np.nan_to_num(x).clip(-90, 9000) // step + 0.5
            for x, step in zip((range_km, steer_deg), _CELL, strict=True)
        )
        cells, cell = np.unique(down.clip(1) + 1j * across.clip(-45, 45), return_inverse=True)
        _, carrier_hz, time_s = self._setting
        here = Reflections.of(
            mode, time_s, carrier_hz, cells.real * _CELL[0], cells.imag * _CELL[1]
        )
        steps = np.abs(here.place_km[:, None] - seen.place_km) / _STEP_KM
        steps += np.abs(here.frequency[:, None] - seen.frequency) / _STEP_FREQUENCY
        steps += np.abs(time_s - seen.time_s) / _STEP_S
        return np.asarray(-(steps + _WEAKER_STEPS * (seen.reach != STRONGEST)).min(axis=1)[cell])
