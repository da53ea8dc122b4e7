"""The ionosphere's Doppler shift in each cell.

One cell cannot tell a land line from one-sided sea a Bragg frequency away. But the shift is
smooth, so blocks of cells score every candidate, and a hidden Markov model along each axis of the
dwell finds the surface that suits them all.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from coastlock.clutter.resample import interpolate, resample
from coastlock.dwell.types import DopplerAxis, Floats

LARGEST_SHIFT_HZ = 2.6
_USUAL_SHIFT_HZ = 0.6
_STEPS_PER_BRAGG = 8
_BLOCK_CELLS = 4  # along each axis
_DRIFT_STEPS = 1.4  # the usual change from one block to the next
_BLOCKS_TO_TELL_A_TONE = 6
_GAP_ODDS = {_STEPS_PER_BRAGG: 1.2, _STEPS_PER_BRAGG - 1: 1.0}
_LEAST_LOG = -38  # the product of two such likelihoods still fits a float32


@dataclass(frozen=True)
class Shift:
    hz: Floats  # [range, azimuth]
    bragg_hz: float  # from the shift to either Bragg line
    both_bragg_lines_seen: bool


def track_shift(power: Floats, axis: DopplerAxis, *, smooth: bool = True) -> Shift:
    """The shift of finite [range, azimuth, bin] power; cell by cell unless `smooth`."""
    step_hz = axis.bragg_hz / _STEPS_PER_BRAGG
    low_hz, high_hz = np.clip(axis.doppler_hz[[0, -1]], -LARGEST_SHIFT_HZ, LARGEST_SHIFT_HZ)
    first, last = int(np.ceil(low_hz / step_hz)), int(high_hz // step_hz)
    candidates_hz = np.arange(first, last + 1, dtype=np.float32) * np.float32(step_hz)
    doppler_hz = np.arange(first - _STEPS_PER_BRAGG, last + _STEPS_PER_BRAGG + 1.0) * step_hz

    block = [min(_BLOCK_CELLS, size) if smooth else 1 for size in power.shape[:2]]
    pooled = _pool(_pool(power, block[0]).swapaxes(0, 1), block[1]).swapaxes(0, 1)
    if smooth and len(pooled) >= _BLOCKS_TO_TELL_A_TONE:
        _mute_tones(pooled)
    spectra = resample(pooled.reshape(-1, power.shape[-1]), axis, doppler_hz)
    height = _line_heights(spectra)
    # Rays steeper than about 35° draw the Bragg lines in by a step, throughout the dwell.
    fits = {gap: _line_scores(height, gap) for gap in _GAP_ODDS}
    gap = max(fits, key=lambda gap: _GAP_ODDS[gap] * fits[gap][0].max(axis=1).sum())
    score, pair = fits[gap]
    # Small shifts are likelier. Blocks that share their shift also share that prior.
    prior_weight = 0.06 + 1 / len(score) if smooth else 1
    score -= prior_weight * np.log1p((candidates_hz / _USUAL_SHIFT_HZ) ** 2)
    score = score.reshape(*pooled.shape[:2], -1)
    if smooth:
        score = _along_chain(_along_chain(score.swapaxes(0, 1)).swapaxes(0, 1))
    shift_hz = _spread(_peak(score, candidates_hz), power.shape[1], block[1])
    shift_hz = np.ascontiguousarray(_spread(shift_hz.T, power.shape[0], block[0]).T)
    return Shift(shift_hz, gap * step_hz, bool(pair.max() > 2))


def _pool(power: Floats, cells: int) -> Floats:
    blocks = len(power) // cells
    pooled: Floats = power[: blocks * cells].reshape(blocks, cells, *power.shape[1:]).sum(axis=1)
    return pooled


def _mute_tones(pooled: Floats) -> None:
    """Turn down, in [range, azimuth, bin] blocks, lines that are as strong at every range.

    Interference is, and clutter fades. They keep their shape, in case there is nothing else.
    """
    least = pooled.min(axis=0)
    beams, bins = np.nonzero(least > 0.6 * pooled.max(axis=0))
    floor = np.sort(least, axis=-1)[beams, least.shape[-1] // 2]
    steady = pooled[:, beams, bins]
    pooled[:, beams, bins] = np.minimum(steady, (2 * floor) ** 0.85 * steady**0.15)


def _line_heights(spectra: Floats) -> Floats:
    """The log of [block, bin] power over its floor, and 0 away from lines."""
    floor = np.sort(spectra, axis=1)[:, [spectra.shape[1] // 3]]
    floor = np.maximum(floor, 1e-7 * spectra.max(axis=1, keepdims=True)) + np.float32(1e-36)
    height: Floats = np.log(np.maximum(spectra / np.maximum(floor, _without_lines(spectra)), 1))
    # Beside a strong line, ripples of the floor do not count as lines.
    height -= 0.12 * height.max(axis=1, keepdims=True)
    return height.clip(min=0)


def _line_scores(height: Floats, gap: int) -> tuple[Floats, Floats]:
    """How well lines at each candidate and `gap` steps to either side explain the heights.

    Also the height of the weaker Bragg line.
    """
    first, end = _STEPS_PER_BRAGG, height.shape[1] - _STEPS_PER_BRAGG
    receding, land, approaching = (height[:, first + at : end + at] for at in (-gap, 0, gap))
    pair = np.minimum(receding, approaching)
    # Two lines 2 f_B apart are surely sea. A lone line is a little more likely land, but many
    # blocks of one-sided sea must not add that up to outweigh a few that show both lines.
    land_weight = 2 + 0.3 * len(height) ** -0.25
    return land_weight * land + 2 * (receding + approaching) + 1.3 * pair, pair


def _without_lines(spectra: Floats) -> Floats:
    """What is over 7 bins wide, such as continuum and interference: a morphological opening."""
    wide = spectra.T.take(np.arange(-6, spectra.shape[1] + 6), axis=0, mode="clip")
    for extreme in (np.minimum, np.maximum):
        for reach in (1, 2, 3):
            wide = extreme(wide[reach:], wide[:-reach])
    return wide.T


def _along_chain(score: Floats) -> Floats:
    """Log posteriors, unscaled, of [link, chain, candidate] scores for a shift that drifts."""
    drift, chains = _drift(score.shape[-1]), score.shape[1]
    score = score - score.max(axis=-1, keepdims=True)
    likelihood = np.exp(np.maximum(score, _LEAST_LOG))
    both_ways = np.concatenate([likelihood, likelihood[::-1]], axis=1)
    messages, ones = np.ones_like(both_ways), np.ones((len(drift), 1), np.float32)
    for message, evidence, following in zip(messages, both_ways, messages[1:], strict=False):
        belief = message * evidence
        belief /= belief @ ones
        belief += 1e-21  # keeps the products out of the slow subnormal range
        np.matmul(belief, drift, out=following)
    posterior: Floats = score + np.log(messages[:, :chains] * messages[::-1, chains:])
    return posterior


@lru_cache(8)
def _drift(candidates: int) -> Floats:
    """[from, to] odds of each change, scaled up so that two messages' product fits a float32."""
    steps = np.arange(candidates, dtype=np.float32)
    change = ((steps[:, None] - steps) / _DRIFT_STEPS) ** 2
    # Steeper than a Gaussian, to forbid a jump from one line to the next.
    odds: Floats = 2**16 * np.exp(np.maximum(-change / 2 - change**2 / 20, _LEAST_LOG))
    return odds


def _peak(score: Floats, candidates_hz: Floats) -> Floats:
    """The best candidate, refined by its two neighbours."""
    near = (score.argmax(axis=-1)[..., None] + [-1, 0, 1]).clip(0, len(candidates_hz) - 1)
    local = np.take_along_axis(score, near, axis=-1)
    weights = np.exp(0.5 * (local - local[..., 1:2]))
    shift_hz: Floats = (weights * candidates_hz[near]).sum(axis=-1) / weights.sum(axis=-1)
    return shift_hz


def _spread(values: Floats, cells: int, block: int) -> Floats:
    """Values of blocks [row, block], interpolated to their `cells` cells."""
    centres = (np.arange(cells, dtype=np.float32) + 0.5) / block - 0.5
    return interpolate(values, centres.clip(0, values.shape[1] - 1))
