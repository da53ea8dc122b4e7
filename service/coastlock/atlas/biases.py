"""A radar's steady errors of boresight and delay, told apart from its ionosphere over many fixes.

They are two unknown constants beside the ionosphere's Gaussian process, found by generalised least
squares. Whatever the ionosphere could have done instead widens their intervals.
"""

from collections.abc import Mapping
from typing import Annotated, TypedDict

import numpy as np

from coastlock.atlas.covariance import LEGS
from coastlock.atlas.ionosphere import Ionosphere
from coastlock.atlas.observations import Observations

_PRIOR_SIGMAS = np.array([5.0, 200.0])  # degrees and km: so wide that the fixes alone decide
_POINTS_OF_EACH = 3


class Biases(TypedDict):
    """Each error is what the radar states less what is true. Intervals hold it 19 times in 20."""

    boresight_error_deg: Annotated[float, "Subtract it from `boresight_deg`."]
    boresight_interval_deg: Annotated[list[float], "Low and high."]
    delay_error_km: Annotated[float, "Subtract it from `range_km`."]
    delay_interval_km: Annotated[list[float], "Low and high."]
    calibration_fixes: Annotated[int, "How many fixes they rest on."]


def biases_of(by_leg: Mapping[str, Observations]) -> Biases:
    """From the observations of many hours."""
    information, pull, fixes = np.diag(_PRIOR_SIGMAS**-2), np.zeros(2), set()
    for leg, seen in by_leg.items():
        if seen.share.any():
            layer = Ionosphere(_surest(seen), LEGS[leg], over_days=True)
            rates, departures = layer.whitened_for_biases()
            information, pull = information + rates.T @ rates, pull + rates.T @ departures
            fixes |= set(seen.source[seen.share > 0])
    covariance = np.linalg.inv(information)
    errors, margins = covariance @ pull, 1.96 * np.sqrt(covariance.diagonal())
    boresight, delay = np.stack([errors, errors - margins, errors + margins], 1).round(3).tolist()
    return Biases(
        boresight_error_deg=boresight[0],
        boresight_interval_deg=boresight[1:],
        delay_error_km=delay[0],
        delay_interval_km=delay[1:],
        calibration_fixes=len(fixes),
    )


def _surest(seen: Observations) -> Observations:
    """Each fix's points nearest its coast, where the matcher's own prior had least say."""
    doubt = np.linalg.det(seen.root_km)
    is_surer = (doubt[:, None] > doubt) & (seen.source[:, None] == seen.source)
    return seen[(is_surer.sum(axis=1) < _POINTS_OF_EACH) | (seen.share == 0)]
