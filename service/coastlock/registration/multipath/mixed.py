"""Where the mixed paths land, given the ground of E and that of F."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from coastlock.dwell.types import Doubles
from coastlock.earth.plane import Points
from coastlock.registration.multipath.ways import Way
from coastlock.system.compiled import Doubles1, Indices1, Points2, inner, kernel

F_PART = 0.46  # a mixed path lands about this part of the way from E's ground to F's

_GROUND_PER_GROUP = 2.15  # how fast the two legs' ground ranges close as their delays part


@dataclass(frozen=True)
class Mixed:
    """Arrays are [EF or FE, cell]."""

    places: Points
    land: Doubles  # by the chart
    gradients: Points  # of that

    @classmethod
    def of(cls, e: Way, f: Way) -> Self:
        """The two legs share their ground, and the group range is their mean."""
        cells, range_km = f.cells, f.cells.axes_km[0]
        by_e, by_f = (way.places.reshape(cells.grid) for way in (e, f))
        places = _mixed(by_e, by_f, range_km, np.argsort(range_km))
        land, gradients = zip(
            *(f.matcher.chart.share(cells.every, at) for at in places), strict=True
        )
        return cls(places, np.array(land), np.array(gradients))

    def gradients_by_layer(self) -> Points:
        """[E or F, cell]: of the two paths' mean land share, by that layer's place.

        Both legs set a mixed path's distance, and the leg back sets its bearing.
        """
        outwards = self.places[0] / np.abs(self.places[0])
        own, parts = self.gradients[::-1] * outwards.conj() / 2, np.array([[1 - F_PART], [F_PART]])
        return np.asarray((parts * own.real.sum(axis=0) + 1j * own.imag) * outwards)


@kernel
def _mixed(e: Points2, f: Points2, range_km: Doubles1, rows: Indices1) -> Points:
    """`rows` puts the ranges in ascending order."""
    found, beams = np.empty((2, e.size), np.complex128), e.shape[1]
    for beam in range(beams):
        before_e = before_f = 0
        for row in rows:
            ef, fe, longer_km = f[row, beam], e[row, beam], 0.0
            f_km, e_km = np.sqrt(ef.real**2 + ef.imag**2), np.sqrt(fe.real**2 + fe.imag**2)
            for _ in range(2):
                longer_km += (e_km - f_km) / _GROUND_PER_GROUP
                ef, before_f = _at(f, beam, range_km, rows, before_f, range_km[row] + longer_km)
                fe, before_e = _at(e, beam, range_km, rows, before_e, range_km[row] - longer_km)
                f_km, e_km = np.sqrt(ef.real**2 + ef.imag**2), np.sqrt(fe.real**2 + fe.imag**2)
            distance_km = F_PART * f_km + (1 - F_PART) * e_km
            found[0, row * beams + beam] = ef * (distance_km / f_km)
            found[1, row * beams + beam] = fe * (distance_km / e_km)
    return found


@inner
def _at(
    places: Points2, beam: int, range_km: Doubles1, rows: Indices1, before: int, wanted_km: float
) -> tuple[complex, int]:
    """A beam's place at any range, and the rank of the range before that, from a guess at it."""
    while before < len(rows) - 2 and range_km[rows[before + 1]] < wanted_km:
        before += 1
    while before > 0 and range_km[rows[before]] > wanted_km:
        before -= 1
    near, far = rows[before], rows[before + 1]
    part = (wanted_km - range_km[near]) / (range_km[far] - range_km[near])
    return places[near, beam] * (1 - part) + places[far, beam] * part, before
