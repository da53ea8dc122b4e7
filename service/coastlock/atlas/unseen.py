"""What the process cannot know: the fixes' own guesses, and steps that none of them has seen.

Away from its coast, a fix is the matcher's guess at one curve. That error does not average away
over ranges or visits, so these variances are added to the process's, and never conditioned.
"""

import numpy as np

from coastlock.atlas.covariance import Leg, Variability
from coastlock.atlas.observations import Observations, Reflections
from coastlock.dwell.types import Doubles

# These are fitted, as the process is, but for the last share. Shares are of standard deviations.
_FIX_SHARE, _CHANGE_SHARE, _STEEP_SHARE, _PUSH_SHARE, _DISPUTE_SHARE = 0.82, 0.23, 0.8, 0.65, 1.0
# How fast a known height is lost with `frequency`; what is added to that towards lower ones; and
# what each km adds by which the height climbs that way, as it does just above a lower layer.
_LOSS_KM, _BELOW_KM, _CUSP_GAIN, _MOST_CLIMB_KM = 28.0, 15.0, 0.75, 300.0
_SLIDES = 6.1e-05, 9.8e-06  # of an ionogram in `frequency`, by km and by second
_LEAST_WIDENING, _TAILS, _TAILS_S, _ACTIVITY_POWER = 1.1, 0.16, 1600.0, 0.031

_WAVE_TAILS = 1.0  # ten minutes of fixes often understate a large wave
_FAR_TAILS, _FAR_KM = 0.22, 70.0  # a margin for gradients that the simulator lacks
_SAME, _NEAR = 0.02, 0.05  # of `frequency`
_SURE_KM, _RECENT_S = 6.0, 1800.0  # errors and ages under these weigh about alike
_OUTWEIGHED_S = 240.0


class Unseen:
    """Of one leg's observations, which must be of one point or more."""

    def __init__(self, seen: Observations, leg: Leg) -> None:
        self._seen, self._size = seen, min(leg.size, 1)
        self._variances = (seen.root_km**2).sum(axis=2).T
        self._weights = 1 / (self._variances + _SURE_KM**2)

        # Fixes may differ by a tilt or a wave, but their ionograms should have one shape.
        height_km, weights = seen.values_km[:, 0], self._weights[0]
        apart = (seen.frequency[:, None] - seen.frequency) / _SAME
        off_km = height_km - _mean(height_km, np.exp(-(apart**2 / 2).clip(max=60)) * weights)
        self._dispute_km = off_km - _mean(off_km, (seen.source[:, None] == seen.source) * weights)

    def variances(
        self, points: Reflections, height_km: Doubles, slope_km: Doubles, steepness_km: Doubles
    ) -> Doubles:
        """[2, point], in km²: of the estimated heights, and of the push."""
        seen = self._seen
        below = seen.frequency - points.frequency[:, None]
        apart_s = np.abs(points.time_s[:, None] - seen.time_s)
        apart_km = np.abs(points.place_km[:, None] - seen.place_km)
        slides = (_SLIDES[0] * apart_km) ** 2 + (_SLIDES[1] * apart_s) ** 2
        # A height is no surer than the surest that was seen, and what may lie between the two.
        cusp_km = _BELOW_KM + _CUSP_GAIN * (-slope_km[:, None]).clip(0, _MOST_CLIMB_KM)
        between = _LOSS_KM**2 * (below**2 + slides)
        between += (cusp_km * (below + np.sqrt(slides)).clip(0)) ** 2
        between = self._size**2 * between + (_STEEP_SHARE * steepness_km[:, None]) ** 2 * slides
        change_km = _CHANGE_SHARE * (height_km[:, None] - seen.values_km[:, 0])
        height = (_FIX_SHARE**2 * self._variances[0] + change_km**2 + between).min(axis=1)

        near = np.exp(-np.abs(below) / _NEAR - apart_s / _RECENT_S)
        height += _DISPUTE_SHARE**2 * _mean(self._dispute_km**2, near * self._weights[0])
        push = _PUSH_SHARE**2 * _mean(self._variances[1], near * self._weights[1])
        return np.stack([height, push])

    def widening(self, variability: Variability) -> Doubles:
        """[point]: of the process's errors, whose tails grow with age, distance and waves."""
        points, seen = variability.points, self._seen
        age_s = np.abs(points.time_s[:, None] - seen.time_s).min(axis=1)
        away_km = np.abs(points.place_km[:, None] - seen.place_km).min(axis=1)
        activity = variability.activity[0].clip(1)
        tails = -(_TAILS + _WAVE_TAILS * (1 - 1 / activity)) * np.expm1(-age_s / _TAILS_S)
        tails = np.maximum(tails, -_FAR_TAILS * np.expm1(-((away_km / _FAR_KM) ** 2)))
        return np.asarray(_LEAST_WIDENING * (1 + tails) * activity**_ACTIVITY_POWER)


def if_right(points: Reflections, seen: Observations, misses_km: Doubles) -> Doubles:
    """[2, point], in km²: a fix that was left out may yet be right, until later ones outweigh it.

    `misses_km` [2, seen] is how far those are from the estimate, and zero for the rest.
    """
    apart_s = np.abs(points.time_s[:, None] - seen.time_s)
    weights = np.exp((apart_s.min(axis=1, keepdims=True) - apart_s) / _OUTWEIGHED_S)
    return np.stack([_mean(km**2, weights) for km in misses_km])


def _mean(values: Doubles, weights: Doubles) -> Doubles:
    """Of [point] values, for each row of weights."""
    return np.asarray(weights @ values / weights.sum(axis=1).clip(np.finfo(float).tiny))
