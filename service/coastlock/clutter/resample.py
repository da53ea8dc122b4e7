"""Spectra on another Doppler axis."""

import numpy as np

from coastlock.dwell.types import DopplerAxis, Doubles, Floats

_COLUMNS_PER_PRODUCT = 32


def resample(power: Floats, axis: DopplerAxis, doppler_hz: Doubles) -> Floats:
    """Power density [cell, bin] at the evenly spaced `doppler_hz`, losing no narrow line.

    The axis wraps around, as an aliased spectrum does. Each output is a triangular average of
    nearby bins, so the matrix is banded, and is applied a band at a time.
    """
    bins = len(axis.doppler_hz)
    positions = (doppler_hz - axis.doppler_hz[0]) / axis.bin_hz
    reach = max(1.0, positions[1] - positions[0])
    result = np.empty((len(power), len(positions)), np.float32)
    for start in range(0, len(positions), _COLUMNS_PER_PRODUCT):
        columns = slice(start, start + _COLUMNS_PER_PRODUCT)
        centres = positions[columns] - positions[start] // bins * bins
        first, last = int(np.ceil(centres[0] - reach)), int(centres[-1] + reach)
        sources = np.arange(first, last + 1)
        weights = np.maximum(0, reach - np.abs(sources[:, None] - centres))
        weights /= weights.sum(axis=0)
        wraps = first < 0 or last >= bins
        band = power.take(sources, axis=1, mode="wrap") if wraps else power[:, first : last + 1]
        np.matmul(band, weights.astype(np.float32), out=result[:, columns])
    return result


def interpolate(values: Floats, positions: Floats) -> Floats:
    """Each row of `values`, read linearly at fractional column `positions` that lie within it."""
    below, part = positions.astype(int), positions % 1
    read: Floats = (1 - part) * values[:, below] + part * values.take(below + 1, 1, mode="clip")
    return read
