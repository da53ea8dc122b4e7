"""A cell's surroundings. Beyond the dwell's edge, the edge cells repeat."""

import numpy as np

from coastlock.dwell.types import Floats


def box_mean(values: Floats, stride: int = 1) -> Floats:
    """The mean of 3 × 3 cells that lie `stride` apart, for [range, azimuth, ...] values."""
    total = _sum_of_three(_sum_of_three(values, stride).swapaxes(0, 1), stride).swapaxes(0, 1)
    total *= np.float32(1 / 9)
    return total


def shifted(values: Floats, reach: int) -> list[Floats]:
    """[range, azimuth] values as seen from each offset within `reach`, in row-major order."""
    (ranges, beams), offsets = values.shape, range(2 * reach + 1)
    padded = values.take(np.arange(-reach, ranges + reach), axis=0, mode="clip")
    padded = padded.take(np.arange(-reach, beams + reach), axis=1, mode="clip")
    return [padded[i : i + ranges, j : j + beams] for i in offsets for j in offsets]


def _sum_of_three(values: Floats, stride: int) -> Floats:
    stride = min(stride, len(values))
    total = np.empty_like(values)
    np.add(values[stride:], values[:-stride], out=total[stride:])
    np.add(values[:stride], values[:1], out=total[:stride])
    total[:-stride] += values[stride:]
    total[-stride:] += values[-1:]
    return total
