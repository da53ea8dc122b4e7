"""Where the echo may have come by another layer than the one that the coast measured.

A layer takes over at some range, so each beam is read outwards. Two things betray a change: a map
that contradicts the chart, and a jump in the echo's power or shift.
"""

import numpy as np

from coastlock.dwell.types import Doubles, Mask
from coastlock.registration.cells import Cells
from coastlock.registration.channel import Channel
from coastlock.registration.evidence import Classes

OTHER_LAYER_SIGMA_KM = 110.0  # of height; the E and F layers are about twice as far apart

_SECTOR_KM = 400.0  # a change lies at about the same range over this width
_ROWS = 3
_CONTRADICTING_CELLS = 8  # within those rows and that width
_CONFIRMING_CELLS = 4
_JUMP_ROWS = 4
_JUMP_DB, _JUMP_HZ = 8.0, 0.15


def in_doubt(cells: Cells, classes: Classes, channel: Channel | None, share: Doubles) -> Mask:
    """[cell]: those that no matched coast vouches for, given the chart's land `share` in each."""
    from scipy.ndimage import maximum_filter1d, uniform_filter

    across_km = cells.axes_km[1]
    beams = int(min(_SECTOR_KM / (np.ptp(across_km) + 1), 2) * len(across_km)) | 1
    usable, share = classes.weight.reshape(cells.grid) > 0, share.reshape(cells.grid)
    gap = np.abs(classes.measured.reshape(cells.grid) - share)

    def count(values: Doubles | Mask, rows: int = _ROWS) -> Doubles:
        means = uniform_filter(values * usable, (rows, beams), float, mode="constant")
        return np.asarray(means * rows * beams)

    against, on_coast = count(gap > 0.8), np.abs(share - 0.5) < 0.3
    # A coast that runs along the beam would look the same from any height.
    on_coast &= np.abs(np.diff(share, axis=0, prepend=share[:1])) > 0.2
    agreeing = count(on_coast & (gap < 0.35))
    confirmed = (agreeing > _CONFIRMING_CELLS) & (agreeing > 2 * against)
    confirmed &= agreeing > 0.7 * count(on_coast)
    contradicted = (against > _CONTRADICTING_CELLS) & (against > agreeing)
    # The change may lie anywhere between a contradiction and the next confirmation.
    doubt = _follows(contradicted, confirmed) | _follows(contradicted[::-1], confirmed[::-1])[::-1]
    if channel and len(usable) > 6 * _JUMP_ROWS:
        seen = count(usable, _JUMP_ROWS)
        jump = np.zeros(cells.grid, bool)
        for values, least in ((channel.power_db, _JUMP_DB), (channel.shift_hz, _JUMP_HZ)):
            means = np.where(
                seen > 6 * _JUMP_ROWS, count(values, _JUMP_ROWS) / seen.clip(1), np.nan
            )
            steps = means[_JUMP_ROWS + 1 :] - means[: -_JUMP_ROWS - 1]
            before, step, after = (
                steps[: -2 * _JUMP_ROWS],
                steps[_JUMP_ROWS:-_JUMP_ROWS],
                steps[2 * _JUMP_ROWS :],
            )
            first = _JUMP_ROWS * 3 // 2
            jump[first : first + len(step)] |= np.abs(step - (before + after) / 2) > least
        confirmed &= ~maximum_filter1d(jump, 5, axis=0)
        vouched = _follows(confirmed, jump) | _follows(confirmed[::-1], jump[::-1])[::-1]
        doubt |= jump.any(axis=0) & ~vouched
    return np.asarray(doubt.ravel())


def _follows(marked: Mask, stop: Mask) -> Mask:
    """The cells of each beam from a marked one up to the next stop."""
    row = np.arange(1, len(marked) + 1)[:, None]
    return np.asarray(np.maximum.accumulate(row * marked) > np.maximum.accumulate(row * stop))
