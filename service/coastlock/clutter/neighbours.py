"""A cell's surroundings. Beyond the dwell's edge, the edge cells repeat."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from coastlock.dwell.types import Floats


def box_mean(values: Floats, stride: int = 1) -> Floats:
    """The mean of 3 × 3 cells that lie `stride` apart, for [range, azimuth, ...] values."""
    total = _sum_of_three(_sum_of_three(values, stride).swapaxes(0, 1), stride).swapaxes(0, 1)
    total *= np.float32(1 / 9)
    return total


def patches(values: Floats, reach: int) -> Floats:
    """[range, azimuth] values as [range, azimuth, side, side] views around each cell."""
    return sliding_window_view(np.pad(values, reach, mode="edge"), (2 * reach + 1,) * 2)


def _sum_of_three(values: Floats, stride: int) -> Floats:
    stride = min(stride, len(values))
    total = np.empty_like(values)
    np.add(values[stride:], values[:-stride], out=total[stride:])
    np.add(values[:stride], values[:1], out=total[:stride])
    total[:-stride] += values[stride:]
    total[-stride:] += values[-1:]
    return total
