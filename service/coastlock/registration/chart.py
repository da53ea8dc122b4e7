"""The land mask around a dwell, drawn on its plane and blurred as the radar sees it."""

from functools import cache

import numpy as np

from coastlock.dwell.types import Doubles, Floats, Mask
from coastlock.earth.coastline import Window
from coastlock.earth.plane import Points
from coastlock.registration.cells import Cells, Indices
from coastlock.registration.filters import bell, smoothed
from coastlock.system.compiled import Doubles1, Floats1, Floats2, Indices1, Points1, Points2, kernel

_MARGIN_KM = 25.0  # beyond the search, for footprints and slopes
_SIGMA_PER_WIDTH = 0.425  # of a Gaussian, whose width is taken at half power
_LONGEST_FOOTPRINT = 5.0  # in units of the chart's blur


def search_window(cells: Cells, along_km: Doubles, across_km: Doubles) -> Window:
    """All that the cells can see between two values of `along` and two of `across`."""
    rim = np.ones(cells.grid, bool)
    rim[1:-1, 1:-1] = False
    extremes = cells.place(np.flatnonzero(rim), along_km[:, None, None], across_km[:, None])
    extremes = np.append(extremes, cells.place(cells.every[::7], 0.0, 0.0))
    return Window.around(extremes, _MARGIN_KM)


class Chart:
    """The share of land in a cell's Gaussian footprint, wherever the cell is put.

    The footprint's short axis is a round blur, applied once. What its long axis adds to that is
    a row of samples.
    """

    def __init__(self, cells: Cells, window: Window, land: Mask) -> None:
        self._window = window
        depth, width = cells.depth * _SIGMA_PER_WIDTH, cells.width * _SIGMA_PER_WIDTH
        is_wide = np.abs(width) > np.abs(depth)
        long, short = np.where(is_wide, width, depth), np.where(is_wide, depth, width)
        long_km, typical = np.abs(long), slice(None, None, 1 + 2 * (len(long) // 512))
        self.blur_km = max(
            float(np.median(np.abs(short[typical]))),
            float(np.median(long_km[typical])) / _LONGEST_FOOTPRINT,
            window.pixel_km * 0.75,
        )
        blur = min(self.blur_km / window.pixel_km, 30)
        self._share: Floats = smoothed(land[None], bell(blur))[0]

        rest_km = np.sqrt(np.maximum(long_km**2 - self.blur_km**2, 0))
        self._spread = long * (rest_km / (long_km + 1e-99) / window.pixel_km)
        self._samples = _samples(3 + 2 * int(np.median(rest_km[typical]) / self.blur_km / 1.5))

    def share(self, which: Indices, places: Points) -> tuple[Doubles, Points]:
        """Each cell's land share at its place, and that share's gradient per km."""
        pixels, per_km = places - self._window.corner, 1 / self._window.pixel_km
        share, gradient = _sample(self._share, pixels * per_km, self._spread[which], *self._samples)
        return share, gradient * per_km

    def misfits(
        self, places: Points, moves: Points, measured: Floats, weight: Floats, tile: Indices
    ) -> Floats:
        """[tile, place, move]: the weighted squares of rough shares less the measured ones.

        Each cell is tried at each of its `places` + `moves`. The nearest pixel, without the
        footprint's long axis, is enough for the global search.
        """
        window = self._window
        return _misfits(
            self._share, window.corner, window.pixel_km, places, moves, measured, weight, tile
        )


@cache
def _samples(count: int) -> tuple[Doubles, Doubles]:
    """The nodes and weights of a mean over a standard normal."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(count)
    return nodes, weights / weights.sum()


@kernel
def _sample(
    image: Floats2, centres: Points1, spread: Points1, nodes: Doubles1, weights: Doubles1
) -> tuple[Doubles, Points]:
    """The bilinear mean at each centre + node × spread, and its gradient. All are in pixels."""
    count, width, pixels = len(centres), image.shape[1], image.ravel()
    last_row, last_column = image.shape[0] - 1.001, width - 1.001
    sums, work = np.zeros((3, count), np.float32), np.empty((6, count), np.float32)
    share, by_row, by_column, first = sums[0], sums[1], sums[2], np.empty(count, np.uint32)
    down, right, a, b, c, d = work[0], work[1], work[2], work[3], work[4], work[5]
    for k in range(len(nodes)):  # apart from the fetching, each loop takes many cells at once
        node, weight = nodes[k], np.float32(weights[k])
        for i in range(count):
            row = centres[i].real + node * spread[i].real
            column = centres[i].imag + node * spread[i].imag
            row = min(row, last_row) if row > 0 else 0.0
            column = min(column, last_column) if column > 0 else 0.0
            top, left = np.floor(row), np.floor(column)
            first[i], down[i], right[i] = top * width + left, row - top, column - left
        for i in range(count):
            at, below = first[i], np.uint32(first[i] + width)
            a[i], b[i] = pixels[at], pixels[np.uint32(at + 1)]
            c[i], d[i] = pixels[below], pixels[np.uint32(below + 1)]
        for i in range(count):
            upper, lower = a[i] + (b[i] - a[i]) * right[i], c[i] + (d[i] - c[i]) * right[i]
            share[i] += weight * (upper + (lower - upper) * down[i])
            by_row[i] += weight * (lower - upper)
            by_column[i] += weight * (b[i] - a[i] + (d[i] - c[i] - b[i] + a[i]) * down[i])
    shares, gradients = np.empty(count), np.empty(count, np.complex128)
    for i in range(count):
        shares[i], gradients[i] = min(max(share[i], 0.0), 1.0), complex(by_row[i], by_column[i])
    return shares, gradients


@kernel
def _misfits(
    image: Floats2,
    corner: complex,
    pixel_km: float,
    places: Points2,
    moves: Points2,
    measured: Floats1,
    weight: Floats1,
    tile: Indices1,
) -> Floats:
    costs = np.zeros((tile[-1] + 1, places.shape[1], moves.shape[1]), np.float32)
    pixels, steps = image.ravel(), np.empty(moves.shape[1], np.intp)

    def index(km: complex) -> int:
        return int(np.rint(km.real / pixel_km) * image.shape[1] + np.rint(km.imag / pixel_km))

    for cell in range(len(places)):
        for move in range(len(steps)):
            steps[move] = index(moves[cell, move])
        # The window takes in the whole search, so these bounds only guard the memory.
        low, high = -steps.min(), len(pixels) - 1 - steps.max()
        seen, trust, sums = measured[cell], weight[cell], costs[tile[cell]]
        for place in range(places.shape[1] * (low <= high)):
            start = min(max(index(places[cell, place] - corner), low), high)
            for move in range(len(steps)):
                gap = pixels[np.uintp(start + steps[move])] - seen
                sums[place, move] += trust * gap * gap
    return costs
