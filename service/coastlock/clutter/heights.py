"""How far the lines of pooled spectra stand above what is not a line."""

import numpy as np

from coastlock.clutter.lanes import exp, largest, log, single
from coastlock.dwell.types import Floats
from coastlock.system.compiled import Floats1, Floats2, inner, kernel

_BLOCKS_TO_TELL_A_TONE = 6
_REACH = 3  # bins to either side; a line is narrower than this window


def mute_tones(pooled: Floats) -> Floats:
    """[range, azimuth, bin] blocks, with the lines turned down that are as strong at every range.

    Interference is, and clutter fades. They keep their shape, in case there is nothing else.
    """
    if len(pooled) < _BLOCKS_TO_TELL_A_TONE:
        return pooled
    least = pooled.min(axis=0)
    floors = np.sort(least)[:, [least.shape[-1] // 2]]
    ceilings = np.where(least > 0.6 * pooled.max(axis=0), (2 * floors) ** 0.85, np.inf)
    return _muted(pooled.reshape(len(pooled), -1), ceilings.ravel()).reshape(pooled.shape)


@kernel
def _muted(power: Floats2, ceilings: Floats1) -> Floats2:
    muted = np.empty(power.shape, single)
    for row in range(len(power)):
        for at in range(power.shape[1]):
            value = power[row, at]
            lowered = ceilings[at] * exp(single(0.15) * log(value))
            muted[row, at] = lowered if lowered < value else value
    return muted


def line_heights(spectra: Floats, reach: int = _REACH) -> Floats:
    """The log of [block, bin] power over its floor, and 0 away from lines."""
    return _heights(spectra, np.sort(spectra)[:, spectra.shape[1] // 3], reach)


@kernel
def _heights(spectra: Floats2, floors: Floats1, reach: int) -> Floats2:
    heights, wide = np.empty(spectra.shape, single), without_lines(spectra, reach)
    for block in range(len(spectra)):
        floor = max(floors[block], single(1e-7) * largest(spectra[block])) + single(1e-36)
        height = heights[block]
        for at in range(len(height)):
            height[at] = log(max(spectra[block, at] / max(floor, wide[block, at]), single(1)))
        # Beside a strong line, ripples of the floor do not count as lines.
        ripple = single(0.12) * largest(height)
        for at in range(len(height)):
            height[at] = max(height[at] - ripple, single(0))
    return heights


@inner
def without_lines(spectra: Floats, reach: int = _REACH) -> Floats:
    """What is wider than a line in [block, bin], such as continuum and interference: a
    morphological opening."""
    blocks, bins = spectra.shape
    wide = np.empty((blocks, bins), single)
    padded, eroded = np.empty(bins + 4 * reach, single), np.empty(bins + 2 * reach, single)
    for block in range(blocks):
        for at in range(len(padded)):
            padded[at] = spectra[block, np.uintp(min(max(at - 2 * reach, 0), bins - 1))]
        for at in range(len(eroded)):
            eroded[at] = padded[at]
        for tap in range(1, 2 * reach + 1):
            moved = padded[tap:]
            for at in range(len(eroded)):
                eroded[at] = moved[at] if moved[at] < eroded[at] else eroded[at]
        opened = wide[block]
        for at in range(bins):
            opened[at] = eroded[at]
        for tap in range(1, 2 * reach + 1):
            moved = eroded[tap:]
            for at in range(bins):
                opened[at] = moved[at] if moved[at] > opened[at] else opened[at]
    return wide
