"""What a fix learned of the ionosphere, in a form that is stored and evaluated anywhere."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from coastlock.dwell.types import Doubles, RadarGeometry
from coastlock.earth.plane import Points, on_ground
from coastlock.propagation.paths import Propagation
from coastlock.registration.spline import Spline

FORMAT = 1
CHART_ERROR_KM = 0.4  # in each direction; no number of cells averages it away

_KNOT_STEPS = 25.0, 1.5  # km of range and degrees of steer
# Of the height and the push: how fast each is lost beyond the dwell, and its spread with no fix.
_DRIFT, _WIDEST_KM = np.array([0.1, 0.04]), np.array([60.0, 20.0])


class Solution(Propagation):
    """A cubic spline through knots at `radar.range_km` and `radar.azimuth_deg`.

    The table is [range, azimuth, 5]: the equivalent height and the sideways push, the standard
    deviation of each, and their correlation. Beyond the knots the edge's values stand, less surely.
    """

    def __init__(self, radar: RadarGeometry, mode: str, table: Doubles) -> None:
        super().__init__(radar, mode)
        self._table = table

    @classmethod
    def tabulate(
        cls, radar: RadarGeometry, mode: str, means: Doubles, covariances: Doubles
    ) -> Self:
        """From every cell's height and push [2, cell], and their `covariances` [3, cell]."""
        rows, beams = map(_knots, (radar.range_km, radar.azimuth_deg), _KNOT_STEPS)
        cell = rows[:, None] * len(radar.azimuth_deg) + beams
        sigmas = np.sqrt(covariances[:2, cell])
        table = np.stack([*means[:, cell], *sigmas, covariances[2, cell] / sigmas.prod(axis=0)], -1)
        knots = replace(radar, range_km=radar.range_km[rows], azimuth_deg=radar.azimuth_deg[beams])
        return cls(knots, mode, table.round(3))

    def stored(self) -> dict[str, Any]:
        """Plain data, fit for JSON."""
        radar = {name: np.asarray(value).tolist() for name, value in asdict(self.radar).items()}
        return {"format": FORMAT, "radar": radar, "mode": self.mode, "table": self._table.tolist()}

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        """The inverse of `stored`."""
        if stored["format"] != FORMAT:
            raise ValueError(f"the solution has format {stored['format']}; expected {FORMAT}")
        radar = dict(stored["radar"])
        radar |= {name: np.array(radar[name]) for name in ("range_km", "azimuth_deg")}
        radar["transmitter"] = radar["transmitter"] and tuple(radar["transmitter"])
        return cls(RadarGeometry(**radar), stored["mode"], np.array(stored["table"]))

    def reflection(self, range_km: ArrayLike, steer_deg: ArrayLike) -> tuple[Doubles, Doubles]:
        values = self._values(range_km, steer_deg)
        return values[..., 0], values[..., 1]

    def covariances(self, range_km: ArrayLike, steer_deg: ArrayLike) -> Doubles:
        """[3, ...] in km²: the variance of the height, that of the push, and their covariance."""
        values, radar = self._values(range_km, steer_deg), self.radar
        down_km, across_deg = map(
            _beyond, (range_km, steer_deg), (radar.range_km, radar.azimuth_deg), _KNOT_STEPS
        )
        unseen_km = np.hypot(down_km, np.radians(across_deg) * np.asarray(range_km))
        drift_km = _WIDEST_KM * np.tanh(unseen_km[..., None] * _DRIFT / _WIDEST_KM)
        height, push = np.moveaxis(values[..., 2:4] ** 2 + drift_km**2, -1, 0)
        return np.stack([height, push, values[..., 2:4].prod(-1) * values[..., 4].clip(-1, 1)])

    def error95_km(self, range_km: ArrayLike, steer_deg: ArrayLike) -> Doubles:
        """The radius around `to_ground` that holds the true position 19 times in 20."""
        here = self.ground(range_km, steer_deg)
        moves = np.stack([self.ground(range_km, steer_deg, *more) - here for more in np.eye(2)])
        radius_km = radius95_km(on_ground(here, moves), self.covariances(range_km, steer_deg))
        return np.where(self.has_path(range_km, steer_deg), radius_km, np.nan)

    def _values(self, range_km: ArrayLike, steer_deg: ArrayLike) -> Doubles:
        return self._spline(np.asarray(range_km), np.asarray(steer_deg))

    @cached_property
    def _spline(self) -> Spline:
        return Spline(self.radar.range_km, self.radar.azimuth_deg, self._table)


def radius95_km(rates: Points, covariances: Doubles) -> Doubles:
    """Of the circle that holds 95 % of an error ellipse.

    `rates` [2, ...] are the moves on the ground for one km more of two quantities, and
    `covariances` [3, ...] the variance of each and their covariance.
    """
    (u, v), (along, across, both) = rates, covariances
    # For a complex error z, the ellipse's axes are (E|z|² ± |E z²|) / 2.
    total = abs(u) ** 2 * along + abs(v) ** 2 * across + 2 * (u * v.conj()).real * both
    mean = total / 2 + CHART_ERROR_KM**2
    swing = abs(u**2 * along + v**2 * across + 2 * u * v * both) / 2
    major, minor = mean + swing, np.maximum(mean - swing, 0)
    # From 1.96 σ for a line to 2.45 σ for a circle; within 1 % of the exact radius.
    return np.asarray(np.sqrt(major) * (1.96 + 0.488 * (minor / major) ** 1.4))


def _knots(axis: Doubles, step: float) -> NDArray[np.intp]:
    """The indices, in ascending order of value, of both ends and of one cell in each step."""
    order = np.argsort(axis)
    stretch = (axis[order] - axis.min()) // step
    kept = np.diff(stretch, prepend=-1) > 0
    kept[-1] = True
    return np.asarray(order[kept])


def _beyond(values: ArrayLike, knots: Doubles, step: float) -> Doubles:
    """How far values lie outside the knots, or inside a gap between them."""
    x = np.asarray(values, float)
    after = np.searchsorted(knots, x)
    low, high = knots[(after - 1).clip(0)], knots[after.clip(max=len(knots) - 1)]
    is_bridged = (low < high) & (high - low < 3 * step)
    return np.where(is_bridged, 0, np.minimum(np.abs(x - low), np.abs(x - high)))
