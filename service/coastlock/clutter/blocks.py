"""Blocks of cells, whose pooled spectra show the lines that one cell's are too noisy to show."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from coastlock.clutter.lanes import single
from coastlock.dwell.types import DopplerAxis, Doubles, Floats
from coastlock.system.compiled import Floats3, inner, kernel

STEPS_PER_BRAGG = 8  # between candidate shifts

_BLOCK_CELLS = 4  # along each axis
_ENOUGH_BLOCKS = 160
_SLOW_MOVE, _FAST_MOVE = 0.06, 0.13  # of the lines from block to block, in Bragg frequencies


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

    def fitted(self) -> Self:
        """In blocks that suit the shift: narrower where it changes fast from beam to beam, as in a
        wide sector, and larger in a large dwell where it hardly changes."""
        peaks = self._peaks(self.power)
        moves = [_move(peaks, 1), _move(peaks.T, 1)]
        if moves[1] > _FAST_MOVE:
            by_beam = Blocks(self.blocks.grid, (self.blocks.size[0], 1))
            lines = self._peaks(narrow := by_beam.pooled(self.cells)).T
            # Noise and split lines move a peak too, but as far to the next block as to any other.
            if _move(lines, _BLOCK_CELLS) > 1.8 * min(_move(lines, 1), _move(lines.T, 1)):
                width = 1 if _move(lines, 2) > _FAST_MOVE else 2
                blocks = replace(by_beam, size=(by_beam.size[0], width))
                return replace(self, blocks=blocks, power=_pooled(narrow, 1, width))
        if peaks.size <= _ENOUGH_BLOCKS:
            return self
        rows, beams = (
            1 + (n > 5 and move < _SLOW_MOVE) for n, move in zip(peaks.shape, moves, strict=True)
        )
        blocks = Blocks(self.blocks.grid, (rows * self.blocks.size[0], beams * self.blocks.size[1]))
        return replace(self, blocks=blocks, power=_pooled(self.power, rows, beams))

    def _peaks(self, power: Floats) -> Doubles:
        """Where each spectrum's strongest line lies, in Bragg frequencies."""
        peaks: Doubles = power.argmax(axis=-1) * (self.axis.bin_hz / self.axis.bragg_hz)
        return peaks


def _move(peaks: Doubles, rows: int) -> float:
    """The mean change of the peaks over so many rows. A whole Bragg frequency is only a coast."""
    change = peaks[rows:] - peaks[:-rows]
    return float(np.abs(change - change.round()).sum() / max(change.size, 1))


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
