"""Where the echo may have come by another layer than the one that the coast measured.

A layer takes over at some range, so each beam is read outwards. Two things betray a change: a map
that contradicts the chart, and a jump in the echo's power or shift.
"""

import numpy as np

from coastlock.dwell.types import Doubles, Mask
from coastlock.registration.cells import Cells
from coastlock.registration.evidence import Classes
from coastlock.registration.multipath.patches import Patches

OTHER_LAYER_SIGMA_KM = 110.0  # of height; the E and F layers are about twice as far apart

_SECTOR_KM = 400.0  # a change lies at about the same range over this width
_ROWS = 3
_CONTRADICTING_CELLS = 8  # within those rows and that width
_CONFIRMING_CELLS = 4
_JUMP, _JUMP_SIGMAS, _JUMP_HZ = 1.8, 5.0, 0.15  # the first is of the power's logarithm


def in_doubt(cells: Cells, classes: Classes, patches: Patches | None, share: Doubles) -> Mask:
    """[cell]: those that no matched coast vouches for, given the chart's land `share` in each."""
    from scipy.ndimage import maximum_filter1d, uniform_filter

    usable, gap = classes.weight > 0, np.abs(classes.measured - share)
    jump = _jumps(patches).reshape(cells.grid) if patches else np.zeros(cells.grid, bool)
    if np.count_nonzero(usable & (gap > 0.8)) <= _CONTRADICTING_CELLS and not jump.any():
        return np.zeros(len(share), bool)

    across_km = cells.axes_km[1]
    beams = int(min(_SECTOR_KM / (np.ptp(across_km) + 1), 2) * len(across_km)) | 1
    # A coast that runs along the beam would look the same from any height.
    change = np.diff(share.reshape(cells.grid), axis=0, prepend=share[None, : cells.grid[1]])
    on_coast = (np.abs(share - 0.5) < 0.3) & (np.abs(change.ravel()) > 0.2)
    marks = np.reshape([gap > 0.8, on_coast & (gap < 0.35), on_coast] & usable, (3, *cells.grid))
    means = uniform_filter(marks, (0, _ROWS, beams), np.float32, mode="constant")
    against, agreeing, coast = np.rint(means * (_ROWS * beams))
    confirmed = agreeing > np.maximum(np.maximum(2 * against, 0.7 * coast), _CONFIRMING_CELLS)
    contradicted = against > np.maximum(agreeing, _CONTRADICTING_CELLS)
    # The change may lie anywhere between a contradiction and the next confirmation.
    doubt = _follows(contradicted, confirmed) | _follows(contradicted[::-1], confirmed[::-1])[::-1]
    if jump.any():
        jump = maximum_filter1d(jump, 3, axis=0)
        confirmed &= ~maximum_filter1d(jump, 5, axis=0)
        vouched = _follows(confirmed, jump) | _follows(confirmed[::-1], jump[::-1])[::-1]
        doubt |= jump.any(axis=0) & ~vouched
    return np.asarray(doubt.ravel())


def _jumps(patches: Patches) -> Mask:
    """[cell]."""
    in_power = (np.abs(patches.rise) > _JUMP) & (np.abs(patches.surprise) > _JUMP_SIGMAS)
    return np.asarray(in_power | (patches.leap_hz > _JUMP_HZ)).take(patches.of_cell)


def _follows(marked: Mask, stop: Mask) -> Mask:
    """The cells of each beam from a marked one up to the next stop."""
    row = np.arange(1, len(marked) + 1)[:, None]
    return np.asarray(np.maximum.accumulate(row * marked) > np.maximum.accumulate(row * stop))
