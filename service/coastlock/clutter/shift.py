"""The ionosphere's Doppler shift in each cell, by rule: the tracker of revision 1.

One cell cannot tell a land line from one-sided sea a Bragg frequency away. So each candidate is
scored by the lines at it and to either side, and the blocks decide together.
"""

from dataclasses import dataclass

import numpy as np

from coastlock.clutter.band import FARTHEST_SHIFT_HZ
from coastlock.clutter.blocks import STEPS_PER_BRAGG, Pooled
from coastlock.clutter.heights import line_heights, mute_tones
from coastlock.clutter.lanes import largest, single
from coastlock.clutter.resample import resample
from coastlock.clutter.smoothing import peak, smoothed
from coastlock.dwell.types import Floats
from coastlock.system.compiled import Floats2, kernel

LARGEST_SHIFT_HZ = 2.6
_USUAL_SHIFT_HZ = 0.6
_GAP_ODDS = {STEPS_PER_BRAGG: 1.2, STEPS_PER_BRAGG - 1: 1.0}


@dataclass(frozen=True)
class Shift:
    hz: Floats  # [range, azimuth]
    bragg_hz: float  # from the shift to either Bragg line
    both_bragg_lines_seen: bool


def track_shift(spectra: Pooled, *, smooth: bool = True) -> Shift:
    """The shift of each cell; block by block unless `smooth`."""
    blocks, pooled, axis = spectra.blocks, spectra.power, spectra.axis
    step_hz = axis.bragg_hz / STEPS_PER_BRAGG
    low_hz, high_hz = np.clip(axis.doppler_hz[[0, -1]], -LARGEST_SHIFT_HZ, LARGEST_SHIFT_HZ)
    if high_hz - low_hz < axis.bragg_hz / 2:  # a crop around a larger shift
        low_hz, high_hz = np.clip(axis.doppler_hz[[0, -1]], -FARTHEST_SHIFT_HZ, FARTHEST_SHIFT_HZ)
    first, last = int(np.ceil(low_hz / step_hz)), int(high_hz // step_hz)
    candidates_hz = np.arange(first, last + 1, dtype=np.float32) * np.float32(step_hz)
    count = len(candidates_hz) + 2 * STEPS_PER_BRAGG

    power = mute_tones(pooled) if smooth else pooled
    height = line_heights(resample(power, axis, step_hz, first - STEPS_PER_BRAGG, count))
    gap, score, both_seen = fit_lines(height)
    # Small shifts are likelier. Blocks that share their shift also share that prior.
    prior_weight = 0.06 + 1 / len(score) if smooth else 1
    score -= prior_weight * np.log1p((candidates_hz / _USUAL_SHIFT_HZ) ** 2)
    score = score.reshape(*pooled.shape[:2], -1)
    if smooth:
        score = smoothed(score)
    return Shift(blocks.spread(peak(score, candidates_hz)), gap * step_hz, both_seen)


def fit_lines(height: Floats) -> tuple[int, Floats, bool]:
    """From line heights [block, bin]: the steps from a shift to its Bragg lines, each candidate's
    score, and whether any block shows both Bragg lines."""
    # Rays steeper than about 35° draw the Bragg lines in by a step, throughout the dwell.
    fits = {gap: _line_scores(height, gap) for gap in _GAP_ODDS}
    gap = max(fits, key=lambda gap: _GAP_ODDS[gap] * fits[gap][1])
    score, _, pair = fits[gap]
    return gap, score, pair > 2


@kernel
def _line_scores(height: Floats2, gap: int) -> tuple[Floats2, float, float]:
    """How well lines at each candidate and `gap` steps to either side explain the heights.

    Also the sum of each block's best score, and the greatest height of a weaker Bragg line.
    """
    blocks, candidates = len(height), height.shape[1] - 2 * STEPS_PER_BRAGG
    scores, pairs = np.empty((blocks, candidates), single), np.zeros(candidates, single)
    # Two lines 2 f_B apart are surely sea. A lone line is a little more likely land, but many
    # blocks of one-sided sea must not add that up to outweigh a few that show both lines.
    land_weight, total = single(2 + 0.3 * blocks**-0.25), 0.0
    for block in range(blocks):
        score, land = scores[block], height[block, STEPS_PER_BRAGG:]
        receding = height[block, STEPS_PER_BRAGG - gap :]
        approaching = height[block, STEPS_PER_BRAGG + gap :]
        for at in range(candidates):
            pair, sea = min(receding[at], approaching[at]), receding[at] + approaching[at]
            score[at] = land_weight * land[at] + single(2) * sea + single(1.3) * pair
            pairs[at] = max(pairs[at], pair)
        total += float(largest(score))
    return scores, total, float(largest(pairs))
