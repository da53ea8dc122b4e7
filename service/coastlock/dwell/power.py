"""Any data variable as float32: linear power at a safe gain, or bare features."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import DTypeLike, NDArray

from coastlock.dwell import pulses
from coastlock.dwell.containers import cf
from coastlock.dwell.limits import Budget
from coastlock.dwell.types import Floats
from coastlock.dwell.variable import Array, Variable
from coastlock.errors import InputError

Order = NDArray[np.intp] | None  # the stored bins by rising Doppler; None if they already rise

_BLOCK_SAMPLES = 2**16  # a block stays in cache through all its steps
# With its peak between these, float32 holds a dwell's sums and 250 dB below the peak.
_SAFE_PEAK = (2.0**-40, 2.0**50)
_RESCALED_PEAK_EXPONENT = 30
_MAX_DB = 1000
# What NetCDF and numpy's masked arrays put for a missing value. It outlives them, since
# `numpy.savez` drops an array's mask.
_MARKS = (math.inf, cf.FLOAT_FILL, 1e20, float(np.float32(1e20)))
DB_MARKS = (*_MARKS, 999, 999.9, float(np.float32(999.9)))
_NEGATIVE_MARKS = (-999, -9999, -99_999, -32_767, -32_768)  # neither power nor a level in dB
_INTEGER_MARK = 999_999


def without_marks(data: Variable) -> Variable:
    """Data [range, azimuth, bin], with what no echo could give declared missing.

    Among cells that vary, one that holds a single value throughout was filled with it.
    """
    values = data.values
    if values.dtype.kind in "iu" and values.itemsize >= 4:
        data = replace(data, fill_values=(*data.fill_values, _INTEGER_MARK))
    if (flat := values[..., 0] == values[..., 1]).any():
        flat &= (values[..., 0] != 0) & (values.min(axis=-1) == values.max(axis=-1))
        varied = np.fmin.reduce(values, axis=-1) < np.fmax.reduce(values, axis=-1)
        if flat.any() and varied.any():
            data = replace(data, gaps=np.broadcast_to(flat[..., None], values.shape))
    return data


def linear_power(name: str, data: Variable, order: Order, budget: Budget) -> Floats:
    """[range, azimuth, bin], never negative or infinite; the stored array itself if it will do."""
    if name == "power" and order is None and _is_ready(data) and _is_safe(data):
        return data.values
    power = _allocate(data, budget)
    blocks = []
    # Single precision is several times as fast, and does until the gain proves extreme.
    single = np.can_cast(data.values.dtype, np.float32) and (data.scale, data.offset) == (1, 0)
    for source, target in _blocks(data, power):
        if single:
            block = _block_power(name, source, np.float32)
            peak = _peak(block)
            single = _SAFE_PEAK[0] <= peak <= _SAFE_PEAK[1]
        if not single:
            block = _block_power(name, source, np.float64)
            peak = _peak_without_marks(block)
        exponent = _gain_exponent(peak)
        if exponent:
            np.ldexp(block, exponent, out=block)
        target[...] = block if order is None else block.take(order, axis=-1)
        blocks.append((peak, exponent, target))
    # Each block was given its own gain, as the dwell's peak was not yet known.
    common = _gain_exponent(max(peak for peak, _, _ in blocks))
    for _, exponent, target in blocks:
        if exponent != common:
            np.ldexp(target, common - exponent, out=target)
    return power


def bare_features(data: Variable, budget: Budget) -> Floats:
    if _is_ready(data) and not data.fill_values:
        return data.values
    features = _allocate(data, budget)
    for source, target in _blocks(data, features):
        target[...] = source.decoded(source.values)
    return features


def _is_ready(data: Variable) -> bool:
    values = data.values
    in_order = values.flags.c_contiguous and values.flags.aligned
    return in_order and values.dtype == np.float32 and data.is_literal


def _is_safe(data: Variable) -> bool:
    # One pass is mostly enough: read as integers, the bits of positive floats keep their order,
    # and those of NaN and of every negative number lie above them.
    lowest, peak = 0.0, float(data.values.view(np.uint32).max().view(np.float32))
    if not peak > 0:
        lowest, peak = (float(f.reduce(data.values, axis=None)) for f in (np.fmin, np.fmax))
    filled = any(lowest <= fill <= peak for fill in data.fill_values)
    return lowest >= 0 and _SAFE_PEAK[0] <= peak <= _SAFE_PEAK[1] and not filled


def _allocate(data: Variable, budget: Budget) -> Floats:
    budget.allocate(4 * data.values.size)
    return np.empty(data.values.shape, np.float32)


def _blocks(data: Variable, result: Floats) -> Iterator[tuple[Variable, Floats]]:
    """Matching blocks of cells, which are neighbours in the source's memory."""
    if abs(data.values.strides[0]) < abs(data.values.strides[1]):  # column-major, as in MATLAB
        data, result = data.viewed(lambda part: part.swapaxes(0, 1)), result.swapaxes(0, 1)
    rows, columns, bins = result.shape
    cells = max(1, _BLOCK_SAMPLES // bins)
    height = max(1, cells // columns)
    for row in range(0, rows, height):
        for column in range(0, columns, cells):
            block = np.s_[row : row + height, column : column + cells]

            def cut(part: Array, block: tuple[slice, slice] = block) -> Array:
                return part[block]

            yield data.viewed(cut), result[block]


def _block_power(name: str, data: Variable, precision: DTypeLike) -> Array:
    is_plain = data.is_literal and not data.fill_values and precision is np.float32
    if name == "iq" and data.imaginary is not None and is_plain:  # spares two copies
        return pulses.power(data.values, data.imaginary, precision)
    values = data.decoded(data.values, precision)
    if data.imaginary is not None:
        imaginary = data.decoded(data.imaginary, precision)
        if precision is np.float64:  # a mark is too large for the single pass to have been kept
            _peak_without_marks(values)
        if name == "iq":
            return pulses.power(values, imaginary, precision)
        return np.asarray(values * values + imaginary * imaginary)
    if name == "power_db":
        if (peak := _peak_without_marks(values, DB_MARKS)) > _MAX_DB:
            raise InputError(
                f"`power_db` reaches {peak:g}; expected dB. Linear power goes in `power`, "
                "and missing values should be NaN"
            )
        values *= math.log(10) / 10
        return np.exp(values, out=values)
    if np.fmin.reduce(values, axis=None) < 0:
        values[np.isin(values, _NEGATIVE_MARKS) | np.isinf(values)] = np.nan
        if (lowest := np.fmin.reduce(values, axis=None)) < 0:
            raise InputError(
                f"`power` has negative values, such as {lowest:g}; expected linear power. "
                "Values in dB go in `power_db`, and missing values should be NaN"
            )
    return values


def _peak(values: Array) -> float:
    """The largest value, or 0 if none is above it."""
    return float(np.fmax.reduce(values, axis=None, initial=0))


def _peak_without_marks(values: Array, marks: tuple[float, ...] = _MARKS) -> float:
    """The peak, once +inf and the usual marks of a missing value are made NaN, in place."""
    while (peak := _peak(values)) in marks:
        values[values == peak] = np.nan
    return peak


def _gain_exponent(peak: float) -> int:
    """The power of two to scale by, which changes no digit."""
    if peak == 0 or _SAFE_PEAK[0] <= peak <= _SAFE_PEAK[1]:
        return 0
    return _RESCALED_PEAK_EXPONENT - math.frexp(peak)[1]
