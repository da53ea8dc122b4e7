"""Spectra on another Doppler axis."""

import numpy as np

from coastlock.dwell.types import DopplerAxis, Doubles, Floats

_COLUMNS_PER_PRODUCT = 32


def resample(power: Floats, axis: DopplerAxis, doppler_hz: Doubles) -> Floats:
    """Power density [cell, bin] at the evenly spaced `doppler_hz`, a band at a time."""
    result = np.empty((len(power), len(doppler_hz)), np.float32)
    step_hz = doppler_hz[1] - doppler_hz[0]
    for start in range(0, len(doppler_hz), _COLUMNS_PER_PRODUCT):
        columns = slice(start, start + _COLUMNS_PER_PRODUCT)
        band, matrix = _band(axis, doppler_hz[columns], step_hz)
        np.matmul(power[:, band], matrix, out=result[:, columns])
    return result


def _band(axis: DopplerAxis, doppler_hz: Doubles, step_hz: float) -> tuple[slice, Floats]:
    """The bins of `axis` that `doppler_hz` draws on, and the matrix that resamples them.

    Each output is a triangular average of nearby bins, so no narrow line is lost. The axis wraps
    around, as an aliased spectrum does.
    """
    bins, reach = len(axis.doppler_hz), max(1.0, step_hz / axis.bin_hz)
    centres = (doppler_hz - axis.doppler_hz[0]) / axis.bin_hz
    centres -= centres[0] // bins * bins
    taps = np.ceil(centres - reach).astype(int) + np.arange(int(2 * reach) + 1)[:, None]
    weights = np.maximum(0, reach - np.abs(taps - centres))
    first, end = taps[0, 0], taps[-1, -1] + 1
    if first < 0 or end > bins:  # the matrix wraps, which spares a copy of the power
        first, end = 0, bins
    matrix = np.zeros((end - first, len(centres)), np.float32)
    matrix[taps % bins - first, np.arange(len(centres))] = weights / weights.sum(axis=0)
    return slice(first, end), matrix


def interpolate(values: Floats, positions: Floats) -> Floats:
    """Each row of `values`, read linearly at fractional column `positions` that lie within it."""
    below, part = positions.astype(int), positions % 1
    read: Floats = (1 - part) * values[:, below] + part * values.take(below + 1, 1, mode="clip")
    return read
