"""A radar's propagation by one mode, at one carrier and time, as its ionosphere has it."""

from collections.abc import Callable
from threading import Lock

import numpy as np
from numpy.typing import ArrayLike, NDArray

from coastlock.atlas.observations import Reflections, vertical_frequency_mhz
from coastlock.dwell.types import Doubles, Mask, RadarGeometry
from coastlock.earth.plane import on_ground
from coastlock.propagation.paths import MODES, Propagation
from coastlock.registration.solution import radius95_km
from coastlock.system.compiled import Doubles1, Doubles2, inner, kernel

NEAREST_KM, FARTHEST_KM = 200.0, 8000.0

_STEP_KM, _STEP_DEG = 25.0, 1.5
_RANGES, _BEAMS = round((FARTHEST_KM - NEAREST_KM) / _STEP_KM) + 2, round(180 / _STEP_DEG) + 2
_VALUES = 6
_NODES_AT_ONCE = 256  # which keeps the matrices in the processor's cache
_STEEPEST_RISE, _UNFOLDED_STEPS = 0.45, 32  # km of height for one of range; and over how far
_LOWEST_KM, _HIGHEST_CRITICAL_MHZ = 85.0, 22.0


class Estimate(Propagation):
    """It is linear between the nodes of a fixed lattice, each worked out when first needed.

    So a point's answer does not depend on which others were asked with it.
    """

    def __init__(
        self,
        radar: RadarGeometry,
        carrier_hz: float,
        time_s: float,
        mode: str,
        layer: Callable[[Reflections], Doubles],
    ) -> None:
        """`layer` gives what `FittedLayer.at` does."""
        super().__init__(radar, mode)
        self._carrier_hz, self._time_s, self._layer = carrier_hz, time_s, layer
        self._table = np.zeros((_RANGES * _BEAMS, _VALUES))  # with a height of 0 until it is known
        self._posterior = np.zeros_like(self._table)
        self._lock = Lock()

    def reflection(self, range_km: ArrayLike, steer_deg: ArrayLike) -> tuple[Doubles, Doubles]:
        height_km, push_km = self._values(range_km, steer_deg, 0, 2)
        return height_km, push_km

    def placed(self, range_km: Doubles, steer_deg: Doubles) -> tuple[Doubles, ...]:
        """Latitude, longitude, the 95 % radius, the height and its standard deviation."""
        height_km, push_km, *covariances = self._values(range_km, steer_deg, 0, 5)
        here = self.land(range_km, steer_deg, height_km, push_km)
        # Ground range is curved in height, so its rate is taken over a likely error.
        step_km = np.sqrt(covariances[0]).clip(1)
        higher = (self.land(range_km, steer_deg, height_km + step_km, push_km) - here) / step_km
        rates = np.stack([on_ground(here, higher), np.full_like(here, 1j)])
        radius_km = radius95_km(rates, np.array(covariances))
        lat, lon = self.plane.to_lat_lon(np.where(self.has_path(range_km, steer_deg), here, np.nan))
        return lat, lon, radius_km, height_km, np.sqrt(covariances[0])

    def has_path(self, range_km: ArrayLike, steer_deg: ArrayLike) -> Mask:
        """Nor does a layer turn back a ray that is too steep for it, or for any layer."""
        hop_km = np.asarray(range_km) / MODES[self.mode].hops
        turns = vertical_frequency_mhz(self._carrier_hz, hop_km) < _HIGHEST_CRITICAL_MHZ
        turns = turns & (self._values(range_km, steer_deg, 5, 6)[0] > 0)
        is_ahead = (np.abs(steer_deg) <= 90) & (hop_km > NEAREST_KM)
        return np.asarray(super().has_path(range_km, steer_deg) & turns & is_ahead)

    def _values(self, range_km: ArrayLike, steer_deg: ArrayLike, first: int, end: int) -> Doubles:
        range_km, steer_deg = np.broadcast_arrays(range_km, steer_deg)
        points = range_km.ravel(), steer_deg.ravel()
        with self._lock:
            if len(nodes := _unknown_corners(self._table, *points)):
                self._work_out(np.unique(nodes))
        return _interpolated(self._table, *points, first, end).reshape(end - first, *range_km.shape)

    def _work_out(self, nodes: NDArray[np.intp]) -> None:
        """A height that rises too fast with range would give two ranges one ground, so is cut."""
        way, steps = MODES[self.mode], np.arange(_UNFOLDED_STEPS)[:, None]
        steps = steps[:1] if way.leg == "F-high" else steps  # which does rise that fast
        nearer = np.maximum(nodes - steps * _BEAMS, nodes % _BEAMS)
        self._evaluate(np.unique(nearer[self._posterior[nearer, 0] == 0]))
        values = self._posterior[nodes]
        rise_km = _STEEPEST_RISE / way.hops * _STEP_KM * steps
        height_km = (self._posterior[nearer, 0] + rise_km).min(axis=0).clip(_LOWEST_KM)
        values[:, 2] += (values[:, 0] - height_km) ** 2
        values[:, 0] = height_km
        self._table[nodes] = values

    def _evaluate(self, nodes: NDArray[np.intp]) -> None:
        for start in range(0, len(nodes), _NODES_AT_ONCE):
            row, beam = np.divmod(some := nodes[start : start + _NODES_AT_ONCE], _BEAMS)
            range_km, steer_deg = NEAREST_KM + row * _STEP_KM, beam * _STEP_DEG - 90
            points = Reflections.of(self.mode, self._time_s, self._carrier_hz, range_km, steer_deg)
            self._posterior[some] = self._layer(points).T


@kernel
def _unknown_corners(table: Doubles2, range_km: Doubles1, steer_deg: Doubles1) -> NDArray[np.intp]:
    nodes, count = np.empty(4 * len(range_km), np.intp), 0
    for i in range(len(range_km)):
        first, _, _ = _cell(range_km[i], steer_deg[i])
        for node in (first, first + 1, first + _BEAMS, first + _BEAMS + 1):
            if table[node, 0] == 0:
                nodes[count] = node
                count += 1
    return nodes[:count]


@kernel
def _interpolated(
    table: Doubles2, range_km: Doubles1, steer_deg: Doubles1, first: int, end: int
) -> Doubles:
    """[column, point]"""
    values = np.empty((end - first, len(range_km)))
    for i in range(len(range_km)):
        node, down, across = _cell(range_km[i], steer_deg[i])
        for n in range(first, end):
            near = table[node, n] * (1 - across) + table[node + 1, n] * across
            far = table[node + _BEAMS, n] * (1 - across) + table[node + _BEAMS + 1, n] * across
            values[n - first, i] = near + (far - near) * down
    return values


@inner
def _cell(range_km: float, steer_deg: float) -> tuple[int, float, float]:
    """The node before a point, and how far on it lies. NaN, from a lost step, goes to an edge."""
    down = (min(range_km, FARTHEST_KM) - NEAREST_KM) / _STEP_KM if range_km > NEAREST_KM else 0.0
    across = (min(steer_deg, 90.0) + 90) / _STEP_DEG if steer_deg > -90 else 0.0
    return int(down) * _BEAMS + int(across), down - int(down), across - int(across)
