"""A radar's propagation by one mode, at one carrier and time, as its ionosphere has it."""

from threading import Lock

import numpy as np
from numpy.typing import ArrayLike, NDArray

from coastlock.atlas.ionosphere import FittedLayer
from coastlock.atlas.observations import Reflections, vertical_frequency_mhz
from coastlock.dwell.types import Doubles, Mask, RadarGeometry
from coastlock.earth.plane import on_ground
from coastlock.propagation.paths import MODES, Propagation
from coastlock.registration.solution import radius95_km

NEAREST_KM, FARTHEST_KM = 200.0, 8000.0

_STEP_KM, _STEP_DEG = 25.0, 1.5
_RANGES, _BEAMS = round((FARTHEST_KM - NEAREST_KM) / _STEP_KM) + 2, round(180 / _STEP_DEG) + 2
_NODES_AT_ONCE = 256  # which keeps the matrices in the processor's cache
_STEEPEST_RISE, _UNFOLDED_STEPS = 0.45, 22  # km of height for one of range; and over how far
_LOWEST_KM, _HIGHEST_CRITICAL_MHZ = 85.0, 22.0


class Estimate(Propagation):
    """It is linear between the nodes of a fixed lattice, each worked out when first needed.

    So a point's answer does not depend on which others were asked with it.
    """

    def __init__(
        self, radar: RadarGeometry, carrier_hz: float, time_s: float, mode: str, layer: FittedLayer
    ) -> None:
        super().__init__(radar, mode)
        self._carrier_hz, self._time_s, self._layer = carrier_hz, time_s, layer
        self._table = np.zeros((5, _RANGES * _BEAMS))
        self._posterior = np.full_like(self._table, np.nan)
        self._is_known = np.zeros(_RANGES * _BEAMS, bool)
        self._lock = Lock()

    def reflection(self, range_km: ArrayLike, steer_deg: ArrayLike) -> tuple[Doubles, Doubles]:
        height_km, push_km = self._values(range_km, steer_deg, slice(2))
        return height_km, push_km

    def placed(self, range_km: Doubles, steer_deg: Doubles) -> tuple[Doubles, ...]:
        """Latitude, longitude, the 95 % radius, the height and its standard deviation."""
        height_km, push_km, *covariances = self._values(range_km, steer_deg, slice(5))
        here = self.land(range_km, steer_deg, height_km, push_km)
        # Ground range is curved in height, so its rate is taken over a likely error.
        step_km = np.sqrt(covariances[0]).clip(1)
        higher = (self.land(range_km, steer_deg, height_km + step_km, push_km) - here) / step_km
        rates = np.stack([on_ground(here, higher), np.full_like(here, 1j)])
        radius_km = radius95_km(rates, np.array(covariances))
        lat, lon = self.plane.to_lat_lon(np.where(self.has_path(range_km, steer_deg), here, np.nan))
        return lat, lon, radius_km, height_km, np.sqrt(covariances[0])

    def has_path(self, range_km: ArrayLike, steer_deg: ArrayLike) -> Mask:
        """Nor does any layer turn a ray back that is steep enough, on a high enough carrier."""
        hop_km = np.asarray(range_km) / MODES[self.mode].hops
        turns = vertical_frequency_mhz(self._carrier_hz, hop_km) < _HIGHEST_CRITICAL_MHZ
        is_ahead = (np.abs(steer_deg) <= 90) & (hop_km > NEAREST_KM)
        return np.asarray(super().has_path(range_km, steer_deg) & turns & is_ahead)

    def _values(self, range_km: ArrayLike, steer_deg: ArrayLike, columns: slice) -> Doubles:
        # fmax and fmin take the bound in place of NaN, which a lost Newton step may give.
        down = (np.fmin(np.fmax(range_km, NEAREST_KM), FARTHEST_KM) - NEAREST_KM) / _STEP_KM
        across = (np.fmin(np.fmax(steer_deg, -90.0), 90.0) + 90) / _STEP_DEG
        row, beam = down.astype(np.intp), across.astype(np.intp)
        corners = np.add.outer([0, 1, _BEAMS, _BEAMS + 1], row * _BEAMS + beam)
        if not (is_known := self._is_known[corners]).all():
            self._work_out(np.unique(corners[~is_known]))
        a, b, c, d = self._table[columns].take(corners, axis=1).swapaxes(0, 1)
        near, far = a + (b - a) * (across - beam), c + (d - c) * (across - beam)
        return np.asarray(near + (far - near) * (down - row))

    def _work_out(self, nodes: NDArray[np.intp]) -> None:
        """A height that rises too fast with range would give two ranges one ground, so is cut."""
        way, steps = MODES[self.mode], np.arange(_UNFOLDED_STEPS)[:, None]
        steps = steps[:1] if way.leg == "F-high" else steps  # which does rise that fast
        nearer = np.maximum(nodes - steps * _BEAMS, nodes % _BEAMS)
        with self._lock:
            self._evaluate(np.unique(nearer[np.isnan(self._posterior[0, nearer])]))
            values = self._posterior[:, nodes]
            rise_km = _STEEPEST_RISE / way.hops * _STEP_KM * steps
            height_km = (self._posterior[0, nearer] + rise_km).min(axis=0).clip(_LOWEST_KM)
            values[2] += (values[0] - height_km) ** 2
            values[0] = height_km
            self._table[:, nodes], self._is_known[nodes] = values, True

    def _evaluate(self, nodes: NDArray[np.intp]) -> None:
        for start in range(0, len(nodes), _NODES_AT_ONCE):
            row, beam = np.divmod(some := nodes[start : start + _NODES_AT_ONCE], _BEAMS)
            range_km, steer_deg = NEAREST_KM + row * _STEP_KM, beam * _STEP_DEG - 90
            points = Reflections.of(self.mode, self._time_s, self._carrier_hz, range_km, steer_deg)
            self._posterior[:, some] = self._layer.at(points)
