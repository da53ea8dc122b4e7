"""The land mask around a dwell, drawn on its plane and blurred as the radar sees it."""

from collections.abc import Iterable, Iterator

import numpy as np

from coastlock.dwell.types import Doubles, Floats, Mask
from coastlock.earth.coastline import Window
from coastlock.earth.plane import Points
from coastlock.registration.cells import Cells, Indices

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
        from scipy.ndimage import gaussian_filter

        self._window = window
        depth, width = cells.depth * _SIGMA_PER_WIDTH, cells.width * _SIGMA_PER_WIDTH
        is_wide = np.abs(width) > np.abs(depth)
        long, short = np.where(is_wide, width, depth), np.where(is_wide, depth, width)
        long_km = np.abs(long)
        self.blur_km = max(
            float(np.median(np.abs(short))),
            float(np.median(long_km)) / _LONGEST_FOOTPRINT,
            window.pixel_km * 0.75,
        )
        blur = min(self.blur_km / window.pixel_km, 30)
        self._share: Floats = gaussian_filter(land, blur, output=np.float32, truncate=3)

        rest_km = np.sqrt(np.maximum(long_km**2 - self.blur_km**2, 0))
        self._spread = rest_km * np.exp(1j * np.angle(long))
        samples = 3 + 2 * int(np.median(rest_km) / self.blur_km / 1.5)
        self._nodes, weights = np.polynomial.hermite_e.hermegauss(samples)
        self._weights = weights / weights.sum()

    def share(self, which: Indices, places: Points) -> tuple[Doubles, Points]:
        """Each cell's land share at its place, and that share's gradient per km."""
        window = self._window
        samples = places - window.corner + self._nodes[:, None] * self._spread[which]
        row = (samples.real / window.pixel_km).clip(0, window.shape[0] - 1.001)
        column = (samples.imag / window.pixel_km).clip(0, window.shape[1] - 1.001)
        top, left = row.astype(np.intp), column.astype(np.intp)
        down, right = row - top, column - left
        stride = window.shape[1]
        a, b, c, d = (self._share.take(top * stride + left + k) for k in (0, 1, stride, stride + 1))
        upper, lower = a + (b - a) * right, c + (d - c) * right
        gradient = (lower - upper) + 1j * ((b - a) + (d - c - b + a) * down)
        share = self._weights @ (upper + (lower - upper) * down)
        return share.clip(0, 1), self._weights @ gradient / window.pixel_km

    def sweep(self, places: Points, moves: Points, parts: Iterable[slice]) -> Iterator[Floats]:
        """For each part of the cells, rough shares [cell, place, move] at each place + move.

        The nearest pixel, without the footprint's long axis, is enough for the global search.
        """
        window = self._window
        starts, steps = (
            np.rint(pixels.real).astype(np.intp) * window.shape[1]
            + np.rint(pixels.imag).astype(np.intp)
            for pixels in ((places - window.corner) / window.pixel_km, moves / window.pixel_km)
        )
        for part in parts:
            yield self._share.take(starts[part, :, None] + steps[part, None], mode="clip")
