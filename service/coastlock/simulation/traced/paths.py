"""The ways out to the ground and back that have a given group range and steer angle."""

from dataclasses import dataclass, fields, replace
from datetime import datetime
from typing import Any

import numpy as np
from scipy import ndimage

from coastlock.dwell.types import Doubles, Mask, RadarGeometry
from coastlock.earth.plane import EARTH_RADIUS_KM as R
from coastlock.earth.plane import Points, turn
from coastlock.propagation.paths import mirror_height_km
from coastlock.simulation.traced.ionosphere import Ionosphere
from coastlock.simulation.traced.rays import (
    STEER_STEP_DEG,
    Arrays,
    Indices,
    Rays,
    crossings,
    fan,
    slope,
    steer_columns,
    strongest,
)

# Each mode's leg out from the transmitter, and its leg back to the receiver.
_LEGS = {
    "E": ("E", "E"),
    "F": ("F", "F"),
    "F-high": ("F-high", "F-high"),
    "EF": ("E", "F"),
    "FE": ("F", "E"),
    "2F": ("2F", "2F"),
}
MODES = tuple(_LEGS)

_LONGER_LEG_KM = 400.0  # a mixed path's F leg exceeds the group range by less than this
_APEX_JUMP_KM = 20.0  # neighbouring rays that turn farther apart do so in different layers
_TABLE_STEP_KM = 5.0
# Rays alone would give infinite power at a caustic and at the horizon; diffraction limits it.
_LEAST_KM_PER_DEG, _LEAST_GRAZING_SINE = 10.0, 0.05


@dataclass(frozen=True)
class Antenna:
    """The elevation pattern of both ends, by the angles where it falls to half."""

    low_deg: float = 5.0
    high_deg: float = 40.0

    def gain(self, elevation_deg: Doubles) -> Doubles:
        low, high = self.low_deg / elevation_deg, elevation_deg / self.high_deg
        return np.asarray(1 / ((1 + low**2) * (1 + high**4)))


@dataclass(frozen=True)
class Paths(Arrays):
    """Each [path]. A cell has a path for each mode that reaches it, and more where rays fold."""

    cell: Indices  # into the flattened [range, azimuth]
    mode: Indices  # into MODES
    ground: Points  # in the ionosphere's plane
    along: Points  # the ground's move for 1 km of group range
    across: Points  # and for 1° of steer
    power: Doubles  # from ground that scatters alike everywhere; any gain
    shift_hz: Doubles
    elevation_deg: Doubles  # at the receiver
    grazing_deg: Doubles  # of the monostatic path with the same Bragg frequency
    height_km: Doubles  # of the mirror that gives the same group and ground range


@dataclass(frozen=True)
class _Leg(Arrays):
    """What one leg adds to a path."""

    group_km: Doubles
    shift_hz: Doubles
    flux_db: Doubles
    grazing_deg: Doubles


def find_paths(
    ionosphere: Ionosphere,
    time: datetime,
    carrier_hz: float,
    geometry: RadarGeometry,
    antenna: Antenna,
) -> Paths:
    """All paths to a geometry's cells. Its `range_km` may also be [range, azimuth]."""
    if (geometry.site_lat, geometry.site_lon) != ionosphere.site:
        raise ValueError("the ionosphere was made for another receiver")
    steer_deg = geometry.azimuth_deg
    range_km = geometry.range_km.reshape(len(geometry.range_km), -1)
    site = geometry.transmitter
    transmitter = complex(ionosphere.plane.from_lat_lon(*site)) if site else 0j
    longest_km = range_km.max() + _LONGER_LEG_KM + abs(transmitter) / 2

    # Coning puts a mixed path's two legs on different beams.
    margin_deg = 0.08 * np.abs(steer_deg).max() * bool(ionosphere.sporadic)
    columns_deg = steer_columns(steer_deg.min() - margin_deg, steer_deg.max() + margin_deg)
    aim_deg = geometry.boresight_deg
    outward = fan(ionosphere, time, carrier_hz, aim_deg, columns_deg, longest_km)
    inward = [(way, rays.steered(columns_deg, steer_deg)) for way, rays in outward]
    if site:
        aim_deg, columns_deg = _floodlight(geometry, transmitter)
        outward = fan(ionosphere, time, carrier_hz, aim_deg, columns_deg, longest_km, transmitter)

    none: Any = np.zeros(0, int)
    found = [Paths(*(none for _ in fields(Paths)))]
    for mode, (out_name, back_name) in enumerate(_LEGS.values()):
        for rays, usable in _branches(inward, back_name, 0j):
            back = out = _leg(rays, 0j, antenna)
            if site or out_name != back_name:
                if not (branches := _branches(outward, out_name, transmitter)):
                    continue
                out = _leg_to(rays.ground, branches, transmitter, aim_deg, columns_deg, antenna)
            group_km = (out.group_km + back.group_km) / 2
            target, beam, row, part = crossings(group_km, usable, range_km)
            joined = _join(rays, out, back, transmitter, geometry, 2 if back_name == "2F" else 1)
            cell = target * len(steer_deg) + beam
            paths = joined.between(beam, row, part)
            found.append(replace(paths, cell=cell, mode=np.full_like(cell, mode)))
    paths = found[0].map(lambda *parts: np.concatenate(parts), *found[1:])
    return paths[paths.power > 0]


def _floodlight(geometry: RadarGeometry, transmitter: complex) -> tuple[float, Doubles]:
    """The bearing and steer angles at which a distant transmitter lights the whole sector."""
    reach_km = np.array([[0.7 * geometry.range_km.min()], [geometry.range_km.max()]])
    bearings = np.exp(1j * np.radians(geometry.boresight_deg + geometry.azimuth_deg))
    sector = reach_km * bearings - transmitter
    aim_deg = float(np.angle(sector.mean(), deg=True))
    angles_deg = np.angle(sector * turn(-aim_deg), deg=True).clip(-70, 70)
    return aim_deg, steer_columns(angles_deg.min() - 3, angles_deg.max() + 3)


