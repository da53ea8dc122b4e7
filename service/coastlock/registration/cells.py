"""A dwell's cells on a plane, and how an error in the ionosphere moves them.

Two numbers move a cell. For a radar's own geometry `along` is extra virtual height and `across`
is a tilt's sideways push at each hop. For an operator's `lat` and `lon` both are plain km on the
ground.
"""

from abc import ABC, abstractmethod
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from coastlock.dwell.types import Doubles, Dwell, Positions
from coastlock.earth.plane import LONE_CELL_KM, Plane, Points, on_ground
from coastlock.earth.unplaced import completed
from coastlock.errors import InputError
from coastlock.propagation.mirror import Mirror
from coastlock.propagation.paths import MODES, Propagation, PropagationModel

Indices = NDArray[np.intp]

# Neighbours this far apart, in km and in usual steps, are a fault rather than a gap in the scan.
_LEAP_KM, _LEAP_STEPS = 1000, 10


class Cells(ABC):
    """Arrays are flat, in row-major order."""

    plane: Plane
    nominal: Points
    depth: Points  # the footprint at half power, as a vector along range
    width: Points  # and across it
    axes_km: tuple[Doubles, Doubles]  # [range] and [azimuth]: rough distances along each axis
    sigmas_km: tuple[float, float]  # of `along` and `across`, where no coast is seen

    @abstractmethod
    def place(self, which: Indices, along: ArrayLike, across: ArrayLike) -> Points:
        """Where some cells lie; the last axis runs over them."""

    @abstractmethod
    def on_ground(self, moves: Points) -> Points:
        """Each cell's small move in the plane, as km away from the radar + i km clockwise."""

    def rates(self, which: Indices, along: Doubles, across: Doubles) -> tuple[Points, Points]:
        """Places [cell], and their change [2, cell] for one km more `along` and `across`."""
        _, more_along, more_across = np.eye(3)[:, :, None]
        places = self.place(which, along + more_along, across + more_across)
        return places[0], places[1:] - places[0]

    @property
    def grid(self) -> tuple[int, int]:
        return len(self.axes_km[0]), len(self.axes_km[1])

    @cached_property
    def every(self) -> Indices:
        return np.arange(len(self.nominal))


class RadarCells(Cells):
    """`along` and `across` count from the propagation given, and `nominal` is the operator's."""

    def __init__(self, path: Propagation) -> None:
        self.path, self.plane, radar = path, path.plane, path.radar
        self.hops = MODES[path.mode].hops
        self.axes_km = radar.range_km, np.radians(radar.azimuth_deg) * radar.range_km.mean()
        self.sigmas_km = 35.0 if radar.virtual_height_km else 60.0, 15.0
        row, beam = np.indices(self.grid).reshape(2, -1)
        range_km = self.range_km = radar.range_km[row]
        steer_deg = self.steer_deg = radar.azimuth_deg[beam]
        self.nominal = Mirror(radar).ground(radar.range_km[:, None], radar.azimuth_deg).ravel()
        # Where the propagation knows no path, the nearest range that has one lends its height.
        rising_km = np.sort(radar.range_km)
        height_km = path.reflection(rising_km, np.median(radar.azimuth_deg))[0] + 0 * rising_km
        known = np.isfinite(height_km)
        self.base_heights_km = (
            (rising_km[known], height_km[known])
            if known.any()
            else (rising_km[:1], np.array([radar.nominal_height_km]))
        )
        self.base_km = np.interp(range_km, *self.base_heights_km)
        here = path.land(range_km, steer_deg, self.base_km)
        self.depth = path.land(range_km + path.range_cell_km[row], steer_deg, self.base_km) - here
        self.width = path.land(range_km, steer_deg + path.beamwidth_deg[beam], self.base_km) - here

    def place(self, which: Indices, along: ArrayLike, across: ArrayLike) -> Points:
        height_km = self.base_km[which] + np.asarray(along)
        push_km = self.hops * np.asarray(across)
        return self.path.land(self.range_km[which], self.steer_deg[which], height_km, push_km)

    def on_ground(self, moves: Points) -> Points:
        return on_ground(self.nominal, moves)


class PlacedCells(Cells):
    sigmas_km = 26.0, 16.0

    def __init__(self, positions: Positions) -> None:
        lat, lon = positions.lat, positions.lon
        north_up = Plane.amid(lat, lon)
        near, far = north_up.from_lat_lon(lat[[0, -1]], lon[[0, -1]]).mean(axis=1)
        self.plane = replace(north_up, bearing_deg=float(np.angle(far - near, deg=True)))
        points = self.plane.from_lat_lon(lat, lon)
        _check_no_leap(points)
        self.nominal = points.ravel()
        down_km, across_km = (
            np.append(0, np.abs(np.diff(points, axis=axis)).mean(axis=1 - axis).cumsum())
            for axis in (0, 1)
        )
        self.axes_km = down_km, across_km
        self.depth, self.width = (
            np.gradient(points, axis=axis).ravel()
            if points.shape[axis] > 1
            else np.full(points.size, LONE_CELL_KM * 1j**axis)
            for axis in (0, 1)
        )

    def place(self, which: Indices, along: ArrayLike, across: ArrayLike) -> Points:
        return np.asarray(self.nominal[which] + np.asarray(along) + 1j * np.asarray(across))

    def on_ground(self, moves: Points) -> Points:
        return moves


def _check_no_leap(points: Points) -> None:
    """Zeros that stand for missing positions would be corrected like any other."""
    for axis in (0, 1):
        steps_km = np.abs(np.diff(points, axis=axis))
        leap_km = steps_km.max(initial=0)
        if leap_km > _LEAP_KM and leap_km > _LEAP_STEPS * np.median(steps_km):
            row, beam = np.unravel_index(steps_km.argmax(), steps_km.shape)
            raise InputError(
                f"`lat` and `lon` leap {leap_km:.0f} km from cell [{row}, {beam}] to the "
                "next; expected a position in one smooth grid, or NaN, for every cell"
            )


def cells_of(dwell: Dwell, propagation: PropagationModel = Mirror, mode: str = "F") -> Cells:
    """The cells of a dwell that has a geometry."""
    if isinstance(dwell.geometry, Positions):
        return PlacedCells(completed(dwell.geometry))
    assert dwell.geometry is not None
    carrier_hz = dwell.axis.carrier_hz if dwell.axis else None
    return RadarCells(propagation(dwell.geometry, carrier_hz, dwell.time, mode))
