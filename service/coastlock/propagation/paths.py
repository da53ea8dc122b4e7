"""The one interface to propagation, and the geometry that every kind of it shares.

Whatever a ray does on its way, some mirror would land it on the same ground after the same delay.
So a propagation need only give that mirror's height, and how far tilts push the echo sideways.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from coastlock.dwell.types import Doubles, Mask, RadarGeometry
from coastlock.earth.plane import EARTH_RADIUS_KM as R
from coastlock.earth.plane import LONE_CELL_KM, Plane, Points, turn

_LONE_BEAM_DEG = 0.5
_BISTATIC_STEPS = 60
_NEWTON_STEPS = 25
_TOLERANCE_KM = 1e-3
_UNSETTLED_KM = 0.02
_LOWEST_SINE = -0.03  # of the mirror's elevation, which is a little below the real ray's


class Propagation(ABC):
    """One radar's paths by one mode, at one carrier and time. Arguments broadcast.

    Its plane is centred on the receiver, with the real axis along the middle beam.
    """

    def __init__(self, radar: RadarGeometry) -> None:
        self.radar = radar
        self._mid_steer_deg = float(np.median(radar.azimuth_deg))
        self.plane = Plane(
            radar.site_lat, radar.site_lon, radar.boresight_deg + self._mid_steer_deg
        )
        self._transmitter = (
            None if radar.transmitter is None else self.plane.from_lat_lon(*radar.transmitter)
        )

    @abstractmethod
    def reflection(self, range_km: ArrayLike, steer_deg: ArrayLike) -> tuple[Doubles, Doubles]:
        """The equivalent height and the clockwise push, in km; NaN where no ray returns."""

    def to_ground(self, range_km: ArrayLike, steer_deg: ArrayLike) -> tuple[Doubles, Doubles]:
        """Latitude and longitude; NaN where there is no path."""
        points = self.ground(range_km, steer_deg)
        return self.plane.to_lat_lon(np.where(self.has_path(range_km, steer_deg), points, np.nan))

    def to_radar(self, lat: ArrayLike, lon: ArrayLike) -> tuple[Doubles, Doubles]:
        """Group range and steer angle, by Newton's method; NaN where there is no path."""
        goal = self.plane.from_lat_lon(lat, lon)
        steer_deg = (np.angle(goal, deg=True) + self._mid_steer_deg).clip(-80, 80)
        range_km = np.hypot(1.02 * np.abs(goal), 700)  # too long, so outside any skip zone
        with np.errstate(all="ignore"):
            for _ in range(_NEWTON_STEPS):
                here = self.ground(range_km, steer_deg)
                miss = goal - here
                if not (np.abs(miss) > _TOLERANCE_KM).any():
                    break
                down = self.ground(range_km + 1, steer_deg) - here
                across = (self.ground(range_km, steer_deg + 0.02) - here) / 0.02
                area = (down.conj() * across).imag
                range_km = range_km + ((miss.conj() * across).imag / area).clip(-200, 200)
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
        """Points in the plane, were the layer higher and the push greater by so much.

        Paths that cannot exist are moved to the nearest that can.
        """
        group_km = np.asarray(range_km, float)
        height_km, push_km = self.reflection(range_km, steer_deg)
        height_km = height_km + np.asarray(extra_height_km, float)
        steer_sine = np.sin(np.radians(steer_deg))
        receive_km = self._receive_km(group_km, steer_sine, height_km)
        half_cosine, heading = _come_down(receive_km, steer_sine, height_km)
        arc_sine = 2 * half_cosine * np.sqrt(1 - half_cosine**2)
        # In single precision sines are ten times as fast, and off by a few centimetres.
        push = ((push_km + np.asarray(sideways_km)) / (R * arc_sine)).astype(np.float32)
        points = 2 * R * np.arccos(half_cosine) * (heading * turn(-self._mid_steer_deg))
        return np.asarray(points * (np.cos(push) + 1j * np.sin(push)))

    def _receive_sine(self, group_km: Doubles, steer_sine: Doubles, height_km: Doubles) -> Doubles:
        """Of the elevation at the receiver; NaN where no two legs add up to the group range."""
        receive_km = self._receive_km(group_km, steer_sine, height_km)
        sine = _elevation_sine(receive_km, height_km)
        if self._transmitter is None:
            return sine
        excess_km = self._mean_leg_km(receive_km, steer_sine, height_km) - group_km
        return np.where(np.abs(excess_km) > _UNSETTLED_KM, np.nan, sine)

    def _receive_km(self, group_km: Doubles, steer_sine: Doubles, height_km: Doubles) -> Doubles:
        """The receiver's leg. The group range is the mean of that and the transmitter's."""
        if self._transmitter is None:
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
        assert self._transmitter is not None
        half_cosine, heading = _come_down(receive_km, steer_sine, height_km)
        baseline = np.abs(self._transmitter) / R
        bearing_deg = float(np.angle(self._transmitter, deg=True)) + self._mid_steer_deg
        arc_cosine = 2 * half_cosine**2 - 1
        towards = np.sqrt(1 - arc_cosine**2) * (heading * turn(-bearing_deg)).real
        cosine = arc_cosine * np.cos(baseline) + towards * np.sin(baseline)
        top = R + height_km
        transmit_km = 2 * np.sqrt(R**2 + top**2 - 2 * R * top * np.sqrt((1 + cosine) / 2))
        return np.asarray((receive_km + transmit_km) / 2)


# What makes a radar's propagation, given the carrier in Hz and the time in ISO 8601.
PropagationModel = Callable[[RadarGeometry, float | None, str | None], Propagation]


def _spacing(axis: Doubles, lone: float) -> Doubles:
    return np.abs(np.gradient(axis)) if len(axis) > 1 else np.array([lone])


def _come_down(
    group_km: Doubles, steer_sine: Doubles, height_km: Doubles
) -> tuple[Doubles, Points]:
    """The cosine of half the arc on the ground, and the unit vector of azimuth from boresight.

    D = 2R acos[(R² + (R+h)² - (P/2)²) / (2R(R+h))], and coning: sin(azimuth) = sin(steer) / cos e.
    """
    top = R + height_km
    cosine = (R**2 + top**2 - (group_km / 2) ** 2) / (2 * R * top)
    elevation_cosine = np.sqrt(np.maximum(1 - _elevation_sine(group_km, height_km) ** 2, 1e-9))
    sine = np.clip(steer_sine / elevation_cosine, -1, 1)
    return np.clip(cosine, 0, 1 - 1e-9), np.sqrt(1 - sine**2) + 1j * sine


def _elevation_sine(group_km: Doubles, height_km: Doubles) -> Doubles:
    return np.asarray(((R + height_km) ** 2 - R**2 - (group_km / 2) ** 2) / (R * group_km))
