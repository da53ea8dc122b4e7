"""Where a one-hop sky wave comes down, for a mirror at the virtual height."""

import numpy as np
from numpy.typing import ArrayLike

from coastlock.dwell.types import Doubles, Positions, RadarGeometry
from coastlock.earth.plane import EARTH_RADIUS_KM as R
from coastlock.earth.plane import LONE_CELL_KM, Plane, Points, turn
from coastlock.errors import InputError

_LONE_BEAM_DEG = 0.5
_HEIGHT_DOUBT_KM = 100.0  # the true layer may be this much higher, and reach farther
_BISTATIC_STEPS = 60
_BISTATIC_TOLERANCE_KM = 1e-3
_UNSETTLED_KM = 0.02


class SkyWave:
    """A radar's coordinates, carried to the ground. Its plane is centred on the receiver."""

    def __init__(self, radar: RadarGeometry) -> None:
        self.radar = radar
        self._mid_steer_deg = float(np.median(radar.azimuth_deg))
        self.plane = Plane(
            radar.site_lat, radar.site_lon, radar.boresight_deg + self._mid_steer_deg
        )
        self._transmitter = (
            None if radar.transmitter is None else self.plane.from_lat_lon(*radar.transmitter)
        )
        self._check_reach()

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
        """Points in the plane, for a layer higher than the operator's and a tilt's sideways push.

        The arguments broadcast. Paths that cannot exist are moved to the nearest that can.
        """
        group_km = np.asarray(range_km, float)
        height_km = self.radar.virtual_height_km + np.asarray(extra_height_km, float)
        steer_sine = np.sin(np.radians(steer_deg))
        receive_km = self._receive_km(group_km, steer_sine, height_km)
        half_cosine, heading = _come_down(receive_km, steer_sine, height_km)
        arc_sine = 2 * half_cosine * np.sqrt(1 - half_cosine**2)
        # In single precision sines are ten times as fast, and off by a few centimetres.
        push = (np.asarray(sideways_km) / (R * arc_sine)).astype(np.float32)
        points = 2 * R * np.arccos(half_cosine) * (heading * turn(-self._mid_steer_deg))
        return np.asarray(points * (np.cos(push) + 1j * np.sin(push)))

    def _receive_km(self, group_km: Doubles, steer_sine: Doubles, height_km: Doubles) -> Doubles:
        """The receiver's leg. The group range is the mean of that and the transmitter's."""
        if self._transmitter is None:
            return group_km
        receive_km, last_km, gain = group_km, np.zeros(()), np.ones(())
        for _ in range(_BISTATIC_STEPS):
            excess_km = self._mean_leg_km(receive_km, steer_sine, height_km) - group_km
            if np.abs(excess_km).max(initial=0) < _BISTATIC_TOLERANCE_KM:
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

    def _check_reach(self) -> None:
        radar, height_km = self.radar, self.radar.virtual_height_km
        nearest_km, farthest_km = radar.range_km.min(), radar.range_km.max()
        baseline_km = 0.0 if self._transmitter is None else float(np.abs(self._transmitter))
        shortest_km = np.hypot(2 * height_km, baseline_km / 2)
        if 2 * height_km < nearest_km <= shortest_km:
            raise InputError(
                f"`tx_lat` and `tx_lon` put the transmitter {baseline_km:.0f} km away, "
                f"too far for a `range_km` of {nearest_km:.0f}; expected above {shortest_km:.0f} km"
            )
        if nearest_km <= shortest_km:
            raise InputError(
                f"`range_km` starts at {nearest_km:.0f} km, shorter than `virtual_height_km` of "
                f"{height_km:.0f} allows; expected group ranges above {shortest_km:.0f} km"
            )
        horizon_km = 2 * np.sqrt((R + height_km + _HEIGHT_DOUBT_KM) ** 2 - R**2)
        if farthest_km > horizon_km:
            raise InputError(
                f"`range_km` ends at {farthest_km:.0f} km, beyond one hop at `virtual_height_km` "
                f"of {height_km:.0f}; expected group ranges below {horizon_km:.0f} km"
            )
        self._check_beams(nearest_km)

    def _check_beams(self, nearest_km: float) -> None:
        """Away from a transmitter, the receiver's leg is the shorter, and so the steeper."""
        steer_deg, height_km = self.radar.azimuth_deg, np.array(self.radar.virtual_height_km)
        steer_sine = np.sin(np.radians(steer_deg))
        receive_km = self._receive_km(np.full_like(steer_sine, nearest_km), steer_sine, height_km)
        if self._transmitter is not None:
            excess_km = self._mean_leg_km(receive_km, steer_sine, height_km) - nearest_km
            if (lost := (receive_km <= 2 * height_km) | (np.abs(excess_km) > _UNSETTLED_KM)).any():
                raise InputError(
                    f"with the transmitter at `tx_lat` and `tx_lon`, a `range_km` of "
                    f"{nearest_km:.0f} cannot place the beam at {steer_deg[lost][0]:.1f}°; "
                    "expected longer ranges"
                )
        cone_deg = np.degrees(np.arcsin(_elevation_cosine(receive_km, height_km)))
        beam = (np.abs(steer_deg) - cone_deg).argmax()
        if abs(steer_deg[beam]) >= cone_deg[beam]:
            raise InputError(
                f"`azimuth_deg` reaches {abs(steer_deg[beam]):.1f}° from boresight, where the "
                f"beam's cone misses the ground at {nearest_km:.0f} km; "
                f"expected below {cone_deg[beam]:.1f}°"
            )


def nominal_positions(geometry: RadarGeometry | Positions) -> Positions:
    """Where the cells lie if the operator's ionosphere is right."""
    if isinstance(geometry, Positions):
        return geometry
    path = SkyWave(geometry)
    points = path.ground(geometry.range_km[:, None], geometry.azimuth_deg)
    return Positions(*path.plane.to_lat_lon(points))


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
    sine = np.clip(steer_sine / _elevation_cosine(group_km, height_km), -1, 1)
    return np.clip(cosine, 0, 1 - 1e-9), np.sqrt(1 - sine**2) + 1j * sine


def _elevation_cosine(group_km: Doubles, height_km: Doubles) -> Doubles:
    sine = ((R + height_km) ** 2 - R**2 - (group_km / 2) ** 2) / (R * group_km)
    return np.asarray(np.sqrt(np.maximum(1 - sine**2, 1e-9)))
