"""The land around a dwell, in km east and north of the map's centre."""

import math
from functools import lru_cache

import numpy as np
import orjson
from pydantic import BaseModel, Field

from coastlock.dwell.types import Doubles
from coastlock.earth.coastline import FINEST_PIXEL_KM, Window, shores
from coastlock.earth.land_mask import LandMask
from coastlock.earth.plane import Plane, Points
from coastlock.results.formats import json_bytes

_MOST_PIXELS = 640  # along each side
_SIZE_STEP_KM = 200
_FARTHEST_KM = 9000  # a quarter of the way around the earth

Point = tuple[float, float]


class Backdrop(BaseModel):
    centre: Point = Field(description="Latitude and longitude, of an azimuthal equidistant map.")
    half_km: float
    land: list[list[Point]] = Field(description="Closed rings, to fill by the even-odd rule.")


def east_north(points: Points) -> Doubles:
    """[..., 2], to 100 m."""
    return np.stack([points.imag, points.real], axis=-1).round(1)


def plane_near(lat: Doubles, lon: Doubles) -> Plane:
    """Rounded, so that the dwells of one sector share their backdrop."""
    middle = Plane.amid(lat, lon)
    return Plane(round(middle.lat * 2) / 2, round(middle.lon * 2) / 2)


class Backdrops:
    """Drawing one takes longer than a fix does, so the last few are kept as JSON."""

    def __init__(self, land_mask: LandMask) -> None:
        self._land_mask = land_mask
        self._cached = lru_cache(maxsize=16)(self._draw)

    def around(self, plane: Plane, points: Points, reach: float = 2) -> orjson.Fragment:
        """A `Backdrop` that has `reach` times the points' own, to fill a frame of any shape."""
        half_km = _SIZE_STEP_KM * math.ceil(reach * np.abs(points).max() / _SIZE_STEP_KM + 0.25)
        return self._cached(plane, min(half_km, _FARTHEST_KM))

    def _draw(self, plane: Plane, half_km: int) -> orjson.Fragment:
        land = _land(plane, half_km, self._land_mask)
        fields = {"centre": [plane.lat, plane.lon], "half_km": half_km, "land": land}
        return orjson.Fragment(json_bytes(fields))


def _land(plane: Plane, half_km: float, land_mask: LandMask) -> list[Doubles]:
    """Closed rings; a place is land if an odd number of them surround it."""
    pixel_km = max(FINEST_PIXEL_KM, 2 * half_km / _MOST_PIXELS)
    side = math.ceil(2 * half_km / pixel_km) + 1
    window = Window(-half_km * (1 + 1j), pixel_km, (side, side))
    return [east_north(ring) for ring in shores(window, plane, land_mask, closed=True)]
