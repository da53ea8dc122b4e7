"""Means and margins over the neighbours of each cell or pixel."""

import numpy as np
from numpy.typing import ArrayLike

from coastlock.dwell.types import Doubles, Floats, Mask
from coastlock.system.compiled import Floats1, Floats3, inner, kernel

_CHUNK = 2048  # values, which stay in the processor's first cache


def spread(marked: Mask, grid: tuple[int, int]) -> Mask:
    """[cell]: the marked cells and their neighbours."""
    wide = marked.reshape(grid).copy()
    for view in (wide, wide.T):
        alone = view.copy(order="K")
        view[1:] |= alone[:-1]
        view[:-1] |= alone[1:]
    return wide.ravel()


def bell(sigma: float, reach: float = 3.0) -> Doubles:
    """The taps of a Gaussian, out to `reach` times its `sigma`."""
    radius = int(reach * sigma + 0.5)
    return np.exp(-((np.arange(-radius, radius + 1) / sigma) ** 2) / 2)


def smoothed(images: ArrayLike, taps: Doubles) -> Floats:
    """[image, row, column]: weighted means along both axes, with each edge as a mirror."""
    return _convolved(np.asarray(images, np.float32), (taps / taps.sum()).astype(np.float32))


@kernel
def _convolved(images: Floats3, taps: Floats1) -> Floats:
    radius, (_, rows, columns) = len(taps) // 2, images.shape
    width = columns + 2 * radius
    padded = np.empty((rows + 2 * radius) * width, np.float32)
    down, found = np.empty(rows * width, np.float32), np.empty(images.shape, np.float32)
    for image in range(len(images)):
        for row in range(rows + 2 * radius):
            source, line = images[image, _mirrored(row - radius, rows)], padded[row * width :]
            middle = line[radius:]
            for column in range(columns):
                middle[column] = source[column]
            for k in range(radius):
                line[k] = source[_mirrored(k - radius, columns)]
                middle[columns + k] = source[_mirrored(columns + k, columns)]
        _smear(padded, width, taps, down)
        _smear(down, 1, taps, padded[: len(down) - 2 * radius])
        for row in range(rows):
            line, target = padded[row * width :], found[image, row]
            for column in range(columns):
                target[column] = line[column]
    return found


@inner
def _smear(source: Floats, stride: int, taps: Floats, sums: Floats) -> None:
    for start in range(0, len(sums), _CHUNK):
        chunk = sums[start : start + _CHUNK]
        chunk.fill(0)
        for k in range(len(taps)):
            tap, values = taps[k], source[start + k * stride :]
            for i in range(len(chunk)):
                chunk[i] += tap * values[i]


@inner
def _mirrored(index: int, size: int) -> int:
    while not 0 <= index < size:
        index = -1 - index if index < 0 else 2 * size - 1 - index
    return index
