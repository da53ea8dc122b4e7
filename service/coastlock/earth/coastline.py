"""A land mask drawn on a plane: as pixels for the matcher, and as shores for pictures."""

from dataclasses import dataclass

import numpy as np

from coastlock.dwell.types import LAND, Doubles, Floats, Labels, Positions
from coastlock.earth.land_mask import LandMask
from coastlock.earth.plane import Plane, Points, unwrapped
from coastlock.system.compiled import Doubles2, inner, kernel

FINEST_PIXEL_KM = 2.3  # as fine as the world's mask
_MOST_PIXELS = 1_500_000

# Only a patch's corners are projected. Up to 80° of latitude, interpolating costs under a tenth of
# a pixel of 4 km or less. The patches at a pole are wrong, but no coast is near one.
_PATCH_PIXELS = 10
_PATCH_ROWS_AT_A_TIME = 8  # so that their pixels stay in the processor's cache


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
        lat, lon = plane.to_lat_lon(self.corner + nodes * _PATCH_PIXELS * self.pixel_km)
        step = _PATCH_ROWS_AT_A_TIME
        lots = [
            land_mask.surface(*_pixels(lat[row : row + step + 1], lon[row : row + step + 1]))
            for row in range(0, rows, step)
        ]
        return np.concatenate(lots)[: self.shape[0], : self.shape[1]]


@kernel
def _pixels(lat: Doubles2, lon: Doubles2) -> Floats:
    """[2, row, column]: the latitude and longitude of the pixels between patches' corners."""
    size, rows, columns = _PATCH_PIXELS, lat.shape[0] - 1, lat.shape[1] - 1
    found = np.empty((2, rows * size, columns * size), np.float32)
    for which, corners in enumerate((lat, lon)):
        for i in range(rows):
            for j in range(columns):
                first = corners[i, j]
                down, right = _short(corners[i + 1, j] - first), _short(corners[i, j + 1] - first)
                twist = _short(corners[i + 1, j + 1] - first) - down - right
                for k in range(size):
                    line = found[which, i * size + k, j * size :]
                    start = np.float32(first + down * k / size)
                    step = np.float32((right + twist * k / size) / size)
                    for pixel in range(size):
                        line[pixel] = start + step * np.float32(pixel)
    return found


@inner
def _short(degrees: float) -> float:
    """The short way round, so that no patch straddles the antimeridian."""
    return degrees - 360 if degrees > 180 else degrees + 360 if degrees < -180 else degrees


def coastline(positions: Positions, land_mask: LandMask, margin_km: float = 150.0) -> list[Doubles]:
    """The shores of sea and lakes around some cells, as [point, 2] of longitude and latitude.

    Longitudes stay within 180° of the middle cell's, so a line may run past the antimeridian.
    """
    plane = Plane.amid(positions.lat, positions.lon)
    placed = positions.placed
    window = Window.around(
        plane.from_lat_lon(positions.lat[placed], positions.lon[placed]), margin_km
    )
    lines = map(plane.to_lat_lon, shores(window, plane, land_mask))
    return [np.column_stack([unwrapped(lon, plane.lon), lat]) for lat, lon in lines]


def shores(
    window: Window, plane: Plane, land_mask: LandMask, *, closed: bool = False
) -> list[Points]:
    """The shores in a window of the plane; `closed` joins their ends along its border."""
    from contourpy import contour_generator
    from scipy.ndimage import gaussian_filter

    land = gaussian_filter(window.surface(plane, land_mask) == LAND, 0.7, output=np.float32)
    border = int(closed)
    lines = contour_generator(z=np.pad(land, border)).lines(0.5)
    pixels = (np.asarray(line) - border for line in lines)
    return [window.corner + (line[:, 1] + 1j * line[:, 0]) * window.pixel_km for line in pixels]
