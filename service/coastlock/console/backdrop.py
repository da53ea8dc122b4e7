"""The land and the graticule around a dwell, in km east and north of the map's centre."""

import math
from functools import lru_cache

import numpy as np
import orjson

from coastlock.dwell.types import Doubles
from coastlock.earth.coastline import FINEST_PIXEL_KM, Window, shores
from coastlock.earth.land_mask import LandMask
from coastlock.earth.plane import Plane, Points, unwrapped
from coastlock.results.formats import json_bytes

_MOST_PIXELS = 640  # along each side
_SIZE_STEP_KM = 200
_FARTHEST_KM = 9000  # a quarter of the way around the earth
_KM_PER_DEGREE = 111.0
_GRATICULE_STEPS_DEG = (0.5, 1, 2, 5, 10, 20, 30)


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

    def around(self, plane: Plane, points: Points) -> orjson.Fragment:
        """It reaches twice as far as the points do, to fill a frame of any shape."""
        half_km = _SIZE_STEP_KM * math.ceil(2 * np.abs(points).max() / _SIZE_STEP_KM + 0.25)
        return self._cached(plane, min(half_km, _FARTHEST_KM))

    def _draw(self, plane: Plane, half_km: int) -> orjson.Fragment:
        land, graticule = _land(plane, half_km, self._land_mask), _graticule(plane, half_km)
        fields = {"half_km": half_km, "land": land, "graticule": graticule}
        return orjson.Fragment(json_bytes(fields))


def _land(plane: Plane, half_km: float, land_mask: LandMask) -> list[Doubles]:
    """Closed rings; a place is land if an odd number of them surround it."""
    pixel_km = max(FINEST_PIXEL_KM, 2 * half_km / _MOST_PIXELS)
    side = math.ceil(2 * half_km / pixel_km) + 1
    window = Window(-half_km * (1 + 1j), pixel_km, (side, side))
    return [east_north(ring) for ring in shores(window, plane, land_mask, closed=True)]


def _graticule(plane: Plane, half_km: float) -> list[dict[str, object]]:
    reach_deg = half_km / _KM_PER_DEGREE
    lon_reach_deg = min(180, reach_deg / max(1e-3, math.cos(math.radians(plane.lat))))
    sweep = np.linspace(-1.5, 1.5, 49)
    lats = np.clip(plane.lat + reach_deg * sweep, -90, 90)
    lons = plane.lon + np.clip(lon_reach_deg * sweep, -180, 180)
    parallels = [
        (_degrees(lat, "NS"), plane.from_lat_lon(lat, lons)) for lat in _ticks(lats, reach_deg)
    ]
    meridians = [
        (_degrees(lon, "EW"), plane.from_lat_lon(lats, lon))
        for lon in unwrapped(_ticks(lons, lon_reach_deg), 0)
    ]
    return [{"name": name, "line": east_north(line)} for name, line in parallels + meridians]


def _ticks(span_deg: Doubles, reach_deg: float) -> Doubles:
    step = min(_GRATICULE_STEPS_DEG, key=lambda step: abs(math.log(4 * step / reach_deg)))
    return step * np.arange(np.ceil(span_deg[0] / step), span_deg[-1] / step, dtype=float)


def _degrees(angle_deg: float, sides: str) -> str:
    side = "" if abs(angle_deg) == 180 else sides[int(angle_deg < 0)]
    return f"{abs(angle_deg):g}°{side}"
