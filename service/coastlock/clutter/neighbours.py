"""A cell's surroundings, in [range, azimuth, k] values. Beyond the edge, the edge cells repeat."""

import numpy as np

from coastlock.dwell.types import Floats


def box_mean(values: Floats, stride: int = 1) -> Floats:
    """The mean of 3 × 3 cells that lie `stride` apart."""
    for axis in (0, 1):
        padded = _padded(values, axis, stride)
        before, here, after = (_cut(padded, axis, part) for part in _offsets(stride)[::stride])
        values = before + here
        values += after
    values *= np.float32(1 / 9)
    return values


def shifted(values: Floats, reach: int) -> list[Floats]:
    """The values as seen from each offset within `reach`, in row-major order."""
    padded = _padded(_padded(values, 0, reach), 1, reach)
    return [padded[ranges, beams] for ranges in _offsets(reach) for beams in _offsets(reach)]


def _padded(values: Floats, axis: int, reach: int) -> Floats:
    first, last = _cut(values, axis, slice(1)), _cut(values, axis, slice(-1, None))
    return np.concatenate([first] * reach + [values] + [last] * reach, axis)  # np.pad is slow


def _offsets(reach: int) -> list[slice]:
    return [slice(at, at - 2 * reach or None) for at in range(2 * reach + 1)]


def _cut(values: Floats, axis: int, part: slice) -> Floats:
    return values[:, part] if axis else values[part]
