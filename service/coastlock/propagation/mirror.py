"""The plainest propagation: a level mirror at the operator's virtual height."""

import numpy as np
from numpy.typing import ArrayLike

from coastlock.dwell.types import Doubles, Positions, RadarGeometry
from coastlock.earth.plane import EARTH_RADIUS_KM as R
from coastlock.errors import InputError
from coastlock.propagation.paths import E_HEIGHT_KM, Propagation

LOWEST_KM, HIGHEST_KM = 90.0, 600.0  # of any layer's equivalent height


class Mirror(Propagation):
    """It is the same at every carrier and time.

    The operator's height is only a hint. So where it leaves the nearest cells without a path, the
    mirror is lowered until they have one, and only a geometry that no layer allows is an error.
    """

    def __init__(
        self,
        radar: RadarGeometry,
        carrier_hz: float | None = None,
        time: str | None = None,
        mode: str = "F",
    ) -> None:
        super().__init__(radar, mode)
        self.height_km = E_HEIGHT_KM if mode == "E" else radar.nominal_height_km
        while (fault := self._fault()) and self.height_km > LOWEST_KM:
            self.height_km = max(0.8 * self.height_km, LOWEST_KM)
        if fault and mode == "F":  # which stands for the dwell; another mode just has no path
            raise InputError(fault)

    def reflection(self, range_km: ArrayLike, steer_deg: ArrayLike) -> tuple[Doubles, Doubles]:
        return np.array(self.height_km), np.zeros(())

    def _fault(self) -> str | None:
        """Why some cell has no path at this height."""
        steer_deg, height_km = self.radar.azimuth_deg, self.height_km
        nearest_km, farthest_km = self.radar.range_km.min(), self.radar.range_km.max()
        baseline_km = abs(self._transmitter)
        shortest_km = np.hypot(2 * height_km, baseline_km / 2)
        if 2 * height_km < nearest_km <= shortest_km:
            return (
                f"`tx_lat` and `tx_lon` put the transmitter {baseline_km:.0f} km away, "
                f"too far for a `range_km` of {nearest_km:.0f}; expected above {shortest_km:.0f} km"
            )
        if nearest_km <= shortest_km:
            return (
                f"`range_km` starts at {nearest_km:.0f} km, too short for a sky wave; "
                f"expected group ranges above {shortest_km:.0f} km"
            )
        if farthest_km > (horizon_km := 4 * np.sqrt((R + HIGHEST_KM) ** 2 - R**2)):
            return (
                f"`range_km` ends at {farthest_km:.0f} km, beyond two hops; "
                f"expected group ranges below {horizon_km:.0f} km"
            )
        # Away from a transmitter, the receiver's leg is the shorter, and so the steeper.
        steer_sine = np.sin(np.radians(steer_deg))
        nearest = np.full_like(steer_sine, nearest_km)
        sine = self._receive_sine(nearest, steer_sine, np.array(height_km))
        if (lost := ~(np.abs(sine) < 1)).any():
            return (
                f"with the transmitter at `tx_lat` and `tx_lon`, a `range_km` of "
                f"{nearest_km:.0f} cannot place the beam at {steer_deg[lost][0]:.1f}°; "
                "expected longer ranges"
            )
        cone_deg = np.degrees(np.arccos(np.abs(sine)))
        beam = (np.abs(steer_deg) - cone_deg).argmax()
        if abs(steer_deg[beam]) >= cone_deg[beam]:
            return (
                f"`azimuth_deg` reaches {abs(steer_deg[beam]):.1f}° from boresight, where the "
                f"beam's cone misses the ground at {nearest_km:.0f} km; "
                f"expected below {cone_deg[beam]:.1f}°"
            )
        return None


def nominal_positions(geometry: RadarGeometry | Positions) -> Positions:
    """Where the cells lie if the operator's ionosphere is right."""
    if isinstance(geometry, Positions):
        return geometry
    path = Mirror(geometry)
    points = path.ground(geometry.range_km[:, None], geometry.azimuth_deg)
    return Positions(*path.plane.to_lat_lon(points))
