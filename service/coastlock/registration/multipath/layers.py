"""Where E, F and the mixed paths land, given the two layers."""

from dataclasses import dataclass

import numpy as np

from coastlock.dwell.types import Doubles
from coastlock.earth.plane import Points
from coastlock.propagation.mirror import Mirror
from coastlock.registration.cells import Indices, RadarCells
from coastlock.registration.field import Field
from coastlock.registration.multipath.shares import bumps

NAMES = "E", "F", "EF", "FE"
F_PART = 0.46  # a mixed path lands about this part of the way from E's ground to F's

_GROUND_PER_GROUP = 2.15  # how fast the two legs' ground ranges close as their delays part


@dataclass(frozen=True)
class Ground:
    places: Points  # [mode, cell], in the order of NAMES
    rates: Points  # [E or F, along or across, cell], as `Cells.rates` gives them
    f_leg: Indices  # [cell]: the cell whose F path is the nearest to its mixed paths' F leg


class Layers:
    """F has a whole `Field`. E is nearly level, so its field is a sum of a few patterns."""

    def __init__(self, f: RadarCells) -> None:
        self.f, self.e = f, RadarCells(Mirror(f.path.radar, mode="E"))
        field = self.field = Field(f)
        patterns = [
            field.of(9, 0, 0),
            field.of(0, 0, 2.5),
            field.of((field.curve_km - field.curve_km.mean()) / 200, 0, 0),
            *(field.of(1.5 * bump, 0, 0) for bump in bumps(field.curve_km, 300, 4).T),
        ]
        for bump in bumps(field.across_km, 700, 3).T:
            patterns += [field.of(0, bump, 0), field.of(0, 0, 0.7 * bump)]
        self.e_patterns = np.array(patterns).T  # [coefficient, unknown]; each is standard normal
        self._e_cells = np.stack([field.at(f.every, pattern) for pattern in patterns], axis=-1)
        self._rows = np.argsort(f.axes_km[0])

    def ground(self, f_coefficients: Doubles, e_unknowns: Doubles) -> Ground:
        """A mixed path's legs share their ground, and its group range is the mean of theirs."""
        every, range_km = self.f.every, self.f.range_km
        e, e_rates = self.e.rates(every, *(self._e_cells @ e_unknowns))
        f, f_rates = self.f.rates(every, *self.field.at(every, f_coefficients))
        ef, fe, longer_km = f, e, np.zeros(len(every))
        for _ in range(2):
            longer_km += (np.abs(fe) - np.abs(ef)) / _GROUND_PER_GROUP
            ef, f_leg = self._at(f, range_km + longer_km)
            fe, _ = self._at(e, range_km - longer_km)
        # The leg back to the receiver sets the bearing.
        both = np.array([ef, fe])
        distances_km = np.abs(both)
        both *= np.array([F_PART, 1 - F_PART]) @ distances_km / distances_km
        return Ground(np.vstack([e, f, both]), np.array([e_rates, f_rates]), f_leg)

    def jacobian(self, ground: Ground, which: Indices, gradients: Points) -> Doubles:
        """[cell, F's coefficients then E's unknowns]: of what has these gradients [mode, cell]."""
        outwards = ground.places[2:, which] / np.abs(ground.places[2:, which])
        mixed = gradients[2:] / outwards
        parts = np.array([[F_PART], [1 - F_PART]])
        by_f, by_e = (parts * mixed.real.sum(axis=0) + 1j * mixed.imag) * outwards
        (e_rates, f_rates), leg = ground.rates, ground.f_leg[which]
        of_f = self.field.jacobian(which, (f_rates[:, which] * gradients[1].conj()).real)
        of_f += self.field.jacobian(leg, (f_rates[:, leg] * by_f.conj()).real)
        of_e = (e_rates[:, which] * (gradients[0] + by_e).conj()).real
        return np.hstack([of_f, np.einsum("fc,fcu->cu", of_e, self._e_cells[:, which])])

    def _at(self, places: Points, range_km: Doubles) -> tuple[Points, Indices]:
        """Each cell's beam at another range, and the cell just before that."""
        rising_km, beams = self.f.axes_km[0][self._rows], self.f.grid[1]
        row = (rising_km.searchsorted(range_km) - 1).clip(0, len(rising_km) - 2)
        part = (range_km - rising_km[row]) / np.diff(rising_km)[row]
        before, after = (self._rows[row + k] * beams + self.f.every % beams for k in (0, 1))
        return places[before] * (1 - part) + places[after] * part, before
