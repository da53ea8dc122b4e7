"""Fans of rays from one antenna to the ground, and interpolation within them."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from datetime import datetime
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from coastlock.dwell.types import Doubles, Mask
from coastlock.earth.plane import EARTH_RADIUS_KM as R
from coastlock.earth.plane import Points, turn
from coastlock.simulation.traced import haselgrove
from coastlock.simulation.traced.haselgrove import E_REGION_TOP_KM, HOPS, LIGHT_KM_S, Medium
from coastlock.simulation.traced.ionosphere import Ionosphere

Indices = NDArray[np.intp]

ELEVATION_STEP_DEG, STEER_STEP_DEG = 0.25, 1.5
ELEVATIONS_DEG = np.arange(0.25, 65, ELEVATION_STEP_DEG)

_BOUNCE_LOSS_DB = 3.0
_ROUGHEST_KM = 60.0  # a larger third difference of group path across the fan is a cusp


@dataclass(frozen=True)
class Arrays:
    """Arrays of one shape, which are indexed and blended together."""

    def map(self, function: Callable[..., Any], *others: Self) -> Self:
        """Applies a function to each array, and to its namesakes in the others."""
        names = (field.name for field in fields(self))
        return type(self)(*(function(*(getattr(a, n) for a in (self, *others))) for n in names))

    def __getitem__(self, index: Any) -> Self:
        return self.map(lambda values: values[index])

    def between(self, column: Indices, row: Indices, part: Doubles) -> Self:
        """Part of the way from a row of [column, row] to the next."""
        return self.map(lambda a: a[column, row] * (1 - part) + a[column, row + 1] * part)


@dataclass(frozen=True)
class Rays(Arrays):
    """One way from an antenna to the ground: [column, elevation], NaN where none lands."""

    ground: Points  # in the ionosphere's plane
    group_km: Doubles
    shift_hz: Doubles
    loss_db: Doubles
    apex_km: Doubles  # of the last hop
    elevation_deg: Doubles
    grazing_deg: Doubles

    def only(self, kept: Mask) -> Self:
        return self.map(lambda values: np.where(kept, values, np.nan))

    def steered(self, columns_deg: Doubles, steer_deg: Doubles) -> Self:
        """Columns at other steer angles, each by the cubic through its four neighbours."""
        place = (steer_deg - columns_deg[0]) / STEER_STEP_DEG
        near = place.astype(int)[:, None] + np.arange(-1, 3)
        nodes = np.vander(np.arange(-1.0, 3), 4)
        weights = np.vander(place % 1, 4) @ np.linalg.inv(nodes)
        smooth = np.abs(np.diff(self.group_km[near], 3, axis=1)[:, 0]) < _ROUGHEST_KM
        return self.map(lambda a: np.einsum("bn,bne->be", weights, a[near])).only(smooth)


def steer_columns(low_deg: float, high_deg: float) -> Doubles:
    """The steer angles to trace. They lie on one lattice, so all sectors share one truth."""
    first, last = np.floor(np.array([low_deg, high_deg]) / STEER_STEP_DEG)
    return np.asarray(STEER_STEP_DEG * np.arange(first - 1, last + 3))


def shoot(
    medium: Medium,
    carrier_hz: float,
    boresight_deg: float,
    steer_deg: Doubles,
    elevation_deg: Doubles = ELEVATIONS_DEG,
    *,
    origin: complex = 0j,
    longest_km: float = 5000.0,
) -> list[Rays]:
    """The rays on the cones of a linear array's beams, after one hop and after two."""
    sideways, elevation = np.sin(np.radians(steer_deg))[:, None], np.radians(elevation_deg)
    square = np.cos(elevation) ** 2 - sideways**2
    level = (np.sqrt(np.where(square > 0, square, np.nan)) + 1j * sideways) * turn(boresight_deg)

    # Carry the antenna's own axes along the great circle from the receiver to where it stands.
    arc, outwards = abs(origin) / R, np.exp(1j * np.angle(origin))
    along, rise = (level / outwards).real, np.sin(elevation)
    level = level + outwards * (along * (np.cos(arc) - 1) + rise * np.sin(arc))
    directions = np.stack([level.real, level.imag, rise * np.cos(arc) - along * np.sin(arc)], -1)
    foot = R * np.sin(arc) * outwards

    out = np.full((HOPS, *level.shape, 8), np.nan)
    start = float(foot.real), float(foot.imag), float(R * np.cos(arc))
    haselgrove.trace(medium, start, directions, float(longest_km), out)
    north, east, up, group_km, rate_km_s, loss_db, apex_km, grazing = np.moveaxis(out, -1, 0)
    ground = R * np.arctan2(np.hypot(north, east), up) * np.exp(1j * np.arctan2(east, north))
    landings = Rays(
        ground,
        group_km,
        -rate_km_s * carrier_hz / LIGHT_KM_S,
        loss_db + _BOUNCE_LOSS_DB * np.arange(HOPS)[:, None, None],
        apex_km,
        elevation_deg + 0 * group_km,
        np.degrees(grazing),
    )
    return [landings[hop] for hop in range(HOPS)]


