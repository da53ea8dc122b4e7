"""The stretch of Doppler that holds a dwell's clutter, as the tracker's network sees it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from coastlock.clutter.blocks import STEPS_PER_BRAGG, Pooled
from coastlock.clutter.heights import line_heights, mute_tones, without_lines
from coastlock.clutter.lanes import clip, largest, log, single
from coastlock.clutter.resample import resample
from coastlock.dwell.types import Floats
from coastlock.system.compiled import Floats1, Floats3, kernel

FARTHEST_SHIFT_HZ = 10.0
CANDIDATES = 64
TAPS = 41  # the bins that a candidate sees: 2.5 Bragg frequencies to either side
# Pairs of lines, in Bragg frequencies from a candidate. Reversed, they are its mirror image.
FADINGS = (-2, 0), (-1, 0), (-1, -1), (-1, 1), (0, 0), (1, -1), (1, 1), (1, 0), (2, 0)

_BINS = CANDIDATES + TAPS - 1
_DEPTH = 14.0  # levels are natural logarithms, and stop 60 dB under a block's peak
_SEARCH_ROWS = 8
_SEARCH_REACH = 3 * STEPS_PER_BRAGG
_SEARCH_WINDOW = 1 - np.linspace(-1, 1, 2 * _SEARCH_REACH + 1) ** 2
_MOST_BANDS = 3
_SAMPLED_BLOCKS = 48
_FADING_CELLS = 4
_LEAST_FADING = single(0.15)
_TINY = single(1e-36)


@dataclass(frozen=True)
class Band:
    """The blocks' spectra around the dwell's clutter."""

    step_hz: float
    doppler_hz: Floats  # [bin]
    power: Floats  # [range, azimuth, bin]
    cells: Floats  # [block, cell, bin]: the cells of one beam in each block

    @classmethod
    def around(cls, centre_hz: float, spectra: Pooled) -> Self:
        """The band whose middle candidate is nearest to `centre_hz`."""
        axis, grid, (rows, beams) = spectra.axis, spectra.power.shape[:2], spectra.blocks.size
        step_hz = axis.bragg_hz / STEPS_PER_BRAGG
        first = round(centre_hz / step_hz) - CANDIDATES // 2 - TAPS // 2
        ranges = rows * np.arange(grid[0])[:, None, None] + np.arange(min(rows, _FADING_CELLS))
        cells = ranges * spectra.blocks.grid[1] + (beams * np.arange(grid[1]) + beams // 2)[:, None]
        return cls(
            step_hz,
            (np.arange(first, first + _BINS) * step_hz).astype(single),
            resample(spectra.power, axis, step_hz, first, _BINS).reshape(*grid, _BINS),
            resample(spectra.cells, axis, step_hz, first, _BINS, cells.ravel()).reshape(
                -1, cells.shape[-1], _BINS
            ),
        )

    @property
    def candidates_hz(self) -> Floats:
        """The shifts whose taps all lie in the band."""
        return self.doppler_hz[TAPS // 2 : -(TAPS // 2)]

    @property
    def sample(self) -> Floats:
        """[block, bin]: the power of a few blocks, from all over the dwell."""
        blocks = self.power.reshape(-1, self.power.shape[-1])
        return blocks[:: (len(blocks) // _SAMPLED_BLOCKS) | 1]

    @cached_property
    def inputs(self) -> tuple[Floats, Floats]:
        """Levels [bin, 3, block], and each block's weight in the dwell's summary.

        The first level is against the block's peak. The second is against the weakest range of
        the same beams, which bounds any interference. The third shows faint lines on any floor.
        """
        return _levels(self.power, mute_tones(self.power), self.cells)

    def fading(self) -> Floats:
        """[candidate, FADINGS, block]: how far lines change together from one cell to the next.

        The copies that a channel makes of a line do, and the land and Bragg lines do not. A tone
        does not change at all.
        """
        return _fading(self.cells)


def clutter_centres_hz(spectra: Pooled) -> list[float]:
    """Roughly where the clutter's lines are, and where else they may be."""
    axis = spectra.axis
    step_hz = axis.bragg_hz / STEPS_PER_BRAGG
    low, high = (
        int(min(max(hz, -FARTHEST_SHIFT_HZ), FARTHEST_SHIFT_HZ) // step_hz)
        for hz in (axis.doppler_hz[0], axis.doppler_hz[-1])
    )
    doppler_hz = np.arange(low, high + 2) * step_hz
    rows = mute_tones(spectra.rows[:, None])[:: 1 + len(spectra.rows) // _SEARCH_ROWS]
    count = len(doppler_hz) + 2 * _SEARCH_REACH
    square = line_heights(resample(rows, axis, step_hz, low - _SEARCH_REACH, count)) ** 2
    # Clutter changes with range, and interference hardly.
    activity = square.sum(axis=0) / len(square) - 0.8 * square.min(axis=0)
    near = (np.correlate(activity, _SEARCH_WINDOW) + 1e-6) / (1 + 0.15 * np.abs(doppler_hz))
    centres_hz: list[float] = []
    while len(centres_hz) < _MOST_BANDS and near[best := near.argmax()] > 0:
        centres_hz.append(float(doppler_hz[best]))
        near[max(best - 35, 0) : best + 36] = 0  # the bands overlap by less than half
    return centres_hz


@kernel
def _levels(power: Floats3, muted: Floats3, cells: Floats3) -> tuple[Floats3, Floats1]:
    rows, beams, bins = power.shape
    levels, weights = np.empty((bins, 3, rows * beams), single), np.empty(rows * beams, single)
    level, own = np.empty((rows, bins), single), np.empty((3, bins), single)
    for beam in range(beams):
        change, total = np.zeros(bins, single), np.zeros(bins, single)
        for row in range(rows):
            first, last = cells[row * beams + beam, 0], cells[row * beams + beam, -1]
            for at in range(bins):
                change[at] += abs(first[at] - last[at])
                total[at] += first[at] + last[at]
        least = np.full(bins, np.inf, single)
        for row in range(rows):
            for at in range(bins):
                value = muted[row, beam, at]
                # What fades from cell to cell may be even clutter, so it is turned only half down.
                if change[at] > _LEAST_FADING * total[at]:
                    value = np.sqrt(value) * np.sqrt(power[row, beam, at])
                level[row, at] = value + _TINY
                least[at] = min(least[at], value + _TINY)
        wide = without_lines(level)
        for row in range(rows):
            top, contrast = largest(level[row]), single(0)
            for at in range(bins):
                depth = clip(log(top / level[row, at]), 0, _DEPTH)
                contrast += depth
                own[0, at] = (single(4) - depth) / single(3)
                own[1, at] = clip(log(level[row, at] / least[at]), 0, _DEPTH / 2) / single(3)
                own[2, at] = log(single(1) + log(level[row, at] / wide[row, at]))
            weights[row * beams + beam] = clip(contrast / single(bins) - single(0.7), 0.02, 2)
            for at in range(bins):
                for index in range(3):
                    levels[at, index, row * beams + beam] = own[index, at]
    return levels, weights


@kernel
def _fading(cells: Floats3) -> Floats3:
    blocks, count, bins = cells.shape
    fading = np.empty((CANDIDATES, len(FADINGS), blocks), single)
    change, together = np.zeros((_FADING_CELLS - 1, bins), single), np.empty(CANDIDATES, single)
    for block in range(blocks):
        for cell in range(count - 1):
            this, following = cells[block, cell], cells[block, cell + 1]
            for at in range(1, bins - 1):
                before = this[at - 1] + this[at] + this[at + 1] + _TINY
                after = following[at - 1] + following[at] + following[at + 1] + _TINY
                change[cell, at] = (after - before) / (after + before)
        for index in range(len(FADINGS)):
            first = np.uintp(TAPS // 2 + STEPS_PER_BRAGG * FADINGS[index][0])
            second = np.uintp(TAPS // 2 + STEPS_PER_BRAGG * FADINGS[index][1])
            for at in range(np.uintp(CANDIDATES)):
                summed = single(0)
                for cell in range(_FADING_CELLS - 1):
                    summed += change[cell, first + at] * change[cell, second + at]
                together[at] = summed
            for at in range(CANDIDATES):
                fading[at, index, block] = together[at]
    return fading