def _branches(ways: list[tuple[str, Rays]], leg: str, origin: complex) -> list[tuple[Rays, Mask]]:
    """The rays of a leg, and which intervals between them belong to it."""
    branches = []
    for way, rays in ways:
        if way == leg.removesuffix("-high"):
            usable = np.abs(np.diff(rays.apex_km)) < _APEX_JUMP_KM
            if way == "F":  # a high ray lands farther as it is raised
                usable &= (np.diff(np.abs(rays.ground - origin)) > 0) == (leg == "F-high")
            branches.append((rays, usable))
    return branches


def _leg(rays: Rays, origin: complex, antenna: Antenna) -> _Leg:
    """The flux is the power of a tube of rays over the tube's section where it lands."""
    distance_km = np.abs(rays.ground - origin)
    depth_km = np.hypot(slope(distance_km), _LEAST_KM_PER_DEG)
    tilt = np.hypot(np.sin(np.radians(rays.grazing_deg)), _LEAST_GRAZING_SINE)
    sent = antenna.gain(rays.elevation_deg) * np.cos(np.radians(rays.elevation_deg))
    flux_db = 10 * np.log10(sent / (np.sin(distance_km / R) * depth_km * tilt)) - rays.loss_db
    return _Leg(rays.group_km, rays.shift_hz, flux_db, rays.grazing_deg)


def _leg_to(
    ground: Points,
    branches: list[tuple[Rays, Mask]],
    origin: complex,
    aim_deg: float,
    columns_deg: Doubles,
    antenna: Antenna,
) -> _Leg:
    """The strongest leg to each point, through a table by distance and column."""
    farthest_km = np.nanmax(np.abs(ground - origin), initial=0)
    distances_km = _TABLE_STEP_KM * np.arange(farthest_km // _TABLE_STEP_KM + 2)[:, None]
    nodes, entries = [], []
    for rays, usable in branches:
        seen = (rays.ground - origin) * turn(-aim_deg)
        distance, column, row, part = crossings(np.abs(seen), usable, distances_km)
        leg = _leg(rays, origin, antenna).between(column, row, part)
        angle_deg = np.angle(seen[column, row] * (1 - part) + seen[column, row + 1] * part, True)
        nodes.append(distance * len(columns_deg) + column)
        entries.append([angle_deg, leg.group_km, leg.shift_hz, leg.flux_db, leg.grazing_deg])
    node, entry = np.concatenate(nodes), np.hstack(entries)
    best = strongest(node, entry[3])
    table = np.full((len(entry), len(distances_km), len(columns_deg)), np.nan)
    table.reshape(len(entry), -1)[:, node[best]] = entry[:, best]

    seen = (ground - origin) * turn(-aim_deg)
    angle_deg = np.angle(seen, deg=True)

    def look_up(values: Doubles, column: Doubles) -> Doubles:
        place = np.nan_to_num(np.abs(seen) / _TABLE_STEP_KM), column
        return np.asarray(ndimage.map_coordinates(values, place, order=1, mode="nearest"))

    place = np.nan_to_num(angle_deg - columns_deg[0]) / STEER_STEP_DEG
    for _ in range(3):  # coning and tilts turn a ray from its column's angle
        place = place.clip(0, len(columns_deg) - 1)
        place += np.nan_to_num(angle_deg - look_up(table[0], place)) / STEER_STEP_DEG
    return _Leg(*(look_up(values, place) for values in table[1:]))


def _join(
    rays: Rays, out: _Leg, back: _Leg, transmitter: complex, geometry: RadarGeometry, hops: int
) -> Paths:
    """A path for each of the receiver's rays [azimuth, elevation], with no cell or mode yet."""
    ground, group_km = rays.ground, (out.group_km + back.group_km) / 2
    distance_km, outwards = np.abs(ground), np.exp(1j * np.angle(ground))
    depth_km, group_depth_km = (
        np.hypot(slope(km), _LEAST_KM_PER_DEG) for km in (distance_km, group_km)
    )
    stretch = depth_km / group_depth_km
    steer = np.radians(geometry.azimuth_deg)[:, None]
    forwards = np.cos(np.radians(rays.elevation_deg)) ** 2 - np.sin(steer) ** 2
    widening = np.cos(steer) / np.sqrt(forwards.clip(0.01))  # of azimuth over steer, by coning
    width_km = R * np.sin(distance_km / R) * widening * np.pi / 180
    # The Bragg wave's vector is the sum of the two rays' level parts.
    bragg = outwards * np.cos(np.radians(back.grazing_deg))
    bragg += np.exp(1j * np.angle(ground - transmitter)) * np.cos(np.radians(out.grazing_deg))
    mean_km = (distance_km + np.abs(ground - transmitter)) / 2
    unset = np.zeros(ground.shape, int)
    return Paths(
        cell=unset,
        mode=unset,
        ground=ground,
        along=stretch * outwards,
        across=1j * distance_km * widening * np.pi / 180 * outwards,
        power=10 ** ((out.flux_db + back.flux_db) / 10) * stretch * width_km,
        shift_hz=out.shift_hz + back.shift_hz,
        elevation_deg=rays.elevation_deg,
        grazing_deg=np.degrees(np.arccos((np.abs(bragg) / 2).clip(0, 1))),
        height_km=mirror_height_km(np.maximum(group_km, mean_km) / hops, mean_km / hops),
    )