def fan(
    ionosphere: Ionosphere,
    time: datetime,
    carrier_hz: float,
    boresight_deg: float,
    steer_deg: Doubles,
    longest_km: float,
    origin: complex = 0j,
) -> list[tuple[str, Rays]]:
    """The rays by each way that lands any: `E` (twice, if also by sporadic E), `F` and `2F`."""
    medium, seconds = ionosphere.medium(time, carrier_hz), ionosphere.seconds(time)
    aim = carrier_hz, boresight_deg, steer_deg
    one, two = shoot(medium, *aim, origin=origin, longest_km=longest_km)
    ways = [("E", one.only(one.apex_km < E_REGION_TOP_KM))]
    if sheet := ionosphere.sporadic:
        start = np.asarray(origin, complex)

        def share(end: Points, towards: Points, elevation_deg: Doubles) -> Doubles:
            return sheet.reflected_share(end, towards, elevation_deg, carrier_hz, seconds)

        def passage_db(leaves: Points, elevation_deg: Doubles, hop: Rays) -> Doubles:
            up = share(leaves, hop.ground, elevation_deg)
            down = share(hop.ground, leaves, hop.grazing_deg)
            return np.asarray(-10 * np.log10((1 - up) * (1 - down)))

        first_db = passage_db(start, one.elevation_deg, one)
        second_db = passage_db(one.ground, one.grazing_deg, two)
        height_km, rise_km_s = sheet.motion(seconds)
        ways = [("E", one.only(one.apex_km < height_km))]
        one = replace(one, loss_db=one.loss_db + first_db)
        two = replace(two, loss_db=two.loss_db + first_db + second_db)
        medium = medium._replace(sheet_km=float(height_km), sheet_rise_km_s=float(rise_km_s))
        turned, _ = shoot(medium, *aim, origin=origin, longest_km=longest_km)
        turned_db = -10 * np.log10(share(start, turned.ground, turned.elevation_deg))
        ways.append(("E", replace(turned, loss_db=turned.loss_db + turned_db)))
    ways += [(n, r.only(r.apex_km >= E_REGION_TOP_KM)) for n, r in (("F", one), ("2F", two))]
    return [(name, rays) for name, rays in ways if np.isfinite(rays.group_km).any()]


def crossings(
    values: Doubles, usable: Mask, targets: Doubles
) -> tuple[Indices, Indices, Indices, Doubles]:
    """Where `values` [column, row] pass each of `targets` [target, column], in usable intervals.

    Returns the target, the column, the row before it and the part of the way to the next row.
    """
    usable = usable & np.isfinite(np.diff(values))
    above = values > targets[..., None]
    target, column, row = np.nonzero((above[..., 1:] != above[..., :-1]) & usable)
    wanted = np.broadcast_to(targets, above.shape[:2])[target, column]
    before, after = values[column, row], values[column, row + 1]
    return target, column, row, (wanted - before) / (after - before)


def slope(values: NDArray[Any]) -> NDArray[Any]:
    """Per degree of elevation, and one-sided next to a ray that does not land."""
    steps = np.pad(np.diff(values), ((0, 0), (1, 1)), constant_values=np.nan) / ELEVATION_STEP_DEG
    before, after = steps[:, :-1], steps[:, 1:]
    both = np.where(np.isnan(after), before, (before + after) / 2)
    return np.asarray(np.where(np.isnan(before), after, both))


def strongest(group: Indices, power: Doubles) -> Indices:
    """The index of the greatest power in each group."""
    order = np.lexsort((-power, group))
    return np.asarray(order[np.unique(group[order], return_index=True)[1]])
