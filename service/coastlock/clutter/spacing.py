"""The spacing of the Bragg lines, which shows a wrong carrier or a wrong Doppler axis.

The sea gives two lines that fade independently, and land stands halfway between them. A split
channel also gives pairs of lines, but they fade together, and two modes have Bragg lines of their
own. A small network weighs that over the whole dwell. `coastlock_training.spacing` trains it.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from enum import Enum, auto
from itertools import count

import numpy as np

from coastlock.clutter.band import Band
from coastlock.clutter.blocks import Pooled
from coastlock.clutter.lanes import clip, exp, log, single
from coastlock.clutter.scores import stored_weights
from coastlock.clutter.tracks import find_tracks, scored_band
from coastlock.dwell.types import Floats
from coastlock.errors import InputError
from coastlock.system.compiled import Floats3, Indices1, kernel

# The true Bragg frequency over the stated one, in octaves. The first stands for all that are right.
OCTAVES = np.array([0, -6, -5, -4, -3, -2, 2, 3, 4, 5, 6, 7]) / 4
MOST_BLOCKS, FEWEST_BLOCKS = 32, 3
MEASURES, WINDOW = 4, 97  # steps, around a block's strongest line

_SURE, _LIKELY = 0.96, 0.8  # probabilities of a mistake
_ENOUGH_CELLS = 1024  # for that alone to refuse a dwell
_FITS, _FOLLOWED = 0.9, 0.7  # probabilities of the spacing and of the path, at another carrier
_NEAR_BLOCKS = 3.0


class Doubt(Enum):
    """Of the carrier or the axis, where it is not enough for a refusal."""

    NONE = auto()
    SLIGHT = auto()  # the map stands if it is sure
    GRAVE = auto()  # no cell is trusted


def check_spacing(band: Band, spectra: Pooled) -> Doubt:
    """Refuse a dwell whose Bragg lines are not as far apart as its carrier and its axis say."""
    if len(band.cells) < FEWEST_BLOCKS:
        return Doubt.NONE
    chances, axis = probabilities(block_views(band)), spectra.axis
    if 1 - chances[0] <= _SURE:
        return Doubt.SLIGHT if 1 - chances[0] > _LIKELY else Doubt.NONE
    wrong = chances[1:] * (np.abs(OCTAVES[1:] - OCTAVES[1 + chances[1:].argmax()]) < 0.3)
    factor = float(2 ** (wrong @ OCTAVES[1:] / wrong.sum()))
    if math.prod(spectra.blocks.grid) < _ENOUGH_CELLS:
        # In so few cells, modes can mimic another spacing. But then the carrier that it suggests
        # seldom explains the dwell either, as one path with its lines where they belong.
        other = replace(spectra, axis=replace(axis, carrier_hz=axis.carrier_hz * factor**2))
        other_band, scores = scored_band(other)
        first, *further = find_tracks(other, other_band, scores)
        followed = first.probability.mean()
        if followed < _FOLLOWED or probabilities(block_views(other_band))[0] < _FITS:
            as_stated = find_tracks(spectra, *scored_band(spectra))[0].probability.mean()
            return Doubt.SLIGHT if as_stated > followed else Doubt.GRAVE
        if further:
            return Doubt.GRAVE
    carrier_mhz, expected_hz = axis.carrier_hz / 1e6, 2 * axis.bragg_hz
    raise InputError(
        f"`carrier_hz` or the Doppler axis disagrees with the sea's echo: its Bragg lines are "
        f"{factor * expected_hz:.2g} Hz apart, as at about {carrier_mhz * factor**2:.2g} MHz; "
        f"expected {expected_hz:.2g} Hz at {carrier_mhz:.3g} MHz"
    )


def block_views(band: Band) -> Floats:
    """[block, MEASURES, WINDOW], of blocks from every beam, since the sea may lie in only one."""
    blocks, beams = len(band.cells), band.power.shape[1]
    every = next(n for n in count(math.ceil(blocks / MOST_BLOCKS)) if math.gcd(n, beams) == 1)
    return _views(band.inputs[0], band.cells, np.arange(0, blocks, every), beams)


def probabilities(views: Floats, weights: Mapping[str, Floats] | None = None) -> Floats:
    """Of each of the OCTAVES."""
    weights = weights or stored_weights("spacing")

    def layer(name: str, values: Floats) -> Floats:
        return values @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    views = views.reshape(len(views), -1)
    features = np.maximum(
        layer("lines", views) + layer("common", views.sum(axis=0) / len(views)), 0
    )
    features = np.maximum(layer("block", features), 0)
    size = [math.log(len(views) / MOST_BLOCKS)]
    summary = np.concatenate([features.sum(axis=0) / len(views), features.max(axis=0), size])
    logits = layer("scores", np.maximum(layer("dwell", summary.astype(single)), 0))
    odds: Floats = np.exp(logits - logits.max())
    return odds / single(odds.sum())


@kernel
def _views(levels: Floats3, cells: Floats3, blocks: Indices1, beams: int) -> Floats3:
    """A block's levels, their excess over the weakest range, the lines of the blocks around it,
    and how differently from the strongest line each bin fades."""
    bins, pairs = len(levels), cells.shape[1] - 1
    views = np.zeros((len(blocks), MEASURES, WINDOW), single)
    amplitudes, centres = np.empty((len(blocks), bins), single), np.zeros(len(blocks), np.intp)
    for index, block in enumerate(blocks):
        for at in range(bins):
            amplitudes[index, at] = levels[at, 0, block]
            if amplitudes[index, at] > amplitudes[index, centres[index]]:
                centres[index] = at
        for at in range(bins):
            amplitudes[index, at] = exp(single(1.5) * amplitudes[index, at] - single(2))
    measures, change = np.empty((2, bins), single), np.zeros(bins, single)
    for index, block in enumerate(blocks):
        around, unlike, total = measures[0], measures[1], single(0)
        for at in range(bins):
            around[at] = unlike[at] = 0
        for other in range(len(blocks)):
            rows, aside = (
                blocks[other] // beams - block // beams,
                blocks[other] % beams - block % beams,
            )
            weight = exp(clip(single(-(rows**2 + aside**2) / 2 / _NEAR_BLOCKS**2), -20, 0))
            total += weight
            for at in range(bins):
                around[at] += weight * amplitudes[other, at]
        for pair in range(pairs):
            this, following = cells[block, pair], cells[block, pair + 1]
            for at in range(1, bins - 1):
                before = this[at - 1] + this[at] + this[at + 1] + single(1e-36)
                after = following[at - 1] + following[at] + following[at + 1] + single(1e-36)
                change[at] = (after - before) / (after + before)
            strongest = change[centres[index]]
            for at in range(bins):
                unlike[at] += abs(change[at] - strongest) / single(pairs)
        for at in range(bins):
            around[at] = log(around[at] / total + single(0.005)) / single(2) + single(1.5)
        first = centres[index] - WINDOW // 2
        for at in range(max(first, 0), min(first + WINDOW, bins)):
            view, level = views[index, :, at - first], max(levels[at, 0, block] + single(2), 0)
            view[0], view[1] = level / single(1.5) - single(0.7), levels[at, 1, block] - single(0.4)
            view[2], view[3] = around[at], (unlike[at] - single(0.4)) * levels[at, 2, block] * 3
    return views
