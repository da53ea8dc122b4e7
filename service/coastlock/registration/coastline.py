"""The shoreline as lines, for pictures."""

import numpy as np

from coastlock.dwell.types import LAND, Doubles, NominalPositions
from coastlock.registration.chart import Window
from coastlock.registration.land_mask import LandMask
from coastlock.registration.plane import Plane, Points, unwrapped


def coastline(
    positions: NominalPositions, land_mask: LandMask, margin_km: float = 150.0
) -> list[Doubles]:
    """The shores of sea and lakes around some cells, as [point, 2] of longitude and latitude.

    Longitudes stay within 180° of the middle cell's, so a line may run past the antimeridian.
    """
    plane = Plane.amid(positions.lat, positions.lon)
    window = Window.around(plane.from_lat_lon(positions.lat, positions.lon), margin_km)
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
