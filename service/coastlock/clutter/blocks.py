"""Blocks of cells, whose pooled spectra show the lines that one cell's are too noisy to show.

The ionosphere's shift is smooth, so blocks score every candidate, and a hidden Markov model along
each axis of the dwell finds the surface that suits them all.
"""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from coastlock.clutter.resample import interpolate
from coastlock.dwell.types import DopplerAxis, Doubles, Floats

STEPS_PER_BRAGG = 8  # between candidate shifts

_BLOCK_CELLS = 4  # along each axis
_ENOUGH_BLOCKS = 160
_SLOW_MOVE, _FAST_MOVE = 0.06, 0.13  # of the lines from block to block, in Bragg frequencies
_BLOCKS_TO_TELL_A_TONE = 6
_DRIFT_STEPS = 1.4  # the usual change from one block to the next
_LEAST_LOG = -38  # the product of two such likelihoods still fits a float32


@dataclass(frozen=True)
class Blocks:
    """How a dwell's cells are grouped. The cells that are left over at its far edges are not."""

    grid: tuple[int, ...]  # of cells
    size: tuple[int, ...]  # of a block

    def pooled(self, values: Floats) -> Floats:
        """The sum over each block of [range, azimuth, ...] values."""
        for cells in self.size:
            blocks = len(values) // cells
            values = values[: blocks * cells].reshape(blocks, cells, *values.shape[1:]).sum(axis=1)
            values = values.swapaxes(0, 1)
        return values

    def spread(self, values: Floats) -> Floats:
        """Values of blocks [range, azimuth], interpolated to the cells."""
        for cells, size in zip(self.grid[::-1], self.size[::-1], strict=True):
            centres = (np.arange(cells, dtype=np.float32) + 0.5) / size - 0.5
            values = interpolate(values, centres.clip(0, values.shape[1] - 1)).T
        return np.ascontiguousarray(values)


@dataclass(frozen=True)
class Pooled:
    """A dwell's finite spectra, by cell and by block."""

    cells: Floats  # [range, azimuth, bin]
    axis: DopplerAxis
    blocks: Blocks
    power: Floats  # the sum over each block

    @classmethod
    def of(cls, cells: Floats, axis: DopplerAxis, *, related: bool = True) -> Self:
        """Cells that are not `related` are each a block."""
        blocks = Blocks(
            cells.shape[:2], tuple(min(_BLOCK_CELLS, n) if related else 1 for n in cells.shape[:2])
        )
        return cls(cells, axis, blocks, blocks.pooled(cells))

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
            beams = self._peaks(by_beam.pooled(self.cells)).T
            # Noise and split lines move a peak too, but as far to the next block as to any other.
            if _move(beams, _BLOCK_CELLS) > 1.8 * min(_move(beams, 1), _move(beams.T, 1)):
                width = 1 if _move(beams, 2) > _FAST_MOVE else 2
                blocks = replace(by_beam, size=(by_beam.size[0], width))
                return replace(self, blocks=blocks, power=blocks.pooled(self.cells))
        if peaks.size <= _ENOUGH_BLOCKS:
            return self
        pairs = tuple(
            1 + (n > 5 and move < _SLOW_MOVE) for n, move in zip(peaks.shape, moves, strict=True)
        )
        blocks = Blocks(self.blocks.grid, tuple(np.multiply(self.blocks.size, pairs).tolist()))
        return replace(self, blocks=blocks, power=Blocks(peaks.shape, pairs).pooled(self.power))

    def _peaks(self, power: Floats) -> Doubles:
        """Where each spectrum's strongest line lies, in Bragg frequencies."""
        peaks: Doubles = power.argmax(axis=-1) * (self.axis.bin_hz / self.axis.bragg_hz)
        return peaks


def _move(peaks: Doubles, rows: int) -> float:
    """The mean change of the peaks over so many rows. A whole Bragg frequency is only a coast."""
    change = peaks[rows:] - peaks[:-rows]
    return float(np.abs(change - change.round()).sum() / max(change.size, 1))


def mute_tones(pooled: Floats) -> None:
    """Turn down, in [range, azimuth, bin] blocks, lines that are as strong at every range.

    Interference is, and clutter fades. They keep their shape, in case there is nothing else.
    """
    if len(pooled) < _BLOCKS_TO_TELL_A_TONE:
        return
    least = pooled.min(axis=0)
    beams, bins = np.nonzero(least > 0.6 * pooled.max(axis=0))
    floor = np.sort(least, axis=-1)[beams, least.shape[-1] // 2]
    steady = pooled[:, beams, bins]
    pooled[:, beams, bins] = np.minimum(steady, (2 * floor) ** 0.85 * steady**0.15)


def line_heights(spectra: Floats, widest: int = 7) -> Floats:
    """The log of [block, bin] power over its floor, and 0 away from lines."""
    floor = np.sort(spectra, axis=1)[:, [spectra.shape[1] // 3]]
    floor = np.maximum(floor, 1e-7 * spectra.max(axis=1, keepdims=True)) + np.float32(1e-36)
    height: Floats = np.log(
        np.maximum(spectra / np.maximum(floor, without_lines(spectra, widest)), 1)
    )
    # Beside a strong line, ripples of the floor do not count as lines.
    height -= 0.12 * height.max(axis=1, keepdims=True)
    return height.clip(min=0)


def without_lines(spectra: Floats, widest: int = 7) -> Floats:
    """What is wider than a line, such as continuum and interference: a morphological opening.

    `widest` is 7 or 15 bins.
    """
    wide = spectra.T.take(np.arange(1 - widest, spectra.shape[1] + widest - 1), 0, mode="clip")
    for extreme in (np.minimum, np.maximum):
        for reach in (1, 2, 3) if widest == 7 else (1, 2, 4, 7):
            wide = extreme(wide[reach:], wide[:-reach])
    return wide.T


def smoothed(score: Floats) -> Floats:
    """Log posteriors, unscaled, of [range, azimuth, candidate] scores for a smooth shift."""
    return _along_chain(_along_chain(score.swapaxes(0, 1)).swapaxes(0, 1))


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


def peak(score: Floats, candidates_hz: Floats) -> Floats:
    """The best candidate, refined by its two neighbours."""
    near = (score.argmax(axis=-1)[..., None] + [-1, 0, 1]).clip(0, len(candidates_hz) - 1)
    local = np.take_along_axis(score, near, axis=-1)
    weights = np.exp(0.5 * (local - local[..., 1:2]))
    shift_hz: Floats = (weights * candidates_hz[near]).sum(axis=-1) / weights.sum(axis=-1)
    return shift_hz
