"""The land mask around a dwell, drawn on its plane and blurred as the radar sees it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from coastlock.dwell.types import Doubles, Floats, Labels, Mask
from coastlock.registration.cells import Cells, Indices
from coastlock.registration.land_mask import LandMask
from coastlock.registration.plane import Plane, Points, unwrapped

FINEST_PIXEL_KM = 2.3  # as fine as the world's mask
_MOST_PIXELS = 1_500_000
_MARGIN_KM = 25.0  # beyond the search, for footprints and slopes
_SIGMA_PER_WIDTH = 0.425  # of a Gaussian, whose width is taken at half power
_LONGEST_FOOTPRINT = 5.0  # in units of the chart's blur

# Only a patch's corners are projected. Up to 80° of latitude, interpolating costs under a tenth of
# a pixel of 4 km or less. The patches at a pole are wrong, but no coast is near one.
_PATCH_PIXELS = 10
_PATCHES_AT_A_TIME = 600  # so that they stay in the processor's cache
_RAMP = np.arange(_PATCH_PIXELS, dtype=np.float32) / _PATCH_PIXELS
_BILINEAR = np.kron([1 - _RAMP, _RAMP], [1 - _RAMP, _RAMP])  # [corner, pixel]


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
        pixel_km = max(FINEST_PIXEL_KM, float(np.sqrt(span.prod() / _MOST_PIXELS)))
        rows, columns = ((span / pixel_km).astype(int) + 2).tolist()
        return cls(complex(*low), pixel_km, (rows, columns))

    def surface(self, plane: Plane, land_mask: LandMask) -> Labels:
        """SEA, LAND or LAKE in each pixel."""
        rows, columns = ((size - 1) // _PATCH_PIXELS + 1 for size in self.shape)
        nodes = np.arange(rows + 1)[:, None] + 1j * np.arange(columns + 1)
        lat, lon = (
            sliding_window_view(degrees, (2, 2)).reshape(-1, 4)
            for degrees in plane.to_lat_lon(self.corner + nodes * _PATCH_PIXELS * self.pixel_km)
        )
        # Each patch has its own turn of longitude, so none straddles the antimeridian.
        corners = np.array([lat, unwrapped(lon, lon[:, :1])], np.float32)
        lots = np.array_split(corners, len(lat) // _PATCHES_AT_A_TIME + 1, axis=1)
        patches = np.concatenate([land_mask.surface(*(lot @ _BILINEAR)) for lot in lots])
        pixels = patches.reshape(rows, columns, _PATCH_PIXELS, _PATCH_PIXELS).swapaxes(1, 2)
        return pixels.reshape(rows * _PATCH_PIXELS, -1)[: self.shape[0], : self.shape[1]]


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
