"""Means over neighbouring cells. Beyond the edge of a dwell, the edge cells repeat."""

import numpy as np

from coastlock.clutter.lanes import single
from coastlock.dwell.types import Floats, Mask
from coastlock.system.compiled import Floats3, inner, kernel


def box_mean(planes: Floats, stride: int = 1) -> Floats:
    """Of [..., range, azimuth]: the mean of 3 × 3 cells that lie `stride` apart."""
    return _box_means(planes.reshape(-1, *planes.shape[-2:]), stride).reshape(planes.shape)


def wide_mean(planes: Floats) -> Floats:
    """The mean of 9 × 9 cells."""
    return box_mean(box_mean(planes), 3)


def grown(cells: Mask, by: int) -> Mask:
    """With all that lie so many cells from these."""
    values = cells.astype(single)
    for _ in range(by):
        values = box_mean(values)
    return values > 0


@kernel
def _box_means(planes: Floats3, stride: int) -> Floats3:
    count, ranges, beams = planes.shape
    means, along = np.empty(planes.shape, single), np.empty(ranges * beams, single)
    for index in range(count):
        plane, mean = planes[index].ravel(), means[index].ravel()
        sums_of_three(plane, along, beams, stride * beams)
        # Along the whole plane, which is quicker than row by row; then the rows' ends are mended.
        sums_of_three(along, mean, 1, stride)
        for edge in range(min(stride, beams)):
            for beam in (edge, beams - 1 - edge):
                before, after = max(beam - stride, 0), min(beam + stride, beams - 1)
                for row in range(0, ranges * beams, beams):
                    mean[row + beam] = along[row + before] + along[row + beam] + along[row + after]
        for at in range(len(mean)):
            mean[at] *= single(1 / 9)
    return means


@inner
def sums_of_three(values: Floats, sums: Floats, item: int, reach: int) -> None:
    """Each value plus those `reach` to either side, in a run of items of so many values."""
    count = len(values)
    inside = max(count - 2 * reach, 0)
    middle, after, into = values[reach:], values[2 * reach :], sums[reach:]
    for at in range(inside):
        into[at] = values[at] + middle[at] + after[at]
    for first, end in ((0, min(reach, count)), (reach + inside, count)):
        for start in range(first, end, item):
            before, middle = values[max(start - reach, 0) :], values[start:]
            after, into = values[min(start + reach, count - item) :], sums[start:]
            for at in range(item):
                into[at] = before[at] + middle[at] + after[at]
