"""The shoreline as lines, for pictures."""

import numpy as np

from coastlock.dwell.types import LAND, Doubles, NominalPositions
from coastlock.registration.chart import Window
from coastlock.registration.land_mask import LandMask
from coastlock.registration.plane import Plane, unwrapped


def coastline(
    positions: NominalPositions, land_mask: LandMask, margin_km: float = 150.0
) -> list[Doubles]:
    """The shores of sea and lakes around some cells, as [point, 2] of longitude and latitude.

    Longitudes stay within 180° of the middle cell's, so a line may run past the antimeridian.
    """
    from contourpy import contour_generator
    from scipy.ndimage import gaussian_filter

    plane = Plane.amid(positions.lat, positions.lon)
    window = Window.around(plane.from_lat_lon(positions.lat, positions.lon), margin_km)
    surface = window.surface(plane, land_mask)
    land = gaussian_filter(surface == LAND, 0.7, output=np.float32)
    lines = []
    for line in contour_generator(z=land).lines(0.5):
        column, row = np.transpose(np.asarray(line))
        lat, lon = plane.to_lat_lon(window.corner + (row + 1j * column) * window.pixel_km)
        lines.append(np.column_stack([unwrapped(lon, plane.lon), lat]))
    return lines
