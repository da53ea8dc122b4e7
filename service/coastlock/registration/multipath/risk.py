"""The chance that a fit of two ways together misplaces the dwell's cells, as learned from traced
dwells."""

from dataclasses import dataclass

import numpy as np

from coastlock.dwell.types import Doubles

WRONG_KM = 11.0  # a mean error over the cells that one path dominates
MOST_RISK = 0.2

_WEIGHTS = np.array([2.8, 0.6, 3.8, 2.7, 0.2, 0.9, 10, -13.0])


@dataclass(frozen=True)
class Signs:
    """The first three are errors to expect, as means over the cells that one way dominates."""

    loose_km: float  # in that way's place
    mistaken_km: float  # from taking it for the other way
    rival_km: float  # from the chance that another fit is the right one
    unexplained: float  # the part of the balance's variance near the coast
    foreign: float  # the part of the worst range that shows ground of no known mode
    moving: float  # the part of the cells that are given to the low way although they shift
    passing: float  # the part that is given to the mixed paths without both E and F
    prior_cost: float
    coast_cells: int

    @property
    def terms(self) -> Doubles:
        """Those of the log odds of a wrong fix."""
        expected_km = self.loose_km + self.mistaken_km / 2 + self.rival_km
        return np.array(
            [
                np.log(expected_km + 1),
                np.log(self.coast_cells + 20),
                self.moving,
                self.foreign,
                np.log(self.unexplained + 0.03),
                np.log(max(self.prior_cost, 0) + 5),
                self.passing,
                1,
            ]
        )

    @property
    def are_safe(self) -> bool:
        return bool(self.terms @ _WEIGHTS < np.log(MOST_RISK / (1 - MOST_RISK)))
