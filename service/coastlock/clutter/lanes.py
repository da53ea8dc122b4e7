"""Arithmetic for kernels, written so that a loop over it uses vector instructions.

Numba's own logarithm and exponential call the C library for each value, which is ten times slower.
"""

import numpy as np

from coastlock.dwell.types import Floats
from coastlock.system.compiled import inner

single = np.float32  # a bare constant would turn a whole loop to double precision

_ROOT_HALF_BITS = np.int32(0x3F3504F3)
_LOG_2 = single(np.log(2))


@inner
def log(value: np.float32) -> np.float32:
    """Of a positive value that is not subnormal, to single precision."""
    bits = single(value).view(np.int32)
    exponent = np.int32(np.int32(bits - _ROOT_HALF_BITS) >> 23)
    mantissa = np.int32(bits - (exponent << 23)).view(single)  # within a factor √2 of 1
    ratio = (mantissa - single(1)) / (mantissa + single(1))
    square = ratio * ratio
    series = single(2 / 3) + square * (single(2 / 5) + square * single(2 / 7))
    return single(single(exponent) * _LOG_2 + ratio * (single(2) + square * series))


@inner
def exp(value: np.float32) -> np.float32:
    """Of a value between -87 and 87, to about six digits."""
    exponent = np.rint(value * single(1 / _LOG_2))
    rest = value - exponent * _LOG_2
    series = single(1)
    for order in range(6, 0, -1):
        series = single(1) + series * rest * single(1 / order)
    return single(series * np.int32((np.int32(exponent) + 127) << 23).view(single))


@inner
def clip(value: np.float32, low: float | np.float32, high: float | np.float32) -> np.float32:
    """NaN gives `low`."""
    raised = value if value > single(low) else single(low)
    return raised if raised < single(high) else single(high)


@inner
def largest(values: Floats) -> np.float32:
    """Of values that are not negative. Their bits keep their order, and integers need no care
    for NaN."""
    bits = np.int32(0)
    for index in range(len(values)):
        bits = max(bits, single(values[index]).view(np.int32))
    return np.int32(bits).view(single)
