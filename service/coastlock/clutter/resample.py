"""Spectra on another Doppler axis."""

from functools import lru_cache

import numpy as np

from coastlock.dwell.types import DopplerAxis, Doubles, Floats

_COLUMNS_PER_PRODUCT = 32
_MOST_KEPT_BINS = 2048  # so the kept matrices take at most 16 MiB


def resample(power: Floats, axis: DopplerAxis, doppler_hz: Doubles) -> Floats:
    """Power density [cell, bin] at the evenly spaced `doppler_hz`, a band at a time."""
    result = np.empty((len(power), len(doppler_hz)), np.float32)
    reach = max(1.0, (doppler_hz[1] - doppler_hz[0]) / axis.bin_hz)
    centres = np.subtract(doppler_hz, axis.doppler_hz[0], dtype=float) / axis.bin_hz
    band_of = _kept_band if power.shape[1] <= _MOST_KEPT_BINS else _band
    for start in range(0, len(doppler_hz), _COLUMNS_PER_PRODUCT):
        columns = slice(start, start + _COLUMNS_PER_PRODUCT)
        band, matrix = band_of(centres[columns].tobytes(), reach, power.shape[1])
        np.matmul(power[:, band], matrix, out=result[:, columns])
    return result


def _band(places: bytes, reach: float, bins: int) -> tuple[slice, Floats]:
    """The bins that outputs at these fractional places draw on, and the matrix that makes them.

    Each output is a triangular average of nearby bins, so no narrow line is lost. The axis wraps
    around, as an aliased spectrum does.
    """
    centres = np.frombuffer(places)
    centres = centres - centres[0] // bins * bins
    taps = np.ceil(centres - reach).astype(int) + np.arange(int(2 * reach) + 1)[:, None]
    weights = np.maximum(0, reach - np.abs(taps - centres))
    first, end = taps[0, 0], taps[-1, -1] + 1
    if first < 0 or end > bins:  # the matrix wraps, which spares a copy of the power
        first, end = 0, bins
    matrix = np.zeros((end - first, len(centres)), np.float32)
    matrix[taps % bins - first, np.arange(len(centres))] = weights / weights.sum(axis=0)
    return slice(first, end), matrix


_kept_band = lru_cache(64)(_band)  # a radar's dwells share a few axes


def interpolate(values: Floats, positions: Floats) -> Floats:
    """Each row of `values`, read linearly at fractional column `positions` that lie within it."""
    below, part = positions.astype(int), positions % 1
    read: Floats = (1 - part) * values[:, below] + part * values.take(below + 1, 1, mode="clip")
    return read
