"""Traced propagation without any ground, from which the unmixer's scenes are made.

Tracing costs a thousand times what a scene does, so each sky is kept and put over many coasts.
"""

from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from coastlock.dwell.types import Doubles, bragg_hz
from coastlock.earth.plane import turn
from coastlock.errors import InputError
from coastlock.simulation.scenes import site_geometry
from coastlock.simulation.traced.kinds import draw_watch
from coastlock.simulation.traced.paths import MODES, Paths
from coastlock.simulation.traced.rays import strongest

RANGES, BEAMS = 112, 6
# Each kind's odds, and the limits of its first range in km.
_KINDS = {
    "sporadic": (0.4, 900, 1700),
    "blanket": (0.2, 900, 1500),
    "two-hop": (0.22, 2000, 3000),
    "day": (0.1, 900, 2000),
    "waves": (0.08, 900, 2600),
}
# Of how far the ground falls short of the group range, its bearing less the beam's in degrees,
# the power in dB and the shift in Bragg frequencies.
STEPS = np.array([0.5, 0.02, 0.5, 0.005])
SILENT_DB = -60.0

Steps = NDArray[np.int16]


def trace(rng: Generator) -> tuple[Steps, Doubles]:
    """A table [field, path, beam, range] in `STEPS`, and its sector.

    The paths are the strongest of each of `MODES`, and last the second strongest of F. The sector
    is its first and last range, its first and last steer angle, the hint, and the Bragg frequency.
    """
    kind = str(rng.choice(list(_KINDS), p=[odds for odds, *_ in _KINDS.values()]))
    first_km, width_deg = rng.uniform(*_KINDS[kind][1:]), 8 * 6 ** rng.random() ** 2
    sector = site_geometry(
        float(np.degrees(np.arcsin(rng.uniform(-0.9, 0.9)))),
        rng.uniform(-180, 180),
        rng.uniform(0, 360),
        grid=(RANGES, BEAMS),
        first_range_km=first_km,
        cell_km=min(rng.uniform(800, 1600), 3880 - first_km) / RANGES,
        mid_steer_deg=rng.uniform(-1, 1) * min(25, 45 - width_deg / 2),
        beam_deg=width_deg / (BEAMS - 1),
    )
    try:
        watch = draw_watch(rng, kind, sector=sector)
    except InputError:
        return trace(rng)
    paths, bragg = watch.paths, bragg_hz(watch.radar.carrier_hz)
    row, beam = np.divmod(paths.cell, BEAMS)
    power = np.bincount(paths.cell, paths.power)
    fields = np.array(
        [
            sector.range_km[row] - np.abs(paths.ground),
            np.angle(paths.ground * turn(-sector.boresight_deg), True) - sector.azimuth_deg[beam],
            (10 * np.log10(paths.power / np.median(power[power > 0]))).clip(SILENT_DB),
            paths.shift_hz / bragg,
        ]
    )
    table = np.full((len(fields), len(MODES) + 1, BEAMS, RANGES), np.nan)
    kept, slot = _slots(paths)
    table[:, slot, beam[kept], row[kept]] = fields[:, kept]
    table[2] = np.nan_to_num(table[2], nan=SILENT_DB)
    ends = *sector.range_km[[0, -1]], *sector.azimuth_deg[[0, -1]]
    steps = np.rint(_continued(table) / STEPS[:, None, None, None]).astype(np.int16)
    return steps, np.array([*ends, watch.geometry.virtual_height_km, bragg])


def save(skies: list[tuple[Steps, Doubles]], path: Path) -> None:
    """Each step less the one before it, which compresses well."""
    tables, sectors = map(np.array, zip(*skies, strict=True))
    np.savez_compressed(path, changes=np.diff(tables, prepend=np.int16(0)), sectors=sectors)


def load(path: Path) -> tuple[Steps, Doubles]:
    """The tables and the sectors."""
    with np.load(path) as file:
        return file["changes"].cumsum(-1, np.int16), file["sectors"]


def _slots(paths: Paths) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The paths that are kept, and the place of each in a table."""
    first = strongest(paths.mode * RANGES * BEAMS + paths.cell, paths.power)
    rest = np.setdiff1d(np.flatnonzero(paths.mode == MODES.index("F")), first)
    second = rest[strongest(paths.cell[rest], paths.power[rest])]
    return np.append(first, second), np.append(paths.mode[first], np.full(len(second), len(MODES)))


def _continued(table: Doubles) -> Doubles:
    """Where a path does not arrive it takes its nearest values, or 0 if it never does."""
    from scipy.ndimage import distance_transform_edt

    for path in table.swapaxes(0, 1):
        nearest = distance_transform_edt(np.isnan(path[0]), (20, 1), False, True)
        path[[0, 1, 3]] = path[[0, 1, 3]][:, *nearest]
    return np.nan_to_num(table)
