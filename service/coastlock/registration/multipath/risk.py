"""The chance that a fit of two ways together misplaces the dwell's cells, as learned from traced
dwells."""

from dataclasses import dataclass

import numpy as np

from coastlock.dwell.types import Doubles

WRONG_KM = 11.0  # a mean error over the cells that one path dominates
MOST_RISK = 0.2
# Whatever the other signs say. The high way can be bent to much, so it must fit more closely.
_MOST_UNEXPLAINED, _MOST_UNEXPLAINED_BY_HIGH, _MANY_CELLS = 0.3, 0.2, 0.1

# As `python -m benchmarks.mode_risk` prints them.
_WEIGHTS = np.array([2.47, 4.18, 4.98, 0.33, 0.83, 0.22, 1.82, 1.2, -8.87])


@dataclass(frozen=True)
class Signs:
    """The first three are errors to expect, as means over the cells that one way dominates."""

    loose_km: float  # in that way's place
    mistaken_km: float  # from taking it for the other way
    rival_km: float  # from the chance that another fit is the right one
    unexplained: float  # the part of the balance's variance near the coast
    foreign: float  # the part of the worst range that shows ground of no known mode
    moving: float  # the part of the cells that are given to E although they shift
    by_high: float  # the part that is given to the high way
    leap_hz: float  # the largest step in the shift along range
    mixed: float  # the mixed paths' share of the echo
    prior_cost: float
    hops: int

    @property
    def terms(self) -> Doubles:
        """Those of the log odds of a wrong fix."""
        expected_km = self.loose_km + self.mistaken_km / 2 + self.rival_km
        return np.array(
            [
                np.log(expected_km + 1),
                self.moving,
                self.foreign,
                np.log(self.unexplained + 0.03),
                np.log(max(self.prior_cost, 0) + 5),
                np.log(self.leap_hz + 0.03),
                self.mixed,
                self.hops - 1,
                1,
            ]
        )

    @property
    def risk(self) -> float:
        return float(1 + np.tanh(self.terms @ _WEIGHTS / 2)) / 2

    @property
    def are_safe(self) -> bool:
        most = _MOST_UNEXPLAINED_BY_HIGH if self.by_high > _MANY_CELLS else _MOST_UNEXPLAINED
        return bool(self.risk < MOST_RISK and self.unexplained < most)
