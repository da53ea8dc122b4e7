"""The one interface to propagation, and the geometry that every kind of it shares.

Whatever a ray does on its way, some mirror would land it on the same ground after the same delay.
So a propagation need only give that mirror's height, and how far tilts push the echo sideways.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from coastlock.dwell.types import Doubles, Mask, RadarGeometry
from coastlock.earth.plane import EARTH_RADIUS_KM as R
from coastlock.earth.plane import LONE_CELL_KM, Plane, Points, turn
from coastlock.propagation import hop

_LONE_BEAM_DEG = 0.5
_BISTATIC_STEPS = 60
_NEWTON_STEPS, _WHOLE_STEPS = 45, 8
_TOLERANCE_KM = 1e-3
_UNSETTLED_KM = 0.02
_LOWEST_SINE = -0.03  # of the mirror's elevation, which is a little below the real ray's

E_HEIGHT_KM, TOP_OF_E_KM = 110.0, 140.0  # equivalent heights: the usual one, and the highest


@dataclass(frozen=True)
class Mode:
    """A way to the ground and back. A mixed path's E leg turns at E_HEIGHT_KM."""

    leg: str  # the ray whose equivalent height a propagation gives: E, F or F-high
    hops: int = 1
    out_by_e: bool = False
    back_by_e: bool = False


MODES = {
    "E": Mode("E"),
    "F": Mode("F"),
    "F-high": Mode("F-high"),
    "EF": Mode("F", out_by_e=True),
    "FE": Mode("F", back_by_e=True),
    "2F": Mode("F", hops=2),
}


