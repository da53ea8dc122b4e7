"""What stands to either side of a block's strongest line, on a ladder of offsets in equal ratios.

A wrong carrier or axis only slides the dwell's lines along this ladder.
"""

import numpy as np

from coastlock.clutter.blocks import Pooled
from coastlock.clutter.lanes import clip, largest, log, single
from coastlock.dwell.types import Floats
from coastlock.system.compiled import Doubles1, Floats3, Indices1, inner, kernel

PER_OCTAVE = 8
RUNGS = np.arange(-5 * PER_OCTAVE, 5 * PER_OCTAVE + 1)  # 0 is one Bragg frequency from the line
MEASURES = 8

_HALF_RUNG = 2 ** (0.5 / PER_OCTAVE)
_STEADY_ROWS = 10  # of blocks, over which a tone keeps its strength
_AROUND = (-1, 0), (1, 0), (-3, 0), (3, 0), (0, -1), (0, 1), (-2, -2), (-2, 2), (2, -2), (2, 2)
_TINY = single(1e-36)


def ladders(spectra: Pooled, blocks: Indices1) -> Floats:
    """[block, 1 + rung, (below, above) × MEASURES]: the line itself, and each rung's strongest bin.

    The measures are the bin's level; how steady it is along range; how deeply it fades from cell
    to cell, and how like the line; its level in the blocks around, and in those of them that lack
    the line; how near it is to zero Doppler; and where in the rung it lies.
    """
    axis = spectra.axis
    offsets = 2.0 ** (RUNGS / PER_OCTAVE) * axis.bragg_hz / axis.bin_hz
    zero = -axis.doppler_hz[0] / axis.bin_hz
    return _ladders(
        spectra.cells, spectra.power, *spectra.blocks.size, blocks, offsets, zero, axis.is_whole
    )


@kernel
def _ladders(
    cells: Floats3,
    power: Floats3,
    rows: int,
    beams: int,
    blocks: Indices1,
    offsets: Doubles1,
    zero: float,
    wraps: bool,
) -> Floats3:
    """Blocks have so many `rows` and `beams` of cells. `offsets` and `zero` are in bins."""
    bins = power.shape[2]
    found = np.zeros((len(blocks), 1 + len(offsets), 2 * MEASURES), single)
    by_bin = np.empty((5, bins), single)
    for index, block in enumerate(blocks):
        row, beam = divmod(block, power.shape[1])
        spectrum = power[row, beam]
        line = _strongest_unsteady(power, row, beam, by_bin[0])
        _fading(cells, row * rows, rows, beam * beams, beams, line, by_bin[1], by_bin[2])
        _surroundings(power, row, beam, line, by_bin[3], by_bin[4])
        before, top, after = spectrum[line - 1], spectrum[line] + _TINY, spectrum[(line + 1) % bins]
        centre = line + (after - before) / (before + top + after)
        for rung in range(1 + len(offsets)):
            offset = offsets[rung - 1] if rung else 0.0
            nearest, farthest = offset / _HALF_RUNG, min(offset * _HALF_RUNG, offset + bins)
            for side in range(2):
                ends = (nearest, farthest) if side else (-farthest, -nearest)
                low, high = round(centre + ends[0]), round(centre + ends[1])
                if not wraps:
                    low, high = max(low, 0), min(high, bins - 1)
                if low > high or nearest > 0.75 * bins:
                    continue
                at = best = low % bins
                place = low
                for other in range(low + 1, high + 1):
                    at = at + 1 if at + 1 < bins else 0
                    if spectrum[at] > spectrum[best]:
                        best, place = at, other
                into = found[index, rung, side * MEASURES :]
                into[0] = clip(
                    log(spectrum[best] / top + single(1e-6)) / single(4) + single(2), -2, 3
                )
                into[1] = single(2) * by_bin[0, best] - single(0.6)
                into[2], into[3] = by_bin[1, best], by_bin[2, best]
                into[4] = log(by_bin[3, best] + single(1e-4)) / single(3) + single(1.5)
                into[5] = log(by_bin[4, best] + single(1e-3)) / single(3) + single(2)
                into[6] = offset / (offset + 8 * abs(place - zero) + 1)
                into[7] = (abs(place - centre) - offset) / (0.04 * offset + 1)
    return found


@inner
def _strongest_unsteady(power: Floats, row: int, beam: int, steady: Floats) -> int:
    """The block's strongest bin but for tones. `steady` is the weakest range over the strongest."""
    ranges, _, bins = power.shape
    first = max(min(row - _STEADY_ROWS // 2, ranges - _STEADY_ROWS), 0)
    most, own = np.zeros(bins, single), power[row, beam]
    for at in range(bins):
        steady[at] = own[at]
    for other in range(first, min(first + _STEADY_ROWS, ranges)):
        spectrum = power[other, beam]
        for at in range(bins):
            steady[at] = spectrum[at] if spectrum[at] < steady[at] else steady[at]
            most[at] = spectrum[at] if spectrum[at] > most[at] else most[at]
    for at in range(bins):
        steady[at] /= most[at] + _TINY
        most[at] = own[at] * (single(1.01) - steady[at]) * (single(1.01) - steady[at])
    top, line = largest(most), 0
    while line < bins - 1 and most[line] != top:
        line += 1
    return line


@inner
def _fading(
    cells: Floats,
    row: int,
    rows: int,
    beam: int,
    beams: int,
    line: int,
    deep: Floats,
    alike: Floats,
) -> None:
    """Each bin's change from one range to the next: its square, and its product with the line's."""
    bins = cells.shape[2]
    change, weight = np.zeros(bins, single), single(4 / max((rows - 1) * beams, 1))
    for at in range(bins):
        deep[at] = alike[at] = 0
    for pair in range((rows - 1) * beams):
        this = cells[row + pair // beams, beam + pair % beams]
        following = cells[row + pair // beams + 1, beam + pair % beams]
        for at in range(bins - 2):
            before = this[at] + this[at + 1] + this[at + 2] + _TINY
            after = following[at] + following[at + 1] + following[at + 2] + _TINY
            change[at + 1] = (after - before) / (after + before)
        lines = change[line]
        for at in range(bins):
            deep[at] += weight * change[at] * change[at]
            alike[at] += weight * change[at] * lines


@inner
def _surroundings(
    power: Floats, row: int, beam: int, line: int, around: Floats, instead: Floats
) -> None:
    """The mean of nearby blocks, and of those that lack the line, as land lacks the sea's."""
    ranges, beams, bins = power.shape
    for at in range(bins):
        around[at] = instead[at] = 0
    for rows, aside in _AROUND:
        spectrum = power[min(max(row + rows, 0), ranges - 1), min(max(beam + aside, 0), beams - 1)]
        top = largest(spectrum) + _TINY
        kept = max(spectrum[line - 1], spectrum[line], spectrum[(line + 1) % bins]) / top
        lacks = (single(1) - np.sqrt(kept)) ** 2
        for at in range(bins):
            share = spectrum[at] / top * single(1 / len(_AROUND))
            around[at] += share
            instead[at] += lacks * share
