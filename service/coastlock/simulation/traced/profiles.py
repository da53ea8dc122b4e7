"""The ionosphere before any wave disturbs it: climatology, or a measured profile."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from pathlib import Path
from typing import Protocol

import numpy as np
from scipy import ndimage

from coastlock.dwell.types import Doubles
from coastlock.earth.plane import EARTH_RADIUS_KM as R
from coastlock.earth.plane import Plane
from coastlock.errors import InputError
from coastlock.propagation.ledge import Ledge
from coastlock.simulation.traced.haselgrove import BASE_KM, LEVEL_KM, NODE_KM, NODES, TOP_KM

HEIGHTS_KM = np.arange(BASE_KM, TOP_KM + LEVEL_KM, LEVEL_KM)

_MHZ2_PER_ELECTRON_M3 = 80.6e-12
_INTERVAL = timedelta(minutes=30)  # climatology is linear in time within each
_SMOOTHING_KM = 3.0  # a corner in a profile would be a caustic on the ground
_BOTTOM_SCALE_KM, _TOP_SCALE_KM = 5.0, 80.0  # of the density beyond a profile's ends


class Background(Protocol):
    def plasma(self, plane: Plane, time: datetime) -> Doubles:
        """Spline coefficients [north, east, height, 2] of plasma MHz², and of its rate a second."""


@dataclass(frozen=True)
class Climatology:
    """The E, F1 and F2 layers of the International Reference Ionosphere, by PyIRI."""

    season: datetime  # sets the day of the year, so that nothing jumps at midnight
    solar_flux: float  # F10.7
    ledge: Ledge | None = None

    def plasma(self, plane: Plane, time: datetime) -> Doubles:
        intervals, rest = divmod(time - self.season, _INTERVAL)
        plasma = _reference_interval(self, plane, self.season + intervals * _INTERVAL).copy()
        plasma[..., 0] += rest.total_seconds() * plasma[..., 1]
        return plasma


@dataclass(frozen=True)
class Profile:
    """One profile of plasma frequency, the same everywhere and always."""

    height_km: Doubles  # rising
    plasma_mhz: Doubles
    smoothing_km: float = _SMOOTHING_KM

    def plasma(self, plane: Plane, time: datetime) -> Doubles:
        below_km = (self.height_km[0] - HEIGHTS_KM).clip(0)
        above_km = (HEIGHTS_KM - self.height_km[-1]).clip(0)
        square = np.interp(HEIGHTS_KM, self.height_km, self.plasma_mhz**2)
        square *= np.exp(-below_km / _BOTTOM_SCALE_KM - above_km / _TOP_SCALE_KM)
        plasma = np.zeros((NODES, NODES, len(HEIGHTS_KM), 2))
        plasma[..., 0] = _spline(square, self.smoothing_km)
        return plasma


def read_profiles(path: Path) -> list[Profile]:
    """An .npz of `height_km` [height] and `plasma_mhz` [height] or [profile, height]."""
    try:
        with np.load(path) as file:
            names = {name.lower(): name for name in file}
            height_km, plasma_mhz = (
                file[names[name]].astype(float) for name in ("height_km", "plasma_mhz")
            )
    except Exception as error:  # numpy and zipfile raise many kinds
        raise InputError(
            f"cannot read the profiles in {path} ({error}); "
            "expected an .npz with the numbers `height_km` and `plasma_mhz`"
        ) from error
    height_km, plasma_mhz = height_km.ravel(), np.atleast_2d(plasma_mhz)
    if plasma_mhz.shape[1:] != height_km.shape or not plasma_mhz.size:
        raise InputError(
            f"`plasma_mhz` in {path} has shape {plasma_mhz.shape}; "
            f"expected [profile, height], with {len(height_km)} heights"
        )
    order = np.argsort(height_km)
    profiles = []
    for number, row in enumerate(plasma_mhz):
        known = order[np.isfinite(height_km + row)[order]]  # a sounder leaves gaps
        peak = known[row[known].argmax()] if len(known) > 1 else None
        if peak is None or not (80 < height_km[peak] < 600 and 0.5 < row[peak] < 30):
            found = "no peak" if peak is None else f"{row[peak]:g} MHz at {height_km[peak]:g} km"
            raise InputError(
                f"profile {number} in {path} has {found}; "
                "expected a peak of 0.5 to 30 MHz, between 80 and 600 km"
            )
        profiles.append(Profile(height_km[known], row[known].clip(0)))
    return profiles


@lru_cache(maxsize=4)
def _reference_interval(climatology: Climatology, plane: Plane, start: datetime) -> Doubles:
    import PyIRI  # half a second, which a measured profile does without

    axis_km = NODE_KM * (np.arange(NODES) - (NODES - 1) / 2)
    seen = (axis_km[:, None] + 1j * axis_km).ravel()
    lat, lon = plane.to_lat_lon(R * np.arcsin(np.abs(seen) / R) * np.exp(1j * np.angle(seen)))
    # PyIRI scales the F1 layer by the sunniest place that it is given, so give it the equator too.
    lat, lon = np.append(lat, np.zeros(8)), np.append(lon, np.arange(-180, 180, 45))
    ends = (time.astimezone(UTC) for time in (start, start + _INTERVAL))
    hours = np.array([end.hour + end.minute / 60 + end.second / 3600 for end in ends])
    day = climatology.season
    *_, density = PyIRI.main_library.IRI_density_1day(
        day.year, day.month, day.day, hours, lon, lat, HEIGHTS_KM, climatology.solar_flux,
        PyIRI.coeff_dir,
    )  # fmt: skip
    square = _MHZ2_PER_ELECTRON_M3 * density.swapaxes(1, 2)[:, : seen.size].reshape(
        2, NODES, NODES, -1
    )
    if climatology.ledge:
        square = climatology.ledge.cut_into(HEIGHTS_KM, square)
    first, last = _spline(square, _SMOOTHING_KM)
    return np.stack([first, (last - first) / _INTERVAL.total_seconds()], axis=-1)


def _spline(square: Doubles, smoothing_km: float) -> Doubles:
    if smoothing_km:
        square = ndimage.gaussian_filter1d(square, smoothing_km / LEVEL_KM, mode="nearest")
    return np.asarray(ndimage.spline_filter1d(square, mode="nearest"))