class Propagation(ABC):
    """One radar's paths by one mode, at one carrier and time. Arguments broadcast.

    Its plane is centred on the receiver, with the real axis along the middle beam.
    """

    def __init__(self, radar: RadarGeometry, mode: str = "F") -> None:
        self.radar, self.mode, self._way = radar, mode, MODES[mode]
        self._mid_steer_deg = float(np.median(radar.azimuth_deg))
        self.plane = Plane(
            radar.site_lat, radar.site_lon, radar.boresight_deg + self._mid_steer_deg
        )
        self._transmitter = complex(
            0 if radar.transmitter is None else self.plane.from_lat_lon(*radar.transmitter)
        )
        self._legs_differ = bool(self._transmitter or self._way.out_by_e or self._way.back_by_e)

    @abstractmethod
    def reflection(self, range_km: ArrayLike, steer_deg: ArrayLike) -> tuple[Doubles, Doubles]:
        """A hop's equivalent height and the clockwise push, in km; NaN where no ray returns."""

    def to_ground(self, range_km: ArrayLike, steer_deg: ArrayLike) -> tuple[Doubles, Doubles]:
        """Latitude and longitude; NaN where there is no path."""
        points = self.ground(range_km, steer_deg)
        return self.plane.to_lat_lon(np.where(self.has_path(range_km, steer_deg), points, np.nan))

    def to_radar(self, lat: ArrayLike, lon: ArrayLike) -> tuple[Doubles, Doubles]:
        """Group range and steer angle, by Newton's method; NaN where there is no path."""
        goal = self.plane.from_lat_lon(lat, lon)
        # The first range is too long, so outside any skip zone. The first beam allows for coning,
        # or a steep ray would begin beyond the cone's end, where no step moves it.
        range_km = np.hypot(1.02 * np.abs(goal), 700 * self._way.hops)
        steer_deg = np.degrees(np.arcsin((goal * turn(self._mid_steer_deg)).imag / range_km))
        with np.errstate(all="ignore"):
            for step in range(_NEWTON_STEPS):
                here = self.ground(range_km, steer_deg)
                miss = goal - here
                if not (np.abs(miss) > _TOLERANCE_KM).any():
                    break
                down = self.ground(range_km + 1, steer_deg) - here
                across = (self.ground(range_km, steer_deg + 0.02) - here) / 0.02
                area = (down.conj() * across).imag
                # Across a corner in the height, whole steps could swing to and fro for ever.
                gain = 1.0 if step < _WHOLE_STEPS else 0.4
                range_km = range_km + gain * ((miss.conj() * across).imag / area).clip(-200, 200)
                steer_deg = (steer_deg + ((down.conj() * miss).imag / area).clip(-10, 10)).clip(
                    -90, 90
                )
            found = (np.abs(miss) < _UNSETTLED_KM) & self.has_path(range_km, steer_deg)
        return np.where(found, range_km, np.nan), np.where(found, steer_deg, np.nan)

    def has_path(self, range_km: ArrayLike, steer_deg: ArrayLike) -> Mask:
        """Whether a ray above the horizon has this delay and lies on this beam's cone."""
        steer_sine = np.sin(np.radians(steer_deg))
        height_km, _ = self.reflection(range_km, steer_deg)
        sine = self._receive_sine(np.asarray(range_km, float), steer_sine, height_km)
        return np.asarray((sine > _LOWEST_SINE) & (sine**2 + steer_sine**2 < 1))

    @property
    def range_cell_km(self) -> Doubles:
        """[range]: the depth of a cell in group range."""
        return _spacing(self.radar.range_km, LONE_CELL_KM)

    @property
    def beamwidth_deg(self) -> Doubles:
        """[azimuth]: as given, else the beam spacing."""
        spacing = _spacing(self.radar.azimuth_deg, _LONE_BEAM_DEG)
        given = self.radar.beamwidth_deg
        return spacing if given is None else np.full_like(spacing, given)

    def ground(
        self,
        range_km: ArrayLike,
        steer_deg: ArrayLike,
        extra_height_km: ArrayLike = 0.0,
        sideways_km: ArrayLike = 0.0,
    ) -> Points:
        """Points in the plane, were the layer higher and the push greater by so much."""
        height_km, push_km = self.reflection(range_km, steer_deg)
        return self.land(
            range_km,
            steer_deg,
            height_km + np.asarray(extra_height_km, float),
            push_km + np.asarray(sideways_km),
        )

    def land(
        self,
        range_km: ArrayLike,
        steer_deg: ArrayLike,
        height_km: Doubles,
        push_km: ArrayLike = 0.0,
    ) -> Points:
        """Points in the plane for any mirror. A path that cannot exist goes as near as it can."""
        shape, (group_km, steer_sine, height_km, push_km) = _flat(
            range_km, np.sin(np.radians(steer_deg)), height_km, push_km
        )
        receive_km = self._receive_km(group_km, steer_sine, height_km)
        back_km, hops = self._back_km(height_km), self._way.hops
        towards = turn(-self._mid_steer_deg)
        return hop.landings(receive_km, steer_sine, back_km, push_km, hops, towards).reshape(shape)

    def _receive_sine(self, group_km: Doubles, steer_sine: Doubles, height_km: Doubles) -> Doubles:
        """Of the elevation at the receiver; NaN where no two legs add up to the group range."""
        shape, (group_km, steer_sine, height_km) = _flat(group_km, steer_sine, height_km)
        receive_km = self._receive_km(group_km, steer_sine, height_km)
        sine = hop.elevation_sines(receive_km / self._way.hops, self._back_km(height_km))
        if self._legs_differ:
            excess_km = self._mean_leg_km(receive_km, steer_sine, height_km) - group_km
            sine[(np.abs(excess_km) > _UNSETTLED_KM) | (receive_km <= 0)] = np.nan
        return sine.reshape(shape)

    def _receive_km(self, group_km: Doubles, steer_sine: Doubles, height_km: Doubles) -> Doubles:
        """The receiver's leg. The group range is the mean of that and the transmitter's."""
        if not self._legs_differ:
            return group_km
        receive_km, last_km, gain = group_km, np.zeros(()), np.ones(())
        for _ in range(_BISTATIC_STEPS):
            excess_km = self._mean_leg_km(receive_km, steer_sine, height_km) - group_km
            if not (np.abs(excess_km) >= _TOLERANCE_KM).any():
                break
            # Where a cone grazes the ground, whole steps would swing to and fro for ever.
            gain = np.where(excess_km * last_km < -(last_km**2) / 2, gain / 2, gain)
            receive_km, last_km = receive_km - gain * excess_km, excess_km
        return receive_km

    def _mean_leg_km(self, receive_km: Doubles, steer_sine: Doubles, height_km: Doubles) -> Doubles:
        out_km = np.full_like(height_km, E_HEIGHT_KM) if self._way.out_by_e else height_km
        transmitter = self._transmitter * turn(self._mid_steer_deg)
        back_km, hops = self._back_km(height_km), self._way.hops
        return hop.mean_legs_km(receive_km, steer_sine, back_km, out_km, hops, transmitter)

    def _back_km(self, height_km: Doubles) -> Doubles:
        """The height of the receiver's leg."""
        return np.full_like(height_km, E_HEIGHT_KM) if self._way.back_by_e else height_km


# What makes a radar's propagation, given the carrier in Hz, the time in ISO 8601 and the mode.
PropagationModel = Callable[[RadarGeometry, float | None, str | None, str], Propagation]


def mirror_height_km(group_km: Doubles, ground_km: Doubles) -> Doubles:
    """The height of the mirror that gives one hop this group path and ground range."""
    half = ground_km / (2 * R)
    return np.asarray(R * np.cos(half) + np.sqrt(group_km**2 / 4 - (R * np.sin(half)) ** 2) - R)


def _spacing(axis: Doubles, lone: float) -> Doubles:
    return np.abs(np.gradient(axis)) if len(axis) > 1 else np.array([lone])


def _flat(*arrays: ArrayLike) -> tuple[tuple[int, ...], Doubles]:
    """The shape that they broadcast to, and [array, value]."""
    shape = np.broadcast(*arrays).shape
    values = np.empty((len(arrays), *shape))
    for index, array in enumerate(arrays):
        values[index] = array
    return shape, values.reshape(len(arrays), -1)
