"""The chance that a fit of several ways misplaces the dwell's cells, as learned from traced
dwells."""

from dataclasses import dataclass

import numpy as np

from coastlock.dwell.types import Doubles

WRONG_KM = 11.0  # a mean error over the cells that one path dominates
MOST_RISK = 0.3
# Where the ways share nearly every cell, there is no one position to get wrong. Each mode has its
# own, and the cell's radius takes in them all. So the fit need only be close, and beyond doubt.
_SHARED, _CLOSE_KM, _BEYOND_DOUBT = 0.13, 12.0, 0.08

# As `python -m benchmarks.mode_risk` prints them.
_WEIGHTS = np.array([2.69, 0.06, 0.93, 0.68, -0.13, -0.09, -0.15, -7.04])


@dataclass(frozen=True)
class Signs:
    """Means over the cells, each weighted by the chance that one path dominates it."""

    radius_km: float  # of the way that the cell is given to
    mistaken_km: float  # the error to expect from giving it to the wrong way
    rival_km: float  # and from the chance that another fit is the right one
    wrong: float  # the chance that the way's chart is far off there
    by_hops: float  # the chance that it comes by two hops
    dominated: float  # the mean of those weights themselves
    prior_cost: float  # of the least likely way

    @property
    def terms(self) -> Doubles:
        """Those of the log odds of a wrong fix."""
        return np.array(
            [
                np.log(self.radius_km / 2 + self.mistaken_km / 2 + 1),
                np.log(self.mistaken_km + 2),
                np.log(self.rival_km + 3),
                np.log(self.wrong + 0.02),
                np.log(self.dominated + 0.02),
                np.log(max(self.prior_cost, 0) + 5),
                self.by_hops,
                1,
            ]
        )

    @property
    def risk(self) -> float:
        return float(1 + np.tanh(self.terms @ _WEIGHTS / 2)) / 2

    @property
    def are_safe(self) -> bool:
        is_close = self.radius_km + self.rival_km < _CLOSE_KM and self.wrong < _BEYOND_DOUBT
        return self.risk < MOST_RISK or (self.dominated < _SHARED and is_close)
