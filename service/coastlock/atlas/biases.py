"""A radar's steady errors of boresight and delay, told apart from its ionosphere over many fixes.

They are two unknown constants beside the ionosphere's Gaussian process, found by generalised least
squares. Whatever the ionosphere could have done instead widens their intervals.
"""

from typing import Annotated, TypedDict

import numpy as np

from coastlock.atlas.covariance import LEGS
from coastlock.atlas.ionosphere import FittedLayer
from coastlock.atlas.observations import Observations

_PRIOR_SIGMAS = np.array([5.0, 200.0])  # degrees and km: so wide that the fixes alone decide
# Where coasts are seen, the F layer is lower than the prior's mean over whole dwells, and a site's
# climate may differ from that by this much more. The second only widens the intervals.
_LOWER_KM, _CLIMATE_SIGMA_KM = 35.0, 25.0


class Biases(TypedDict):
    """Each error is what the radar states less what is true. Intervals hold it 19 times in 20."""

    boresight_error_deg: Annotated[float, "Subtract it from `boresight_deg`."]
    boresight_interval_deg: Annotated[list[float], "Low and high."]
    delay_error_km: Annotated[float, "Subtract it from `range_km`."]
    delay_interval_km: Annotated[list[float], "Low and high."]
    calibration_fixes: Annotated[int, "How many fixes they rest on."]


def biases_of(seen: Observations) -> Biases:
    """From many hours' observations of F rays.

    An E fix would say more, but the matcher's prior holds it so tightly that it hides these errors.
    """
    information, pull, lift = np.diag(_PRIOR_SIGMAS**-2), np.zeros(2), np.zeros(2)
    if fixes := set(seen.source[seen.reach > 0]):
        layer = FittedLayer(_surest(seen), LEGS["F"], over_days=True)
        rates, higher, departures = layer.whitened_for_biases()
        information += rates.T @ rates
        pull, lift = rates.T @ departures, rates.T @ higher  # `lift` is for 1 km more of height
    covariance = np.linalg.inv(information)
    errors = covariance @ (pull + _LOWER_KM * lift)
    margins = 1.96 * np.hypot(np.sqrt(covariance.diagonal()), _CLIMATE_SIGMA_KM * covariance @ lift)
    boresight, delay = np.stack([errors, errors - margins, errors + margins], 1).round(3).tolist()
    return Biases(
        boresight_error_deg=boresight[0],
        boresight_interval_deg=boresight[1:],
        delay_error_km=delay[0],
        delay_interval_km=delay[1:],
        calibration_fixes=len(fixes),
    )


def _surest(seen: Observations) -> Observations:
    """One point of each fix and mode. How it varies away from its coast is the matcher's guess."""
    order = np.argsort(np.linalg.det(seen.root_km), kind="stable")
    _, first = np.unique((seen.source + 1j * seen.mode)[order], return_index=True)
    return seen[np.union1d(order[first], np.flatnonzero(seen.reach == 0))]
