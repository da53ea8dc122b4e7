"""One radar at one moment and carrier: where each mode goes, and which of them is strongest."""

from collections.abc import Mapping
from functools import cached_property, partial
from typing import Annotated, TypedDict

import numpy as np

from coastlock.atlas.covariance import LEGS
from coastlock.atlas.entry import MODE_NAMES
from coastlock.atlas.estimate import Estimate
from coastlock.atlas.ionograms import Ionograms
from coastlock.atlas.ionosphere import FittedLayer
from coastlock.atlas.observations import Observations, Reflections, vertical_frequency_mhz
from coastlock.dwell.types import Doubles, Mask, RadarGeometry
from coastlock.earth.plane import displacement_km
from coastlock.propagation.paths import MODES

_STEP_KM, _STEP_S, _STEP_LOG_CARRIER = 100.0, 300.0, 0.1  # that count as equally far
_UNTRIED_FREQUENCY = 0.05  # so far below those of the fixes, another mode may be the strongest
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


class FittedLayers:
    """The ionosphere of each leg, fitted when it is first needed."""

    def __init__(self, seen: Mapping[str, Observations]) -> None:
        self.seen = seen
        self._fitted: dict[str, FittedLayer] = {}

    def __getitem__(self, leg: str) -> FittedLayer:
        if leg not in self._fitted:
            self._fitted[leg] = FittedLayer(self.seen[leg], LEGS[leg])
        return self._fitted[leg]

    @cached_property
    def strongest(self) -> dict[str, Observations]:
        """For each mode that fixes saw, where it was the strongest, even with no fix of its own."""
        seen = Observations.joined(list(self.seen.values()))
        return {
            name: seen[seen.reach == 1 + index]
            for index, name in enumerate(MODE_NAMES)
            if ((seen.reach == 1 + index) | ((seen.mode == index) & (seen.reach > 0))).any()
        }


class Moment:
    """It keeps what it has worked out."""

    def __init__(
        self,
        radar: RadarGeometry,
        carrier_hz: float,
        time_s: float,
        layers: FittedLayers,
        ionograms: Ionograms | None,
    ) -> None:
        self._setting, self._layers = (radar, carrier_hz, time_s), layers
        self._ionograms = ionograms
        self._estimates: dict[str, Estimate] = {}

    @property
    def modes(self) -> list[str]:
        """Those that have been seen, and F."""
        return [name for name in MODE_NAMES if name == "F" or name in self._layers.strongest]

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
        if not mode:
            self._allow_for_two_hops(found, chosen == modes.index("F"))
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

    def _allow_for_two_hops(self, found: Doubles, by_one_hop: Mask) -> None:
        """Widen the radius where two hops may reach, and no fix has seen that one is stronger."""
        if not (seen := self._layers.strongest.get("F")):
            return
        lowest_mhz = np.exp(seen.frequency.min() - _UNTRIED_FREQUENCY)
        untried = by_one_hop & (vertical_frequency_mhz(self._setting[1], found[0]) < lowest_mhz)
        if untried.any():
            range_km, steer_deg, lat, lon, radius_km = found[:5, untried]
            *place, other_km, _, _ = self._estimate("2F").placed(range_km, steer_deg)
            apart_km = np.abs(displacement_km(lat, lon, *place))
            found[4, untried] = np.fmax(radius_km, apart_km + other_km)

    def _estimate(self, mode: str) -> Estimate:
        if mode not in self._estimates:
            leg = MODES[mode].leg
            at = partial(self._layers[leg].at, ionograms=self._ionograms if leg == "F" else None)
            self._estimates[mode] = Estimate(*self._setting, mode, at)
        return self._estimates[mode]

    def _strength(self, mode: str, range_km: Doubles, steer_deg: Doubles) -> Doubles:
        """Greater the nearer, in place, carrier and time, it was seen to be the strongest."""
        if not (seen := self._layers.strongest.get(mode)):
            return np.full(len(range_km), -1e9 - (mode != "F"))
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
        steps += (
            np.abs(np.log(vertical_frequency_mhz(carrier_hz, seen.hop_km)) - seen.frequency)
            / _STEP_LOG_CARRIER
        )
        steps += np.abs(time_s - seen.time_s) / _STEP_S
        return np.asarray(-steps.min(axis=1)[cell])
