"""Dwells whose shift changes too fast for blocks of cells to show any line.

Under a travelling disturbance it can change by a Bragg frequency from one beam to the next. But
neighbours' spectra still look alike, so sliding one along the other gives the slope, whichever line
is which. The surface with those slopes is taken out, and the tracker is left with a gentle shift.
"""

from dataclasses import replace

import numpy as np

from coastlock.clutter.blocks import STEPS_PER_BRAGG, Blocks, Pooled
from coastlock.clutter.lanes import largest, log, single
from coastlock.clutter.resample import resample
from coastlock.clutter.smoothing import peak, smoothed
from coastlock.dwell.types import DopplerAxis, Floats
from coastlock.system.compiled import Floats1, Floats2, Floats3, Indices2, kernel

_WINDOW = 48  # steps, around each cell's strongest bin
_STEEPEST = 24  # steps from one cell to the next
_LAGS = np.arange(-_STEEPEST, _STEEPEST + 1, dtype=single)
_ROWS = 4  # of cells that share a slope
_FAST_MOVE = 0.08  # of the lines from block to block, in Bragg frequencies
_STEEP, _STEEP_SHARE = 0.5, 0.03  # steps from cell to cell, in this share of a dwell
_LIKENESS_WEIGHT, _SLOPE_COST = 3.0, 0.02
_LEAST_SHARPENING = 0.01  # of the blocks' strongest lines


def flattened(spectra: Pooled, noise: Floats) -> Pooled:
    """With a steep shift taken out; otherwise as they are."""
    if max(spectra.moves) < _FAST_MOVE:
        return spectra
    surface_hz = _steep_surface_hz(spectra.cells, spectra.axis, noise)
    if surface_hz is None:
        return spectra
    axis = spectra.axis
    flat = Pooled.of(_rolled(spectra.cells, np.rint(surface_hz / axis.bin_hz)), axis)
    before, after = (np.log(each.power.max(axis=-1) + 1e-36).mean() for each in (spectra, flat))
    # The speckle of interference suggests slopes too, but taking those out sharpens nothing.
    return replace(flat, taken_out_hz=surface_hz) if after - before > _LEAST_SHARPENING else spectra


def _steep_surface_hz(power: Floats, axis: DopplerAxis, noise: Floats) -> Floats | None:
    """[range, azimuth]: the shift, but for a constant and a slow error. None if it is gentle."""
    (ranges, beams), step_hz = noise.shape, axis.bragg_hz / STEPS_PER_BRAGG
    peaks_hz = axis.doppler_hz[power.argmax(axis=-1)]
    firsts = np.rint(peaks_hz / step_hz).astype(np.intp) - _WINDOW // 2
    windows = resample(power, axis, step_hz, firsts.ravel(), _WINDOW)
    shapes = _shapes(windows, noise.ravel()).reshape(ranges, beams, _WINDOW)
    period = round(power.shape[-1] * axis.bin_hz / step_hz)
    blocks, slopes = Blocks((ranges, beams), (min(_ROWS, ranges), 1)), []
    for rows, aside in ((1, 0), (0, 1)):
        alike = blocks.pooled(_likeness(shapes, firsts, rows, aside, period))
        score = single(_LIKENESS_WEIGHT) * alike - single(_SLOPE_COST) * np.abs(_LAGS)
        slopes.append(peak(smoothed(score), _LAGS))
    if np.mean(np.abs(slopes).max(axis=0) > _STEEP) < _STEEP_SHARE:
        return None
    return _integrated(*blocks.spread(np.array(slopes))) * single(step_hz)


def _integrated(along_range: Floats, along_beams: Floats) -> Floats:
    """The surface of zero mean whose changes to the next cell fit these by least squares."""
    from scipy.fft import dctn, idctn

    bend = np.diff(along_range[:-1], axis=0, prepend=0, append=0)
    bend += np.diff(along_beams[:, :-1], axis=1, prepend=0, append=0)
    rows, beams = (2 * np.cos(np.pi * np.arange(n) / n) - 2 for n in bend.shape)
    gains = rows[:, None] + beams  # of the Laplacian, which cosines make diagonal
    gains[0, 0] = np.inf
    return np.asarray(idctn(dctn(bend) / gains), single)


@kernel
def _shapes(windows: Floats2, noise: Floats1) -> Floats2:
    """Levels over each cell's floor, of unit length."""
    shapes = np.empty(windows.shape, single)
    for cell in range(len(windows)):
        window, shape, energy = windows[cell], shapes[cell], single(1)
        floor = single(6) * noise[cell] + single(0.01) * largest(window) + single(1e-36)
        for at in range(_WINDOW):
            shape[at] = log(single(1) + window[at] / floor)
            energy += shape[at] * shape[at]
        for at in range(_WINDOW):
            shape[at] /= np.sqrt(energy)
    return shapes


@kernel
def _likeness(shapes: Floats3, firsts: Indices2, rows: int, beams: int, period: int) -> Floats3:
    """[range, azimuth, lag]: each cell's correlation with the one so many rows and beams on."""
    ranges, azimuths = firsts.shape
    alike = np.zeros((ranges, azimuths, len(_LAGS)), single)
    padded = np.zeros(3 * _WINDOW, single)
    for row in range(ranges - rows):
        for beam in range(azimuths - beams):
            ours, theirs = shapes[row, beam], shapes[row + rows, beam + beams]
            for at in range(_WINDOW):
                padded[_WINDOW + at] = theirs[at]
            apart = firsts[row + rows, beam + beams] - firsts[row, beam]
            apart = (apart + period // 2) % period - period // 2
            for index in range(len(_LAGS)):
                lag = index - _STEEPEST - apart
                if abs(lag) < _WINDOW:
                    start, summed = np.uintp(_WINDOW + lag), single(0)
                    for at in range(_WINDOW):
                        summed += ours[at] * padded[start + np.uintp(at)]
                    alike[row, beam, index] = summed
    return alike


@kernel
def _rolled(power: Floats3, by: Indices2) -> Floats3:
    """Each cell's spectrum moved down by its number of bins, around the axis."""
    ranges, beams, bins = power.shape
    moved = np.empty(power.shape, single)
    for row in range(ranges):
        for beam in range(beams):
            cut = by[row, beam] % bins
            low, high = power[row, beam, :cut], power[row, beam, cut:]
            start, end = moved[row, beam], moved[row, beam, bins - cut :]
            for at in range(len(high)):
                start[at] = high[at]
            for at in range(len(low)):
                end[at] = low[at]
    return moved
