"""The network's inputs [cell, channel, bin]: levels against the clutter around each cell."""

import math

import numpy as np

from coastlock.clutter.context import Context
from coastlock.clutter.lanes import clip, log, single
from coastlock.clutter.lines import BINS
from coastlock.clutter.map import Echoes
from coastlock.clutter.neighbours import sums_of_three
from coastlock.dwell.types import Floats
from coastlock.system.compiled import Floats1, Floats2, Floats3, Indices2, inner, kernel

_ZERO = single(0.01)  # 20 dB below a cell's reference
_LOWEST, _HIGHEST = 1e-4, 1e5  # -40 and 50 dB
_PER_UNIT = single(10 / math.log(10) / 15)  # a unit is 15 dB


def channels(spectra: Floats, context: Context) -> Floats:
    """Each cell's centred spectrum, the mean of 3 × 3 of them, and its context."""
    rows = spectra.reshape(len(spectra), -1)
    levels = _channels(rows, context.planes, context.sources, context.clutter, context.reach)
    return levels.reshape(-1, 3, BINS)


def lone_channel(spectra: Floats, echoes: Echoes) -> Floats:
    """The first channel alone, against the cell's own clutter."""
    clutter = echoes.sea + echoes.land + echoes.noise
    return _levels(spectra.reshape(-1, BINS), clutter.ravel())[:, None]


@inner
def _level(power: np.float32, gain: np.float32) -> np.float32:
    return _PER_UNIT * log(clip(power * gain, _LOWEST, _HIGHEST))


@kernel
def _levels(spectra: Floats2, clutter: Floats1) -> Floats2:
    levels = np.empty(spectra.shape, single)
    for cell in range(len(spectra)):
        gain = single(1) / (_ZERO * clutter[cell])
        for at in range(BINS):
            levels[cell, at] = _level(spectra[cell, at], gain)
    return levels


@kernel
def _channels(
    spectra: Floats2, planes: Floats3, sources: Indices2, clutter: Floats2, reach: int
) -> Floats3:
    """From spectra [range, (azimuth, bin)], a range at a time, which stays in the cache."""
    ranges, beams = clutter.shape
    levels = np.empty((ranges, beams, 3 * BINS), single)
    along, near = np.empty(beams * BINS, single), np.empty(beams * BINS, single)
    for row in range(ranges):
        own, into = spectra[row], levels[row]
        before, after = spectra[max(row - reach, 0)], spectra[min(row + reach, ranges - 1)]
        for at in range(len(own)):
            along[at] = (before[at] + own[at] + after[at]) * single(1 / 9)
        sums_of_three(along, near, BINS, reach * BINS)
        for beam in range(beams):
            for at in range(BINS):
                into[beam, at] = own[beam * BINS + at]
                into[beam, BINS + at] = near[beam * BINS + at]
        for at in range(BINS):
            source = planes[sources[at, 0], min(max(row + sources[at, 1], 0), ranges - 1)]
            aside = sources[at, 2]
            for beam in range(beams):
                into[beam, 2 * BINS + at] = source[np.uintp(min(max(beam + aside, 0), beams - 1))]
        for beam in range(beams):
            gain = single(1) / (_ZERO * clutter[row, beam])
            for at in range(3 * BINS):
                into[beam, at] = _level(into[beam, at], gain)
    return levels
