"""From centred spectra to the network's input, and which cells hold clutter.

A GPU runs this code as a recorded graph, so it keeps to what `graph.Value` records: no branch on
the data, no use of its shape, no assignment to a slice. Arrays are [range, azimuth, k].
"""

import math

import numpy as np

from coastlock.clutter.neighbours import box_mean, shifted
from coastlock.dwell.types import Floats, Mask

BINS = 56
BINS_PER_BRAGG = 12

_PER_DB = math.log(10) / 10  # levels are natural logarithms until they are scaled
_UNIT_DB = 15
_ZERO_DB = 20  # below a cell's reference
_LEVEL_RANGE_DB = (-40, 50)
_TINY = 1e-36

# Line power over noise. A line this strong is clutter whatever its neighbours hold.
_SURE_ALONE = 18.0
# The same for the mean of 3 × 3 cells, in a dwell that has that many.
_SURE_TOGETHER = 3.8
# The odds that a cell amid clutter is silent, before its spectrum is seen.
_SILENT_ODDS = 0.03

# [bin, line]: the mean over the receding Bragg line, the land line and the approaching one.
_OFFSETS = np.arange(BINS)[:, None] - BINS // 2 - BINS_PER_BRAGG * np.arange(-1, 2)
_LINE_BANDS = np.clip(3 - np.abs(_OFFSETS), 0, 1.5)
# [bin, measure]: those three means, then each bin of the bands alone.
_MEASURES = np.hstack(
    [_LINE_BANDS / _LINE_BANDS.sum(axis=0), np.eye(BINS)[:, _LINE_BANDS.any(axis=1)]],
    dtype=np.float32,
)


@np.errstate(divide="ignore")  # a blank bin's -inf is clipped
def channels(spectra: Floats, noise: Floats, together: Floats | None) -> tuple[Floats, Floats]:
    """The inputs [cell, channel, bin], and the echoes: land, sea, noise, and 1 where a line stands.

    Without `together`, from `sure_together`, each cell stands alone. `spectra` is used up.
    """
    measured = spectra @ _MEASURES
    receding, land, approaching = _planes(measured, 3)
    sea = receding + approaching
    reference = sea + land
    noise = np.add(noise, 1e-9 * reference + _TINY)  # keeps ratios finite where there is none
    peaks = np.divide(measured[:, :, 3:], noise)
    has_line = _highest(peaks) > _SURE_ALONE

    context = []
    if together is not None:
        strongest = np.maximum(np.maximum(receding, land), approaching)
        has_line |= _is_faded(peaks, np.divide(strongest, noise), together)
        # Planes are averaged together, since each step costs a call, or a launch on a GPU.
        near = box_mean(np.concatenate([sea, land, noise], axis=2))
        reference = np.add(*_planes(near, 2))
        around = box_mean(spectra)
        context = [np.log(around, out=around), *_surroundings(sea, land, noise, near)]
    levels = np.concatenate([np.log(spectra, out=spectra), *context], axis=2)
    levels -= np.log(reference + noise) - _ZERO_DB * _PER_DB
    levels *= 1 / (_UNIT_DB * _PER_DB)
    inputs = np.clip(levels, *(db / _UNIT_DB for db in _LEVEL_RANGE_DB), out=levels)
    echoes = np.concatenate([land, sea, noise, has_line.astype(np.float32)], axis=2)
    return inputs.reshape(-1, 3 if context else 1, BINS), echoes


def sure_together(grid: tuple[int, int]) -> Floats:
    """Fewer cells average less noise away."""
    factor = 1 if min(grid) > 1 else 2 if max(grid) > 1 else np.inf
    return np.array(_SURE_TOGETHER * factor, np.float32)


def _is_faded(peaks: Floats, own: Floats, together: Floats) -> Mask:
    """Where weak clutter has faded. Over the noise, `peaks` are the bins where a line could stand,
    and `own` is the mean of the strongest line's whole band.

    Among neighbours of mean strength N, a cell at x is more likely faded than silent when
    exp(x) / N exceeds the odds of silence.
    """
    amid_clutter = _highest(box_mean(peaks)) > together
    return amid_clutter & (own > np.log(1.0 + _SILENT_ODDS * box_mean(own)))


def _surroundings(sea: Floats, land: Floats, noise: Floats, near: Floats) -> list[Floats]:
    """BINS planes: the logarithms of both surfaces in 5 × 5 cells and further out, and of noise.

    From these the network sees on which side the coast lies, and how strongly pure sea and pure
    land echo here. `near` is the mean of the other three over 3 × 3 cells.
    """
    nine_by_nine = box_mean(near[:, :, :2], stride=3)
    far = [_planes(np.log(means), 2) for means in (nine_by_nine, box_mean(nine_by_nine, stride=9))]
    planes = []
    for surface, *means in zip((sea, land), *far, strict=True):
        planes += shifted(np.log(surface), reach=2) + means
    return [*planes, np.log(noise), np.log(near[:, :, 2:])]


def _highest(peaks: Floats) -> Floats:
    planes = peaks.transpose(2, 0, 1).copy()  # numpy reduces slowly along a short last axis
    highest: Floats = planes.max(axis=0, keepdims=True).transpose(1, 2, 0)
    return highest


def _planes(values: Floats, count: int) -> list[Floats]:
    return [values[:, :, at : at + 1] for at in range(count)]
