"""Where each mode of a pair lands, given the heights of its two ways."""

from dataclasses import dataclass

import numpy as np

from coastlock.dwell.types import Doubles
from coastlock.earth.plane import Points
from coastlock.registration.cells import RadarCells
from coastlock.registration.field import Field
from coastlock.registration.multipath.pairs import Pair
from coastlock.system.compiled import Doubles1, Indices1, Points2, inner, kernel

F_PART = 0.46  # a mixed path lands about this part of the way from E's ground to F's

_GROUND_PER_GROUP = 2.15  # how fast the two legs' ground ranges close as their delays part


@dataclass(frozen=True)
class Ground:
    places: Points  # [mode, cell], in the order of the pair's names
    rates: Points  # [low or high, along or across, cell], as `Cells.rates` gives them


class Layers:
    """The high way has a whole `Field`. The low one's is a sum of a few patterns."""

    def __init__(
        self, pair: Pair, low: RadarCells, high: RadarCells, field: Field, height_km: float
    ) -> None:
        """`height_km` is the low way's expected one."""
        self.pair, self.low, self.high, self.field = pair, low, high, field
        self._along_km = height_km - low.base_km.mean()
        sigma_km, push_km, wave_km = pair.low_sigmas_km
        patterns = [field.of(sigma_km, 0, 0), field.of(0, 0, push_km)]
        patterns += [field.of(wave_km * bump, 0, 0) for bump in _bumps(field.curve_km, 400, 3).T]
        for bump in _bumps(field.across_km, 900, 2).T:
            patterns += [field.of(0, wave_km * bump, 0), field.of(0, 0, push_km * bump / 3)]
        self.patterns = np.array(patterns).T  # [coefficient, unknown]; each is standard normal
        # [unknown, along or across, cell]
        self.in_cells = np.array([field.at(high.every, pattern) for pattern in patterns])
        # The low way strays so little from its level that its places are linear in the unknowns.
        self.level, self._low_rates = low.rates(low.every, np.full(1, self._along_km), np.zeros(1))
        self._rows = np.argsort(high.axes_km[0])

    def low_coefficients(self, unknowns: Doubles) -> Doubles:
        return np.asarray(self.field.of(self._along_km, 0, 0) + self.patterns @ unknowns)

    def ground(self, coefficients: Doubles, unknowns: Doubles) -> Ground:
        every = self.high.every
        along, across = np.tensordot(unknowns, self.in_cells, 1)
        low = self.level + self._low_rates[0] * along + self._low_rates[1] * across
        high, rates = self.high.rates(every, *self.field.at(every, coefficients))
        places = [low, high]
        if self.pair.mixes:
            e, f = (ground.reshape(self.high.grid) for ground in places)
            places += list(_mixed(e, f, self.high.axes_km[0], self._rows))
        return Ground(np.array(places), np.array([self._low_rates, rates]))

    def rates(self, ground: Ground, which: Indices1, gradients: Points) -> Doubles:
        """[low or high, along or across, cell]: of what has these gradients [mode, cell]."""
        own = gradients[:2]
        if self.pair.mixes:
            # Both legs set a mixed path's distance, and the leg back sets its bearing.
            outwards = ground.places[2, which] / np.abs(ground.places[2, which])
            mixed = gradients[:1:-1] * outwards.conj()
            parts = np.array([[1 - F_PART], [F_PART]])
            own = own + (parts * mixed.real.sum(axis=0) + 1j * mixed.imag) * outwards
        return np.asarray((ground.rates[..., which] * own[:, None].conj()).real)


def _bumps(x_km: Doubles, scale_km: float, most: int) -> Doubles:
    """[x, bump]: a basis for a smooth random function of unit variance."""
    scale_km = max(scale_km, np.ptp(x_km) / most)
    count = int(np.ptp(x_km) / scale_km) + 2
    centres_km = (x_km.min() + x_km.max()) / 2 + (np.arange(count) - (count - 1) / 2) * scale_km
    basis = np.exp(-(((x_km[:, None] - centres_km) / scale_km) ** 2))
    return np.asarray(basis / np.linalg.norm(basis, axis=1, keepdims=True))


@kernel
def _mixed(e: Points2, f: Points2, range_km: Doubles1, rows: Indices1) -> Points:
    """[EF or FE, cell]. The two legs share their ground, and the group range is their mean.

    `rows` puts the ranges in ascending order.
    """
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
