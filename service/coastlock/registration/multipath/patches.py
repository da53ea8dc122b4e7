"""A dwell in patches, one range deep and a sector wide, and the steps in its echo between them."""

import numpy as np
from numpy.typing import ArrayLike

from coastlock.dwell.types import Doubles
from coastlock.registration.cells import Indices
from coastlock.registration.multipath.balance import Balance
from coastlock.system.compiled import Doubles3, kernel

_SECTOR_KM, _MOST_SECTORS, _FEWEST_BEAMS = 110.0, 6, 4
_MOST_BANDS = 128
_STEP_BANDS = 3  # on each side of a step
_SPECKLE, _TEXTURE = 0.9, 0.2  # of the power's logarithm: in one cell, and between wide patches
_USUAL_SLOPE = -2.5e-3  # of that logarithm, per km
_WRONG_GAIN = 0.6  # the step that a coast may leave in that logarithm


class Patches:
    """Bands run outwards. Arrays are [band, sector]."""

    def __init__(self, axes_km: tuple[Doubles, Doubles], balance: Balance) -> None:
        range_km, across_km = axes_km
        sectors = min(np.ptp(across_km) / _SECTOR_KM, len(across_km) / _FEWEST_BEAMS, _MOST_SECTORS)
        band, sector = _groups(range_km, _MOST_BANDS), _groups(across_km, max(round(sectors), 1))
        self.shape = band.max() + 1, sector.max() + 1
        self.of_cell: Indices = (band[:, None] * self.shape[1] + sector).ravel()
        band_km = np.bincount(band, range_km) / np.bincount(band)
        usable = balance.usable
        values = usable, balance.level, balance.land, balance.shift_hz
        sums = np.array([self._sums(part * usable) for part in values])
        sums[1] -= _USUAL_SLOPE * band_km[:, None] * sums[0]
        # Into each band from those before it: the power's step in standard deviations, that step
        # itself, and the shift's in Hz.
        self.surprise, self.rise, self.leap_hz = _steps(sums)

    def _sums(self, values: ArrayLike) -> Doubles:
        """Of [cell] values."""
        return (
            np.bincount(self.of_cell, np.asarray(values, float)).reshape(self.shape).astype(float)
        )


def _groups(axis: Doubles, most: int) -> Indices:
    return np.asarray(axis.argsort().argsort() * min(most, len(axis)) // len(axis))


@kernel
def _steps(sums: Doubles3) -> Doubles3:
    """An edge slants with any tilt, so each sector has its own, with its neighbours' help."""
    _, bands, sectors = sums.shape
    found, sides = np.zeros((3, bands, sectors)), np.zeros((2, 4))
    for sector in range(sectors):
        steps = np.zeros((bands, 4))  # the power's variance, then the steps of the three sums
        for band in range(1, bands):
            sides[:] = 0.0
            for row in range(max(band - _STEP_BANDS, 0), min(band + _STEP_BANDS, bands)):
                for other in range(max(sector - 1, 0), min(sector + 2, sectors)):
                    for k in range(4):
                        weight = 1.0 if other == sector else 0.7
                        sides[int(row >= band), k] += weight * sums[k, row, other]
            if min(sides[0, 0], sides[1, 0]) > 2:
                steps[band, 0] = _SPECKLE**2 * (1 / sides[0, 0] + 1 / sides[1, 0]) + _TEXTURE**2
                for k in range(1, 4):
                    steps[band, k] = sides[1, k] / sides[1, 0] - sides[0, k] / sides[0, 0]
        for band in range(1, bands):
            variance, rise, more_land, leap_hz = steps[band]
            if variance == 0:
                continue
            before, after = steps[max(band - 1, 0)], steps[min(band + 1, bands - 1)]
            if rise * (rise - before[1]) >= 0 and rise * (rise - after[1]) >= 0:
                found[0, band, sector] = rise / np.sqrt(variance + (_WRONG_GAIN * more_land) ** 2)
                found[1, band, sector] = rise
            if abs(leap_hz) >= max(abs(before[3]), abs(after[3])):
                # A steep slope goes on to either side, and a step does not.
                first, last = max(band - _STEP_BANDS - 1, 0), min(band + _STEP_BANDS + 1, bands - 1)
                found[2, band, sector] = abs(leap_hz - (steps[first, 3] + steps[last, 3]) / 2)
    return found
