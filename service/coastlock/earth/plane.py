"""A flat map around one point of the WGS84 ellipsoid."""

from dataclasses import dataclass
from functools import cache
from math import cos, hypot, sin, sqrt
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from coastlock.dwell.types import Doubles
from coastlock.system.compiled import Points1, kernel

if TYPE_CHECKING:
    from pyproj import Geod

Points = NDArray[np.complex128]

EARTH_RADIUS_KM = 6371.0
LONE_CELL_KM = 10.0  # for an axis of one cell, which has no spacing to go by

_EQUATORIAL_KM, _FLATTENING = 6378.137, 1 / 298.257223563


@dataclass(frozen=True)
class Plane:
    """The azimuthal equidistant projection, which has no seam at a pole or the antimeridian.

    A point is a complex number of km: real along `bearing_deg`, imaginary to the right of it.
    Its modulus is the geodesic distance from the centre, and its angle runs clockwise.
    """

    lat: float
    lon: float
    bearing_deg: float = 0.0

    @classmethod
    def amid(cls, lat: Doubles, lon: Doubles) -> "Plane":
        """Centred on the middle of a [range, azimuth] grid, with north along the real axis.

        If the middle cell has no place, the nearest that has one stands for it.
        """
        middle = lat.shape[0] // 2, lat.shape[1] // 2
        if np.isnan(lat[middle]):
            placed = np.argwhere(np.isfinite(lat))
            middle = tuple(placed[np.square(placed - middle).sum(axis=1).argmin()])
        return cls(float(lat[middle]), float(lon[middle]))

    def to_lat_lon(self, points: ArrayLike) -> tuple[Doubles, Doubles]:
        z = np.asarray(points, complex)
        north_east = z.ravel() * turn(self.bearing_deg)
        up, out, east, ahead, lag = _follow_geodesics(np.radians(self.lat), north_east)
        lon = self.lon + np.degrees(np.arctan2(east, ahead) - lag)
        lon -= 360 * np.rint(lon / 360)
        return np.degrees(np.arctan2(up, out)).reshape(z.shape), lon.reshape(z.shape)

    def from_lat_lon(self, lat: ArrayLike, lon: ArrayLike) -> Points:
        return displacement_km(self.lat, self.lon, lat, lon) * turn(-self.bearing_deg)


def turn(angle_deg: float) -> complex:
    """The factor that turns a point clockwise."""
    return complex(np.exp(1j * np.radians(angle_deg)))


def on_ground(points: Points, moves: Points) -> Points:
    """Small moves in a plane as true km: away from its centre + i clockwise around it."""
    distance_km = np.abs(points)
    local = moves * points.conj() / distance_km
    # The plane stretches circles around its centre.
    return np.asarray(local.real + 1j * np.sinc(distance_km / EARTH_RADIUS_KM / np.pi) * local.imag)


def unwrapped(lon: Doubles, near_lon: float | Doubles) -> Doubles:
    """The same longitudes, within 180° of another."""
    return np.asarray((lon - near_lon + 180) % 360 - 180 + near_lon)


def corners(centres: Points) -> Points:
    """[range + 1, azimuth + 1]: the corners of a grid's cells. A lone row gets square cells."""
    for axis in (0, 1):
        if centres.shape[axis] == 1:
            other = 1 - axis
            step = np.gradient(centres, axis=other) if centres.shape[other] > 1 else LONE_CELL_KM
            centres = np.concatenate([centres - 0.5j * step, centres + 0.5j * step], axis)
        else:
            rows = np.pad(
                centres.swapaxes(0, axis), ((1, 1), (0, 0)), "reflect", reflect_type="odd"
            )
            centres = ((rows[1:] + rows[:-1]) / 2).swapaxes(0, axis)
    return centres


def displacement_km(lat: ArrayLike, lon: ArrayLike, to_lat: ArrayLike, to_lon: ArrayLike) -> Points:
    """The geodesic from one place to another, as north + i east where it sets out."""
    ends = np.array(np.broadcast_arrays(lon, lat, to_lon, to_lat), float)
    bearing_deg, _, metres = _wgs84().inv(ends[0], ends[1], ends[2], ends[3])
    return np.asarray(metres / 1e3 * np.exp(1j * np.radians(bearing_deg)))


@kernel
def _follow_geodesics(lat: float, north_east: Points1) -> Doubles:
    """Vincenty's direct solution, at a quarter of pyproj's cost. All angles are in radians.

    Returns [5, point]: two sides of the latitude's triangle, two of the longitude's on the
    auxiliary sphere, and by how much the longitude on the ellipsoid lags behind that.
    """
    f, polar_km = _FLATTENING, _EQUATORIAL_KM * (1 - _FLATTENING)
    norm = hypot((1 - f) * sin(lat), cos(lat))
    sin_u, cos_u = (1 - f) * sin(lat) / norm, cos(lat) / norm
    found = np.empty((5, len(north_east)))
    for i, point in enumerate(north_east):
        distance_km = sqrt(point.real**2 + point.imag**2)
        north, east = point.real / (distance_km + 1e-99), point.imag / (distance_km + 1e-99)
        north = north if distance_km else 1.0
        sin_alpha, start = cos_u * east, complex(cos_u * north, sin_u)
        cos2_alpha = start.real**2 + start.imag**2
        twice_start = start * start * (1 / (cos2_alpha + 1e-99))
        u2 = cos2_alpha * (1 / (1 - f) ** 2 - 1)
        a = 1 + u2 / 16384 * (4096 + u2 * (-768 + u2 * (320 - 175 * u2)))
        b = u2 / 1024 * (256 + u2 * (-128 + u2 * (74 - 47 * u2)))
        sigma = distance_km / (polar_km * a)
        arc = first = complex(cos(sigma), sin(sigma))
        for _ in range(3):
            mid = (twice_start * arc).real  # the cosine of twice the arc from equator to midpoint
            bend = arc.real * (2 * mid**2 - 1)
            bend -= b / 6 * mid * (4 * arc.imag**2 - 3) * (4 * mid**2 - 3)
            more = b * arc.imag * (mid + b / 4 * bend)
            arc = first * complex(1 - more**2 / 2, more - more**3 / 6)
        c = f / 16 * cos2_alpha * (4 + f * (4 - 3 * cos2_alpha))
        end = start * arc
        found[0, i], found[1, i] = end.imag, (1 - f) * sqrt(sin_alpha**2 + end.real**2)
        found[2, i], found[3, i] = arc.imag * east, cos_u * arc.real - sin_u * arc.imag * north
        swing = c * arc.imag * (mid + c * arc.real * (2 * mid**2 - 1))
        found[4, i] = (1 - c) * f * sin_alpha * (sigma + more + swing)
    return found


@cache
def _wgs84() -> "Geod":
    from pyproj import Geod  # slow to import, and classification does without it

    return Geod(ellps="WGS84")
