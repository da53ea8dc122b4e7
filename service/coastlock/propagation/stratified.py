"""Rays through a level ionosphere, with no magnetic field.

Bouguer's law keeps p = n r cos(elevation) the same all along a ray. So one hop's ground range and
group path are two plain integrals, from the ground up to where n r = p:

    D = 2R ∫ p dr / (r √(n²r² − p²))        P = 2 ∫ r dr / √(n²r² − p²)
"""

from dataclasses import dataclass
from math import acos, sqrt
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from coastlock.dwell.types import Doubles, RadarGeometry
from coastlock.earth.plane import EARTH_RADIUS_KM as R
from coastlock.propagation.paths import MODES, Propagation, mirror_height_km
from coastlock.system.compiled import Doubles1, kernel

_ELEVATIONS_DEG = np.geomspace(11, 80, 300) - 10
_E_REGION_TOP_KM = 125.0
_APEX_JUMP_KM = 20.0  # neighbouring rays that turn farther apart do so in different layers
# Rays alone would give infinite power at a caustic and at the horizon; diffraction limits it.
_LEAST_KM_PER_DEG, _LEAST_GRAZING_SINE = 10.0, 0.05
_TABLE_KM = np.arange(200.0, 5000, 5)


@dataclass(frozen=True)
class Fan:
    """One hop of each ray [elevation]; NaN for those that escape."""

    elevation_deg: Doubles
    ground_km: Doubles
    group_km: Doubles
    apex_km: Doubles

    @classmethod
    def trace(
        cls,
        height_km: Doubles,
        plasma_mhz: Doubles,
        carrier_hz: float,
        elevation_deg: Doubles = _ELEVATIONS_DEG,
    ) -> Self:
        """Heights rise, in steps of a few km, and there is free space below the first."""
        radius = R + height_km
        square = (1 - (1e6 * plasma_mhz / carrier_hz) ** 2) * radius**2
        return cls(elevation_deg, *_hops(radius, square, R * np.cos(np.radians(elevation_deg))))

    def echo(self, range_km: Doubles, leg: str = "F") -> tuple[Doubles, Doubles]:
        """The equivalent height and the clutter's power in dB at each group range, by one hop.

        `leg` is `E`, `F` or `F-high`. Where several of its rays arrive, the strongest counts, and
        where none does, both are NaN. The power is the square of the flux, times the cell's area.
        """
        rise_deg = np.diff(self.elevation_deg)
        ground, group = (np.diff(km) / rise_deg for km in (self.ground_km, self.group_km))
        chosen = np.abs(np.diff(self.apex_km)) < _APEX_JUMP_KM
        chosen &= (self.apex_km[1:] < _E_REGION_TOP_KM) == (leg == "E")
        chosen &= (ground > 0) == (leg == "F-high")
        ray = np.flatnonzero(chosen)
        if not len(ray):
            return np.full((2, len(range_km)), np.nan)  # type: ignore[return-value]
        depth, delay = (np.hypot(rate[ray], _LEAST_KM_PER_DEG) for rate in (ground, group))
        elevation = np.radians(self.elevation_deg[ray])
        slant = np.cos(elevation) / np.hypot(np.sin(elevation), _LEAST_GRAZING_SINE)
        power = slant**2 / (np.sin(self.ground_km[ray] / R) * depth * delay)
        part = (range_km[:, None] - self.group_km[ray]) / np.diff(self.group_km)[ray]
        arriving = np.where((part >= 0) & (part <= 1), power, 0)
        best, cell = arriving.argmax(axis=1), np.arange(len(range_km))
        part = np.where(arriving[cell, best] > 0, part[cell, best], np.nan)
        ground_km = self.ground_km[ray[best]] + part * np.diff(self.ground_km)[ray[best]]
        return mirror_height_km(range_km, ground_km), 10 * np.log10(power[best]) + 0 * part


@kernel
def _hops(radius: Doubles1, square: Doubles1, invariants: Doubles1) -> Doubles:
    """[3, ray]: the ground range, group path and apex of each p, given n²r² at each radius."""
    found, roots = np.full((3, len(invariants)), np.nan), np.empty(len(radius))
    for ray, p in enumerate(invariants):
        above = 0  # the first level over the apex
        while above < len(radius) and square[above] > p * p:
            above += 1
        if not 0 < above < len(radius):
            continue
        for level in range(above):
            roots[level] = sqrt(square[level] - p * p)
        part = (square[above - 1] - p * p) / (square[above - 1] - square[above])
        rise = part * (radius[above] - radius[above - 1])
        # With n²r² linear across a step, the step's integral is 2 Δr over the sum of the roots.
        last, apex = 2 * rise / roots[above - 1], radius[above - 1] + rise
        arc, path = last / apex, last * apex
        for level in range(above - 1):
            middle = (radius[level + 1] + radius[level]) / 2
            step = 2 * (radius[level + 1] - radius[level]) / (roots[level + 1] + roots[level])
            arc, path = arc + step / middle, path + step * middle
        found[0, ray] = 2 * R * (acos(p / radius[0]) - acos(min(p / R, 1.0)) + p * arc)
        found[1, ray] = 2 * (sqrt(radius[0] ** 2 - p * p) - sqrt(max(R * R - p * p, 0.0)) + path)
        found[2, ray] = apex - R
    return found


class Stratified(Propagation):
    """One profile of plasma frequency, as an ionosonde gives it, taken to hold along every path.

    A mixed or bistatic path's F leg is given the height of a leg as long as the group range.
    """

    def __init__(
        self,
        height_km: Doubles,
        plasma_mhz: Doubles,
        radar: RadarGeometry,
        carrier_hz: float | None,
        time: str | None = None,
        mode: str = "F",
    ) -> None:
        super().__init__(radar, mode)
        if carrier_hz is None:
            raise ValueError("rays through a profile depend on the carrier, and none was given")
        fan = Fan.trace(height_km, plasma_mhz, carrier_hz)
        self._heights_km, _ = fan.echo(_TABLE_KM, MODES[mode].leg)

    def reflection(self, range_km: ArrayLike, steer_deg: ArrayLike) -> tuple[Doubles, Doubles]:
        hop_km = np.asarray(range_km, float) / MODES[self.mode].hops
        height_km = np.interp(hop_km, _TABLE_KM, self._heights_km, np.nan, np.nan)
        return np.asarray(height_km), np.zeros(())
