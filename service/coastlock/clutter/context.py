"""The third channel of the Bragg front end: what the cells around say of each cell.

Each function gives BINS planes [plane, range, azimuth], the logarithms of powers. With a `reach` of
0 the cells are unrelated, and each stands in for its own neighbours.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from coastlock.clutter.channels import BINS, BINS_PER_BRAGG, box_mean, narrow_lines
from coastlock.clutter.map import Echoes
from coastlock.dwell.types import Floats

# Of the 5 × 5 cells, those on the axes and on the diagonals.
_STAR = np.flatnonzero(np.array([[1, 0, 1, 0, 1], [0, 1, 1, 1, 0], [1] * 5])[[0, 1, 2, 1, 0]])


@np.errstate(divide="ignore")  # a blank cell's -inf is clipped later
def surroundings(echoes: Echoes, reach: int, cells: slice | np.ndarray = slice(None)) -> Floats:
    """Both surfaces in 5 × 5 cells and further out, and the noise. This is all of revision 1.

    From these the network sees on which side the coast lies, and how strongly pure sea and pure
    land echo here.
    """
    own = np.array([echoes.sea, echoes.land, echoes.noise])
    near, grid = box_mean(own, reach), own.shape[1:]
    nine_by_nine = box_mean(near[:2], 3 * reach)
    far = np.log(np.stack([nine_by_nine, box_mean(nine_by_nine, 9 * reach)], axis=1))
    padded = np.log(own[:2])
    if reach:
        for axis in (1, 2):  # np.pad is slow on small dwells
            padded = padded.take(np.arange(-2, own.shape[axis] + 2), axis, mode="clip")
        around = sliding_window_view(padded, grid, axis=(1, 2)).reshape(2, 25, *grid)[:, cells]
    else:
        around = np.broadcast_to(padded[:, None], (2, 25, *grid))[:, cells]
    return np.concatenate([around[0], far[0], around[1], far[1], np.log([own[2], near[2]])])


def surroundings_and_channel(
    spectra: Floats, echoes: Echoes, reach: int, ratios: tuple[ArrayLike, ...]
) -> Floats:
    """Revision 2: fewer of the 5 × 5 cells, and what the whole dwell shows of its channel.

    A split or spread channel copies each line onto the places of the others, by the same factor in
    every cell. The least ratio of two lines anywhere in the dwell bounds that factor, and so tells
    how much of this cell's line may be a copy. Interference is what remains at every range.
    `ratios` are three more measures of each cell, which are given against its clutter.
    """
    tiny = echoes.noise * np.float32(1e-3)
    flanks = (
        spectra[..., BINS // 2 - BINS_PER_BRAGG // 2] + spectra[..., (BINS + BINS_PER_BRAGG) // 2]
    )
    own = np.concatenate([narrow_lines(spectra), [flanks / 2, echoes.sea, echoes.land]]) + tiny
    means = box_mean(own, reach)
    near, wide = np.log(means), np.log(box_mean(means[[1, 3, 4, 5]], 3 * reach))
    receding, centre, approaching, _, sea, land = range(len(near))
    sources = near[[receding, approaching, sea, centre, centre, land]]
    copies = near[[centre, centre, land, receding, approaching, sea]]
    floors, strongest = near[:3], wide[2:]
    if reach:
        copies = sources + (copies - sources).min(axis=(1, 2), keepdims=True)
        floors = np.broadcast_to(floors.min(axis=1, keepdims=True), floors.shape)
        strongest = np.broadcast_to(strongest.max(axis=(1, 2), keepdims=True), strongest.shape)
    clutter = means[sea] + means[land] + echoes.noise
    measures = np.log([np.multiply(clutter, ratio) for ratio in ratios])
    return np.concatenate(
        [surroundings(echoes, reach, _STAR), copies, floors, strongest, wide[:2], measures]
    )
