"""The plainest propagation: one hop off a level mirror at the operator's virtual height."""

import numpy as np
from numpy.typing import ArrayLike

from coastlock.dwell.types import Doubles, Positions, RadarGeometry
from coastlock.earth.plane import EARTH_RADIUS_KM as R
from coastlock.errors import InputError
from coastlock.propagation.paths import Propagation

_HEIGHT_DOUBT_KM = 100.0  # the true layer may be this much higher, and reach farther


class Mirror(Propagation):
    """It is the same at every carrier and time."""

    def __init__(
        self, radar: RadarGeometry, carrier_hz: float | None = None, time: str | None = None
    ) -> None:
        super().__init__(radar)
        self._check_reach()

    def reflection(self, range_km: ArrayLike, steer_deg: ArrayLike) -> tuple[Doubles, Doubles]:
        return np.array(self.radar.nominal_height_km), np.zeros(())

    def _check_reach(self) -> None:
        radar, height_km = self.radar, self.radar.nominal_height_km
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
        steer_deg, height_km = self.radar.azimuth_deg, np.array(self.radar.nominal_height_km)
        steer_sine = np.sin(np.radians(steer_deg))
        sine = self._receive_sine(np.full_like(steer_sine, nearest_km), steer_sine, height_km)
        if (lost := ~(np.abs(sine) < 1)).any():
            raise InputError(
                f"with the transmitter at `tx_lat` and `tx_lon`, a `range_km` of "
                f"{nearest_km:.0f} cannot place the beam at {steer_deg[lost][0]:.1f}°; "
                "expected longer ranges"
            )
        cone_deg = np.degrees(np.arccos(np.abs(sine)))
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
    path = Mirror(geometry)
    points = path.ground(geometry.range_km[:, None], geometry.azimuth_deg)
    return Positions(*path.plane.to_lat_lon(points))
