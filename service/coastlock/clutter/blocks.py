"""Blocks of cells, whose pooled spectra show the lines that one cell's are too noisy to show."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from coastlock.clutter.lanes import single
from coastlock.dwell.types import DopplerAxis, Floats
from coastlock.system.compiled import Floats3, Indices2, inner, kernel

STEPS_PER_BRAGG = 8  # between candidate shifts

_BLOCK_CELLS = 4  # along each axis
_ENOUGH_BLOCKS = 160
_SLOW_MOVE = 0.06  # of the lines from block to block, in Bragg frequencies


@dataclass(frozen=True)
class Blocks:
    """How a dwell's cells are grouped. The cells that are left over at its far edges are not."""

    grid: tuple[int, int]  # of cells
    size: tuple[int, int]  # of a block

    @classmethod
    def of(cls, grid: tuple[int, ...]) -> Self:
        """The usual blocks."""
        return cls((grid[0], grid[1]), (min(_BLOCK_CELLS, grid[0]), min(_BLOCK_CELLS, grid[1])))

    def pooled(self, values: Floats) -> Floats:
        """The sum over each block of [range, azimuth, bin] values."""
        return _pooled(values, *self.size)

    def spread(self, values: Floats) -> Floats:
        """Values of blocks [..., range, azimuth], interpolated to the cells."""
        planes = _spread(values.reshape(-1, *values.shape[-2:]), *self.grid, *self.size)
        return planes.reshape(*values.shape[:-2], *self.grid)


@dataclass(frozen=True)
class Pooled:
    """A dwell's finite spectra, by cell and by block."""

    cells: Floats  # [range, azimuth, bin]
    axis: DopplerAxis
    blocks: Blocks
    power: Floats  # the sum over each block
    taken_out_hz: Floats | float = 0.0  # the shift by which each cell has been moved down

    @classmethod
    def of(cls, cells: Floats, axis: DopplerAxis) -> Self:
        """In the usual blocks."""
        blocks = Blocks.of(cells.shape[:2])
        return cls(cells, axis, blocks, blocks.pooled(cells))

    @classmethod
    def apart(cls, cells: Floats, axis: DopplerAxis) -> Self:
        """With each cell a block."""
        return cls(cells, axis, Blocks(cells.shape[:2], (1, 1)), cells)

    @cached_property
    def rows(self) -> Floats:
        """[range, bin]: the sum over each row of blocks."""
        rows: Floats = np.ones(self.power.shape[1], np.float32) @ self.power
        return rows

    @cached_property
    def moves(self) -> tuple[float, float]:
        """The mean change of the strongest line from block to block, along range and along
        azimuth, in Bragg frequencies."""
        peaks, bragg_bins = self.power.argmax(axis=-1), self.axis.bragg_hz / self.axis.bin_hz
        return _move(self.power, peaks, 1, 0, bragg_bins), _move(
            self.power, peaks, 0, 1, bragg_bins
        )

    def coarsened(self) -> Self:
        """In larger blocks, if the dwell is large and its shift hardly changes."""
        grid = self.power.shape[:2]
        if grid[0] * grid[1] <= _ENOUGH_BLOCKS:
            return self
        rows, beams = (
            1 + (n > 5 and move < _SLOW_MOVE) for n, move in zip(grid, self.moves, strict=True)
        )
        blocks = Blocks(self.blocks.grid, (rows * self.blocks.size[0], beams * self.blocks.size[1]))
        return replace(self, blocks=blocks, power=_pooled(self.power, rows, beams))


@kernel
def _move(power: Floats3, peaks: Indices2, rows: int, beams: int, bragg_bins: float) -> float:
    """To the block so many rows and beams on. A whole Bragg frequency is only a coast, and a jump
    is only another mode in the lead if the line itself goes on."""
    ranges, azimuths, bins = power.shape
    reach, total = round(0.3 * bragg_bins), 0.0
    for row in range(ranges - rows):
        for beam in range(azimuths - beams):
            ours, theirs = peaks[row, beam], peaks[row + rows, beam + beams]
            spectrum, nearest = power[row + rows, beam + beams], ours
            for at in range(max(ours - reach, 0), min(ours + reach + 1, bins)):
                nearest = at if spectrum[at] > spectrum[nearest] else nearest
            move = abs((theirs - ours) / bragg_bins - round((theirs - ours) / bragg_bins))
            goes_on = spectrum[nearest] > 0.2 * spectrum[theirs]
            total += min(move, abs(nearest - ours) / bragg_bins) if goes_on else move
    return total / max((ranges - rows) * (azimuths - beams), 1)


@kernel
def _pooled(values: Floats3, rows: int, beams: int) -> Floats3:
    ranges, azimuths, bins = values.shape
    sums = np.zeros((ranges // rows, azimuths // beams, bins), single)
    for row in range(len(sums) * rows):
        for beam in range(sums.shape[1] * beams):
            block, cell = sums[row // rows, beam // beams], values[row, beam]
            for at in range(bins):
                block[at] += cell[at]
    return sums


@kernel
def _spread(values: Floats3, ranges: int, azimuths: int, rows: int, beams: int) -> Floats3:
    count, block_rows, block_beams = values.shape
    cells = np.empty((count, ranges, azimuths), single)
    across = np.empty((block_rows, azimuths), single)
    for index in range(count):
        for beam in range(azimuths):
            below, above, part = _between(beam, beams, block_beams)
            for row in range(block_rows):
                first, second = values[index, row, below], values[index, row, above]
                across[row, beam] = first + part * (second - first)
        for row in range(ranges):
            below, above, part = _between(row, rows, block_rows)
            for beam in range(azimuths):
                first, second = across[below, beam], across[above, beam]
                cells[index, row, beam] = first + part * (second - first)
    return cells


@inner
def _between(cell: int, size: int, blocks: int) -> tuple[int, int, np.float32]:
    """The blocks whose centres lie to either side of a cell, and how near it is to the second."""
    place = min(max((cell + 0.5) / size - 0.5, 0.0), blocks - 1.0)
    return int(place), min(int(place) + 1, blocks - 1), single(place - int(place))
