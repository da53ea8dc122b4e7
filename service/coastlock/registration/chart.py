"""The land mask around a dwell, drawn on its plane and blurred as the radar sees it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from coastlock.dwell.types import Doubles, Floats, Labels, Mask
from coastlock.registration.cells import Cells, Indices
from coastlock.registration.land_mask import LandMask
from coastlock.registration.plane import Plane, Points

_PIXEL_KM = 2.3  # as fine as the world's mask
_MOST_PIXELS = 1_500_000
_STRIP_PIXELS = 32_000  # drawn at a time, so that they stay in the processor's cache
_MARGIN_KM = 25.0  # beyond the search, for footprints and slopes
_NODE_PIXELS = 32  # between exactly projected nodes; interpolating costs under 50 m
_SIGMA_PER_WIDTH = 0.425  # of a Gaussian, whose width is taken at half power
_LONGEST_FOOTPRINT = 5.0  # in units of the chart's blur


@dataclass(frozen=True)
class Window:
    """A rectangle of pixels in a plane; rows run along the real axis."""

    corner: complex  # the centre of the first pixel
    pixel_km: float
    shape: tuple[int, int]

    @classmethod
    def around(cls, points: Points, margin_km: float) -> "Window":
        low = np.array([points.real.min(), points.imag.min()]) - margin_km
        span = np.array([points.real.max(), points.imag.max()]) + margin_km - low
        pixel_km = max(_PIXEL_KM, float(np.sqrt(span.prod() / _MOST_PIXELS)))
        rows, columns = ((span / pixel_km).astype(int) + 2).tolist()
        return cls(complex(*low), pixel_km, (rows, columns))

    def surface(self, plane: Plane, land_mask: LandMask) -> Labels:
        """SEA, LAND or LAKE in each pixel."""
        down, across = (_interpolation(size) for size in self.shape)
        nodes = np.arange(down.shape[1])[:, None] + 1j * np.arange(across.shape[1])
        lat, lon = np.radians(plane.to_lat_lon(self.corner + nodes * _NODE_PIXELS * self.pixel_km))
        # Unlike angles, the vertical is smooth across the poles and the antimeridian.
        vertical = np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)
        node_rows = np.array(vertical, np.float32) @ across.T
        degrees = np.float32(180 / np.pi)
        strips = []
        for strip in np.array_split(down, self.shape[0] * self.shape[1] // _STRIP_PIXELS + 1):
            x, y, z = strip @ node_rows
            strip_lat = np.arctan2(z, np.sqrt(x * x + y * y)) * degrees
            strips.append(land_mask.surface(strip_lat, np.arctan2(y, x) * degrees))
        return np.concatenate(strips)


def search_window(cells: Cells) -> Window:
    """All that the cells can see within the search's reach."""
    along, across = (prior.reach_km for prior in cells.priors)
    signs = np.array([-1.0, 1.0])
    extremes = cells.place(cells.every, along * signs[:, None, None], across * signs[:, None])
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

    def sweep(self, places: Points, moves: Points) -> Iterator[Floats]:
        """For each row of `places`, rough shares [move, cell] after each row of `moves`.

        The nearest pixel, without the footprint's long axis, is enough for the global search.
        """
        window = self._window
        starts = (places - window.corner) / window.pixel_km + (0.5 + 0.5j)
        rows, columns, down, right = (
            part.astype(np.float32)
            for pixels in (starts, moves / window.pixel_km)
            for part in (pixels.real, pixels.imag)
        )
        for row, column in zip(rows, columns, strict=True):
            index = (row + down).astype(np.int32) * window.shape[1]
            yield self._share.take(index + (column + right).astype(np.int32), mode="clip")


def _interpolation(pixels: int) -> Floats:
    """[pixel, node] weights of linear interpolation."""
    position = np.arange(pixels)[:, None] / _NODE_PIXELS
    nodes = np.arange((pixels - 1) // _NODE_PIXELS + 2)
    return np.asarray(np.maximum(1 - np.abs(position - nodes), 0), np.float32)
