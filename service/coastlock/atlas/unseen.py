"""What a smooth process cannot know: an ionogram's steps, and the fixes that miss them.

Away from its coast, a fix is the matcher's guess at one curve. That error does not average away
over ranges or visits, so these variances are added to the process's, and never conditioned.
"""

import numpy as np

from coastlock.atlas.covariance import Leg, Variability
from coastlock.atlas.observations import Observations, Reflections
from coastlock.dwell.types import Doubles

# How fast a known height is lost with `frequency`, as the curves of `curves.npz` have it: either
# way; what each km of climb towards lower frequencies adds on that side; and the most there.
_LOSS_KM, _CUSP_GAIN, _MOST_BELOW_KM = 90.0, 6.0, 650.0
# The rest are fitted to ray-traced watches, for the smallest radii that hold 95 % of the truth.
_CHANGE_GAIN, _PUSH_SHARE = 1.7, 0.27
_SLIDES = 7.4e-5, 1.1e-5, 0.069  # of an ionogram in `frequency`: by km, second and the hop's log
_SAME, _NEAR, _CUSP_REACH = 0.02, 0.05, 0.08  # of `frequency`
_SURE_KM, _RECENT_S = 6.0, 1800.0  # errors and ages under these weigh about alike
_TAILS, _TAILS_S, _ACTIVITY_POWER = 0.3, 1200.0, 0.035
_OUTWEIGHED_S = 240.0
WIDEST = 1 + _TAILS  # the `widening` where nothing is known


class Unseen:
    """Of one leg's observations, which must be of one point or more."""

    def __init__(self, seen: Observations, leg: Leg) -> None:
        self._seen, self._size = seen, min(leg.size, 1)
        self._variances = (seen.root_km**2).sum(axis=2).T
        self._weights = 1 / (self._variances + _SURE_KM**2)
        apart = (seen.frequency[:, None] - seen.frequency) ** 2 / 2

        # A height that climbs towards lower frequencies is retarded by a layer just beneath.
        climb_km = (-seen.steepness_km).clip(0, _MOST_BELOW_KM)
        climb_km = _mean(climb_km, np.exp(-apart / _CUSP_REACH**2))
        self._below_km = (_LOSS_KM + _CUSP_GAIN * climb_km).clip(max=_MOST_BELOW_KM)

        # Fixes may differ by a tilt or a wave, but their ionograms should have one shape.
        height_km, weights = seen.values_km[:, 0], self._weights[0]
        off_km = height_km - _mean(height_km, np.exp(-apart / _SAME**2) * weights)
        self._dispute_km = off_km - _mean(off_km, (seen.source[:, None] == seen.source) * weights)

    def variances(self, points: Reflections, height_km: Doubles) -> Doubles:
        """[2, point], in km²: of the estimated heights, and of the push."""
        seen = self._seen
        below = seen.frequency - points.frequency[:, None]
        apart_s = np.abs(points.time_s[:, None] - seen.time_s)
        apart_km = np.abs(points.place_km[:, None] - seen.place_km)
        hops = np.log(points.hop_km)[:, None] - np.log(seen.hop_km)
        slide = np.sqrt(np.tensordot(np.square(_SLIDES), np.square([apart_km, apart_s, hops]), 1))
        # A height is no surer than the surest that was seen, and what may lie between the two.
        gaps = np.stack([below + slide, below - slide])
        between_km = self._size * gaps * np.where(gaps > 0, self._below_km, _LOSS_KM)
        change_km = _CHANGE_GAIN * (height_km[:, None] - seen.values_km[:, 0])
        # Between an earlier fix and a later one, a change over time was seen and is not a guess.
        is_between = (seen.time_s.min() < points.time_s) & (points.time_s < seen.time_s.max())
        change_km *= np.exp(-apart_s * is_between[:, None] / _OUTWEIGHED_S)
        height = (self._variances[0] + change_km**2 + between_km**2).min(axis=2).mean(axis=0)

        near = np.exp(-np.abs(below) / _NEAR - apart_s / _RECENT_S)
        height += _mean(self._dispute_km**2, near * self._weights[0])
        push = _PUSH_SHARE**2 * _mean(self._variances[1], near * self._weights[1])
        return np.stack([height, push])

    def widening(self, variability: Variability) -> Doubles:
        """[point]: of the process's errors, whose tails are heavy under waves and with age."""
        age_s = np.abs(variability.points.time_s[:, None] - self._seen.time_s).min(axis=1)
        by_waves = variability.activity[0].clip(1) ** _ACTIVITY_POWER
        return np.asarray((WIDEST - _TAILS * np.exp(-age_s / _TAILS_S)) * by_waves)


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
