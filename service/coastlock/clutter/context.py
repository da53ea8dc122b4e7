"""The third channel of the Bragg front end: what the cells around say of each cell.

With a `reach` of 0 the cells are unrelated, and each stands in for its own neighbours.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from coastlock.clutter.lanes import single
from coastlock.clutter.lines import BINS, Centred
from coastlock.clutter.map import Echoes
from coastlock.clutter.neighbours import box_mean
from coastlock.dwell.types import Floats
from coastlock.system.compiled import Floats3, Indices2, kernel

_STEADY = 0.04  # half the relative change
_USUAL_UNLIKENESS = single(0.1)  # of lines that fade independently
_SQUARE = tuple((row, beam) for row in range(-2, 3) for beam in range(-2, 3))
_DIAMOND = tuple((row, beam) for row, beam in _SQUARE if abs(row) + abs(beam) <= 2)


@dataclass(frozen=True)
class Context:
    """Powers, and where each bin of the channel reads them."""

    planes: Floats  # [plane, range, azimuth]
    sources: Indices2  # [BINS, 3]: a plane, and so many ranges and beams from the cell
    clutter: Floats  # [range, azimuth]: sea, land and noise, against which all is scaled
    reach: int


def surroundings(echoes: Echoes, reach: int) -> Context:
    """Both surfaces in 5 × 5 cells and further out, and the noise. This is all of revision 1.

    From these the network sees on which side the coast lies, and how strongly pure sea and pure
    land echo here.
    """
    planes, clutter = _around(echoes, reach)
    return Context(np.concatenate(planes), _sources(_SQUARE, reach), clutter, reach)


def surroundings_and_channel(
    path: Centred, echoes: Echoes, reach: int, ratios: tuple[ArrayLike, ...]
) -> Context:
    """Revision 2: fewer of the 5 × 5 cells, and what the whole dwell shows of its channel.

    A split or spread channel copies each line onto the places of the others, by the same factor in
    every cell. The least ratio of two lines anywhere in the dwell bounds that factor, and so tells
    how much of this cell's line may be a copy. Interference is what remains at every range.
    `ratios` are three more measures of each cell, which are given against its clutter.
    """
    own = np.concatenate([path.lines, [path.flanks, echoes.sea, echoes.land]])
    own += echoes.noise * np.float32(1e-3)
    near = box_mean(own, reach)
    receding, centre, approaching, flanks, sea, land = range(len(near))
    wide = box_mean(near[[centre, flanks, sea, land]], 3 * reach)
    copies = near[[centre, centre, land, receding, approaching, sea]]
    floors, strongest = near[:3].copy(), wide[2:]
    if reach:
        sources = near[[receding, approaching, sea, centre, centre, land]]
        with np.errstate(over="ignore"):  # only the least ratio counts
            copies = sources * (copies / sources).min(axis=(1, 2), keepdims=True)
        floors[:] = floors.min(axis=1, keepdims=True)
        strongest[:] = strongest.max(axis=(1, 2), keepdims=True)
    level = near[sea] + near[land] + echoes.noise
    measures = np.array([np.multiply(level, ratio) for ratio in ratios], np.float32)
    unlike = box_mean(_unlikeness(path.spectra, own[:3], reach), reach)
    unlike = np.concatenate([unlike, box_mean(unlike, 3 * reach)])
    if reach and _never_fades(path.peak):  # then lines that change alike need not be copies
        unlike = np.maximum(unlike, _USUAL_UNLIKENESS)
    unlike *= level
    planes, clutter = _around(echoes, reach)
    planes += [copies, floors, strongest, wide[:2], measures, unlike]
    return Context(np.concatenate(planes), _sources(_DIAMOND, reach), clutter, reach)


def _never_fades(peak: Floats) -> bool:
    """Whether the strongest line mostly keeps its power from range to range."""
    is_steady = np.abs(peak[1:] - peak[:-1]) < _STEADY * (peak[1:] + peak[:-1])
    return bool(np.count_nonzero(is_steady) > is_steady.size / 2)


@kernel
def _unlikeness(spectra: Floats3, lines: Floats3, reach: int) -> Floats3:
    """[4, range, azimuth]: how each pair of lines differ in their change to the next range, and
    how the two spectra differ in shape. Copies of one line hardly do either."""
    ranges, beams = spectra.shape[:2]
    unlike, change = np.empty((4, ranges, beams), single), np.empty((3, beams), single)
    for row in range(ranges):
        other = row + reach if row + reach < ranges else max(row - reach, 0)
        for line in range(3):
            for beam in range(beams):
                ours, theirs = lines[line, row, beam], lines[line, other, beam]
                change[line, beam] = (ours - theirs) / (ours + theirs)
        for line in range(3):
            following = change[(line + 1) % 3]
            for beam in range(beams):
                unlike[line, row, beam] = (change[line, beam] - following[beam]) ** 2 / single(4)
        for beam in range(beams):
            first, second, shared = single(1e-36), single(1e-36), single(0)
            for at in range(BINS):
                first += spectra[row, beam, at]
                second += spectra[other, beam, at]
            for at in range(BINS):
                shared += np.sqrt(
                    spectra[row, beam, at] / first * (spectra[other, beam, at] / second)
                )
            unlike[3, row, beam] = single(1.001) - shared
    return unlike


def _around(echoes: Echoes, reach: int) -> tuple[list[Floats], Floats]:
    """Sea and land in the cell, in 9 × 9 and in 27 × 27; the noise in the cell and in 3 × 3."""
    own = np.array([echoes.sea, echoes.land, echoes.noise])
    near = box_mean(own, reach)
    wide = box_mean(near[:2], 3 * reach)
    planes = [own[:2], wide, box_mean(wide, 9 * reach), own[2:], near[2:]]
    return planes, near[0] + near[1] + echoes.noise


@cache
def _sources(cells: tuple[tuple[int, int], ...], reach: int) -> Indices2:
    """For the sea and then the land, these cells and the two wider means. Then all other planes."""
    sources = []
    for surface in (0, 1):
        sources += [(surface, reach * row, reach * beam) for row, beam in cells]
        sources += [(surface + 2, 0, 0), (surface + 4, 0, 0)]
    return np.array(sources + [(6 + n, 0, 0) for n in range(BINS - len(sources))])
