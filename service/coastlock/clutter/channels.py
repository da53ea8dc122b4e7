"""The Bragg front end's work on each cell: its centred spectrum, its lines and its levels."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from coastlock.clutter.map import Echoes
from coastlock.clutter.resample import resample
from coastlock.clutter.shift import Shift
from coastlock.dwell.types import DopplerAxis, Floats, Mask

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
# The same for 9 × 9 cells, with each capped so that a few strong ones do not count for all.
_SURE_WIDELY, _FAINT_CAP = 1.4, 3.0
_FAINT = 10.0  # stronger clutter shows without their help
# The odds that a cell amid clutter is silent, before its spectrum is seen.
_SILENT_ODDS = 0.03

# [bin, line]: the mean over the receding Bragg line, the land line and the approaching one.
_OFFSETS = np.arange(BINS)[:, None] - BINS // 2 - BINS_PER_BRAGG * np.arange(-1, 2)
_LINE_BANDS = np.clip(3 - np.abs(_OFFSETS), 0, 1.5)
_LINE_MEANS = (_LINE_BANDS / _LINE_BANDS.sum(axis=0)).astype(np.float32)
_NARROW_MEANS = (np.clip(2 - np.abs(_OFFSETS), 0, None) / 4).astype(np.float32)
_LINE_BINS = np.flatnonzero(_LINE_BANDS.any(axis=1))


def centred(power: Floats, axis: DopplerAxis, shift: Shift) -> Floats:
    """Spectra [range, azimuth, BINS] on the Bragg axis, each with its own shift in the middle."""
    step_hz = shift.bragg_hz / BINS_PER_BRAGG
    starts = np.rint(shift.hz.ravel() / step_hz).astype(np.int64) - BINS // 2
    # All cells are resampled to one wide axis, from which each takes its own bins.
    wide_hz = np.arange(starts.min(), starts.max() + BINS) * step_hz
    wide = resample(power.reshape(len(starts), -1), axis, wide_hz)
    windows = sliding_window_view(wide, BINS, axis=1)
    spectra: Floats = windows[np.arange(len(wide)), starts - starts.min()]
    return spectra.reshape(*shift.hz.shape, BINS)


def find_lines(
    spectra: Floats, noise: Floats, shift: Shift, *, neighbours: bool, narrow: bool = False
) -> tuple[Echoes, Mask]:
    """The line powers of centred spectra, and the cells [range, azimuth] where a line stands.

    `narrow` bands keep out the lines of other modes.
    """
    means = _NARROW_MEANS if narrow else _LINE_MEANS
    receding, land, approaching = np.moveaxis(spectra @ means, -1, 0).copy()
    sea = receding + approaching
    noise = np.add(noise, 1e-9 * (sea + land) + _TINY)  # keeps ratios finite where there is none
    # The bins come first, since numpy reduces slowly along a short last axis.
    peaks = np.divide(np.moveaxis(spectra, -1, 0)[_LINE_BINS], noise, order="C")
    has_line = peaks.max(axis=0) > _SURE_ALONE
    if neighbours and noise.size > 1 and not has_line.all():
        has_line |= _is_faded(peaks, np.maximum(np.maximum(receding, land), approaching) / noise)
    return Echoes(land, sea, noise, shift.hz), has_line


def narrow_lines(spectra: Floats) -> Floats:
    """[line, range, azimuth]: the middle of the receding, the land and the approaching line."""
    lines: Floats = np.moveaxis(spectra @ _NARROW_MEANS, -1, 0).copy()
    return lines


def is_faint(spectra: Floats, noise: Floats) -> Mask:
    """Where a line too weak to show in 3 × 3 cells shows in 9 × 9."""
    lines = narrow_lines(spectra) / noise
    capped = wide_mean(np.minimum(lines, _FAINT_CAP))
    level = wide_mean(lines)
    faint = (capped > _SURE_WIDELY) & (level < _FAINT) & (lines > np.log1p(_SILENT_ODDS * level))
    return np.asarray(faint.any(axis=0))


@np.errstate(divide="ignore")  # a blank bin's -inf is clipped
def channels(spectra: Floats, echoes: Echoes, context: Floats | None, reach: int = 1) -> Floats:
    """The network's inputs [cell, channel, bin]: levels against the clutter around each cell.

    `context` holds the logarithms [BINS, range, azimuth] of the third channel; without it there is
    only the first. With a `reach` of 0 each cell stands in for its own neighbours.
    """
    levels = np.empty((*spectra.shape[:2], 1 if context is None else 3, BINS), np.float32)
    np.log(spectra, out=levels[:, :, 0])
    near = np.array([echoes.sea, echoes.land])
    if context is not None:
        near = box_mean(near, reach)
        np.log(box_mean(spectra, reach, axes=(0, 1)), out=levels[:, :, 1])
        levels[:, :, 2] = np.moveaxis(context, 0, -1)
    levels -= (np.log(near[0] + near[1] + echoes.noise) - _ZERO_DB * _PER_DB)[..., None, None]
    levels *= 1 / (_UNIT_DB * _PER_DB)
    levels.clip(_LEVEL_RANGE_DB[0] / _UNIT_DB, _LEVEL_RANGE_DB[1] / _UNIT_DB, out=levels)
    return levels.reshape(-1, *levels.shape[2:])


def wide_mean(values: Floats, reach: int = 1) -> Floats:
    """The mean of 9 × 9 cells."""
    return box_mean(box_mean(values, reach), 3 * reach)


def box_mean(values: Floats, stride: int = 1, axes: tuple[int, int] = (-2, -1)) -> Floats:
    """The mean of 3 × 3 cells that lie `stride` apart. Beyond the edge, the edge cells repeat."""
    for axis in axes:
        cells = np.arange(values.shape[axis])
        total = values.take(cells - stride, axis, mode="clip")
        total += values
        total += values.take(cells + stride, axis, mode="clip")
        values = total
    values *= np.float32(1 / 9)
    return values


def _is_faded(peaks: Floats, own: Floats) -> Mask:
    """Where weak clutter has faded. Over the noise, `peaks` [bin, range, azimuth] are the bins
    where a line could stand, and `own` is the mean of the strongest line's whole band.

    Among neighbours of mean strength N, a cell at x is more likely faded than silent when
    exp(x) / N exceeds the odds of silence.
    """
    sure = _SURE_TOGETHER * (1 if min(own.shape) > 1 else 2)  # one row averages less noise away
    amid_clutter: Mask = box_mean(peaks).max(axis=0) > sure
    return amid_clutter & (own > np.log(1.0 + _SILENT_ODDS * box_mean(own)))
