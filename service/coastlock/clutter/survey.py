"""The front end's one pass over all of a dwell's samples."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from coastlock.clutter.blocks import Blocks
from coastlock.clutter.lanes import single
from coastlock.dwell.types import Floats
from coastlock.system.compiled import Floats2, Floats3, Indices1, Indices2, kernel

_NOISE_BINS = 48
_TILE = 64  # cells whose samples are sorted side by side


@dataclass(frozen=True)
class Survey:
    """Sums, and quantiles of a sample of each cell's bins; [range, azimuth] but for `pooled`."""

    blocks: Blocks
    pooled: Floats  # [range, azimuth, bin]: the sum over each block
    total: Floats
    least: Floats
    quartile: Floats
    noise: Floats  # the mean noise in a bin, from the median
    top_decile: Floats
    most: Floats

    @classmethod
    def of(cls, power: Floats) -> Self:
        """Of power [range, azimuth, bin]. The quantiles of a cell with a NaN mean nothing."""
        grid, bins, blocks = power.shape[:2], power.shape[2], Blocks.of(power.shape[:2])
        step = max(1, bins // _NOISE_BINS)
        count = len(range(0, bins, step))
        # Where clutter fills a narrow axis, only the lower bins are noise.
        share = 0.5 if count >= _NOISE_BINS else 0.3
        ranks = [0, count // 4, int(share * count), int(0.9 * count), count - 1]
        pooled, measures = _survey(power, *blocks.size, step, _comparisons(count), np.array(ranks))
        measures[3] /= single(-np.log(1 - share))
        return cls(blocks, pooled, *measures.reshape(-1, *grid))


@lru_cache(8)
def _comparisons(count: int) -> Indices2:
    """[comparison, 2]: Batcher's merge exchange, which sorts without a branch."""
    pairs, top = [], 1 << (count - 1).bit_length() >> 1
    for bit in (top >> n for n in range(top.bit_length())):
        distance, remainder, merged = bit, 0, top
        while distance > 0:
            pairs += [(i, i + distance) for i in range(count - distance) if i & bit == remainder]
            distance, remainder, merged = merged - bit, bit, merged >> 1
    return np.array(pairs, np.intp).reshape(-1, 2)


@kernel
def _survey(
    power: Floats3, rows: int, beams: int, step: int, comparisons: Indices2, ranks: Indices1
) -> tuple[Floats3, Floats2]:
    """The blocks' sums, and [measure, cell]: each cell's total and then its `ranks`."""
    ranges, azimuths, bins = power.shape
    cells = ranges * azimuths
    pooled = np.zeros((ranges // rows, azimuths // beams, bins), single)
    measures = np.empty((1 + len(ranks), cells), single)
    sample = np.zeros((ranks[-1] + 1, _TILE), single)
    for start in range(0, cells, _TILE):
        width = min(_TILE, cells - start)
        for column in range(width):
            row, beam = divmod(start + column, azimuths)
            spectrum, total = power[row, beam], single(0)
            for at in range(bins):
                total += spectrum[at]
            measures[0, start + column] = total
            if row // rows < len(pooled) and beam // beams < pooled.shape[1]:
                block = pooled[row // rows, beam // beams]
                for at in range(bins):
                    block[at] += spectrum[at]
            for at in range(len(sample)):
                sample[at, np.uintp(column)] = spectrum[np.uintp(at * step)]
        for pair in range(len(comparisons)):
            low, high = sample[comparisons[pair, 0]], sample[comparisons[pair, 1]]
            for column in range(_TILE):
                first, second = low[column], high[column]
                low[column] = first if first < second else second
                high[column] = first if first > second else second
        for index in range(len(ranks)):
            for column in range(width):
                measures[1 + index, start + column] = sample[ranks[index], column]
    return pooled, measures
