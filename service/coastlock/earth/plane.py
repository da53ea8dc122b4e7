"""A flat map around one point of the WGS84 ellipsoid."""

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from coastlock.dwell.types import Doubles

if TYPE_CHECKING:
    from pyproj import Geod

Points = NDArray[np.complex128]

EARTH_RADIUS_KM = 6371.0
LONE_CELL_KM = 10.0  # for an axis of one cell, which has no spacing to go by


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
        centre = np.full(z.shape, float(self.lon)), np.full(z.shape, float(self.lat))
        bearing_deg = self.bearing_deg + np.degrees(np.angle(z))
        lon, lat, _ = _wgs84().fwd(*centre, bearing_deg, np.abs(z) * 1e3)
        return np.asarray(lat), np.asarray(lon)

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


@cache
def _wgs84() -> "Geod":
    from pyproj import Geod  # slow to import, and classification does without it

    return Geod(ellps="WGS84")
