"""A radar's steady errors of boresight and delay, told apart from its ionosphere over many fixes.

They are two unknown constants beside the ionosphere's Gaussian process, found by generalised least
squares. Whatever the ionosphere could have done instead widens their intervals.
"""

from dataclasses import replace
from typing import Annotated, TypedDict

import numpy as np

from coastlock.atlas.covariance import LEGS
from coastlock.atlas.ionosphere import FittedLayer
from coastlock.atlas.observations import Observations

_PRIOR_SIGMAS = np.array([5.0, 200.0])  # degrees and km: so wide that the fixes alone decide
# Where coasts are seen, the F layer is lower than the prior's mean over whole dwells, and a site's
# climate may differ from that by this much more. The second only widens the intervals.
_LOWER_KM, _CLIMATE_SIGMA_KM = 35.0, 25.0
_MATCHER_SIGMAS_KM = np.array([60.0, 7.0])  # roughly its prior's, of the height and the push
_AVERAGED = "place_km", "range_km", "hop_km", "frequency", "values_km", "root_km", "bias_rates"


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
        keys = np.where(seen.reach > 0, seen.source + 1j * seen.mode, -1)
        coasts = [_at_coast(seen[keys == key]) for key in np.unique(keys[keys != -1])]
        layer = FittedLayer(
            Observations.joined([*coasts, seen[keys == -1]]), LEGS["F"], over_days=True
        )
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


def _at_coast(seen: Observations) -> Observations:
    """One point for a fix: the mean of its surest, since the rest are the matcher's guess.

    The matcher's prior holds a fix back from following an error, the more so the less sure it is.
    """
    weights = np.linalg.det(seen.root_km) ** -2
    weights /= weights.sum()
    point = replace(
        seen[[weights.argmax()]],
        **{name: np.tensordot(weights, getattr(seen, name), 1)[None] for name in _AVERAGED},
        steepness_km=weights @ seen.steepness_km[:, None],
    )
    held_back = np.eye(2) + point.root_km @ point.root_km.mT / _MATCHER_SIGMAS_KM**2
    return replace(point, bias_rates=np.linalg.solve(held_back, point.bias_rates))
