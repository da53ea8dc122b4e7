"""Spectra on another Doppler axis."""

import math

import numpy as np

from coastlock.clutter.lanes import single
from coastlock.dwell.types import DopplerAxis, Floats
from coastlock.system.compiled import Floats2, Indices1, kernel

_RUN = 4  # taps that are summed at once


def resample(
    power: Floats,
    axis: DopplerAxis,
    step_hz: float,
    first: int | Indices1,
    count: int,
    cells: Indices1 | None = None,
) -> Floats:
    """Power density [cell, count] at multiples of `step_hz`, from the `first`, which may differ
    from cell to cell. `cells` chooses among the spectra of `power` [..., bin].

    Each output is a triangular average of nearby bins, so no narrow line is lost. The axis wraps
    around, as an aliased spectrum does.
    """
    power = power.reshape(-1, power.shape[-1])
    cells = np.arange(len(power)) if cells is None else cells
    zero = -axis.doppler_hz[0] / axis.bin_hz
    return _resampled(power, cells, np.full(len(cells), first), count, zero, step_hz / axis.bin_hz)


@kernel
def _resampled(
    power: Floats2, cells: Indices1, firsts: Indices1, count: int, zero: float, step: float
) -> Floats2:
    """`zero` and `step` are in bins."""
    bins, reach, lowest, highest = power.shape[1], max(1.0, step), firsts[0], firsts[0]
    for first in firsts:
        lowest, highest = min(lowest, first), max(highest, first)
    runs, columns = math.ceil(2 * reach / _RUN), highest - lowest + count
    starts = np.empty((runs, columns), np.uintp)
    weights = np.empty((runs, columns, _RUN), single)
    for column in range(columns):
        centre = zero + (lowest + column) * step
        start, total = math.floor(centre - reach) + 1, 0.0
        for tap in range(start, start + runs * _RUN):
            total += max(0.0, reach - abs(tap - centre))
        for run in range(runs):
            starts[run, column] = (start + run * _RUN) % bins
            for tap in range(_RUN):
                distance = abs(start + run * _RUN + tap - centre)
                weights[run, column, tap] = max(0.0, reach - distance) / total

    result = np.zeros((len(cells), count), single)
    for index in range(len(cells)):
        spectrum, offset = power[cells[index]], np.uintp(firsts[index] - lowest)
        for run in range(runs):
            for at in range(count):
                place = offset + np.uintp(at)
                begin, summed = starts[run, place], single(0)
                if begin + np.uintp(_RUN) <= np.uintp(bins):
                    for tap in range(_RUN):
                        summed += weights[run, place, tap] * spectrum[begin + np.uintp(tap)]
                else:
                    for tap in range(_RUN):
                        summed += weights[run, place, tap] * spectrum[(int(begin) + tap) % bins]
                result[index, at] += summed
    return result


def interpolate(values: Floats, positions: Floats) -> Floats:
    """Each row of `values`, read linearly at fractional column `positions` that lie within it."""
    below, part = positions.astype(int), positions % 1
    read: Floats = (1 - part) * values[:, below] + part * values.take(below + 1, 1, mode="clip")
    return read
