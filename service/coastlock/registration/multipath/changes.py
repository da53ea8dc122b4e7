"""Where the blend is likely to change, by the range and by the echo's power and shift.

The low way meets its layer at a grazing angle, so its power is smooth until it sinks below the
horizon. The high way sets in at its skip edge, where it is focused, and its layer moves faster.
"""

import numpy as np

from coastlock.dwell.types import Doubles
from coastlock.registration.multipath.pairs import HIGH, LOW, Pair
from coastlock.registration.multipath.patches import Patches

# The distances over which each change happens once, if the power and the shift show nothing.
_DRIFT_KM, _ONSET_KM, _END_KM, _PASSING_KM, _LEAP_KM = 130.0, 1e4, 200.0, 25.0, 4e4
# The drift is so much faster near a dwell's first range, and at the low way's horizon.
_NEAR_KM, _FOCUSED, _GRAZING = 100.0, 3.0, 0.5
_SURE_STEP, _LEAP_HZ = 5.5, 0.35  # the power's is in standard deviations
# The odds of a change at a sure step in the power: an onset, an end and a leap; and in the shift.
_ONSET_ODDS, _END_ODDS, _LEAP_ODDS, _SHIFT_ODDS = 25.0, 4.0, 0.13, 0.25
# The distances over which one unit of each sign makes odds of e to 1.
_BRIGHT_KM, _SUNK_KM, _SKIPPED_KM, _MOVING_KM, _NEARER_KM = 200.0, 200.0, 80.0, 30.0, 150.0
_USUAL_SWING = 0.5  # of the power's logarithm about its trend
_LEAD = 8.0  # a sign tells which way leads, and little of by how much
_STILL_HZ, _STILL = 0.08, 0.5
_OFFSET_HZ, _OFFSET_TRUST = 0.25, 0.3


def odds_of_change(pair: Pair, patches: Patches) -> tuple[Doubles, Doubles]:
    """Those [band, sector, kind] of `Pair.changes`, and those [band, blend] of lasting."""
    range_km = patches.range_km
    step_km, into_km = np.diff(range_km, prepend=range_km[0]), range_km - range_km[0]
    first_km, last_km = pair.horizon_km
    sinking = ((range_km - first_km) / (last_km - first_km)).clip(0, 3)
    is_near, is_far = into_km < pair.skip_km, sinking > 0
    swing = _swing(patches, first_km)
    bright, dim = (np.clip(sign * swing - _USUAL_SWING, 0, 2) for sign in (1, -1))
    ends = step_km * (sinking**2 / _END_KM + is_far * dim / _SUNK_KM)

    sure = 1 / (1 + np.exp(2 * (_SURE_STEP - np.abs(patches.surprise))))
    rises, falls = sure * (patches.rise > 0), sure * (patches.rise < 0)
    leaps = _SHIFT_ODDS * np.tanh((patches.leap_hz / _LEAP_HZ) ** 4)
    drift = step_km / _DRIFT_KM * (1 + _FOCUSED * np.exp(-into_km / _NEAR_KM) + _GRAZING * sinking)
    odds = np.empty((*patches.shape, 4))
    odds[..., 0] = np.minimum(drift, 0.3)[:, None]
    odds[..., 1] = (step_km / _ONSET_KM)[:, None] + (_ONSET_ODDS * rises + leaps) * is_near[:, None]
    odds[..., 2] = ends[:, None] / 2 + (_END_ODDS * falls + leaps) * is_far[:, None]
    odds[..., 3] = step_km[:, None] / _LEAP_KM + _LEAP_ODDS * (rises + falls) + leaps / 2

    for_high = bright / _BRIGHT_KM - is_near * dim / _SKIPPED_KM
    if pair.mixes:
        for_high += _moving(patches) / _MOVING_KM + np.exp(-into_km / _NEAR_KM) / _NEARER_KM
    low, high = pair.blends[[LOW, HIGH]]
    leads = np.tanh(_LEAD * (high - low))
    ends[0] = sinking[0] ** 3 * (last_km - first_km) / (3 * _END_KM)
    # Only the blends that a sign speaks against lose by it, so that no sign adds to the evidence.
    log_odds = np.outer(step_km * for_high, leads / 2) - np.abs(step_km * for_high)[:, None] / 2
    log_odds -= np.outer(ends, high < 1) + np.outer(step_km / _PASSING_KM, pair.is_passing)
    return odds, np.exp(log_odds.clip(-30, 0))


def _moving(patches: Patches) -> Doubles:
    """[band]: 1 where the strongest path's layer moves, as E hardly does; below 0 where it is
    still beside one that moves."""
    shift_hz, split = np.abs(patches.shift_hz), patches.split
    moving = np.tanh((shift_hz / (2 * _STILL_HZ)) ** 2)
    # One shift that is large throughout may be the receiver's own.
    if shift_hz[patches.lit > 0].min() > _OFFSET_HZ and split.mean() < 0.2:
        moving *= _OFFSET_TRUST
    return np.asarray(moving - _STILL * split * (shift_hz < _STILL_HZ / 2))


def _swing(patches: Patches, horizon_km: float) -> Doubles:
    """[band]: the power's logarithm, less its trend before the horizon."""
    x, weight = patches.range_km, patches.lit / patches.lit.max()
    rest = patches.level
    trust = weight * np.where(x < horizon_km, 1, 0.02)
    for _ in range(2):
        x, rest = x - trust @ x / trust.sum(), rest - trust @ rest / trust.sum()
        rest = rest - x * (trust @ (x * rest)) / (trust @ x**2 + 300.0**2)
        trust = trust / (1 + (rest / _USUAL_SWING) ** 2)
    return np.asarray(rest * (weight > 0.2))
