"""Registering a dwell whose own `lat` and `lon` leave some cells out, as in the skip zone."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar, cast

import numpy as np

from coastlock.clutter.map import ClutterMap, Echoes, Separation
from coastlock.dwell.types import UNKNOWN, Dwell, Positions
from coastlock.earth.unplaced import completed
from coastlock.registration.fix import Fix
from coastlock.registration.fix_fields import Registration

_Record = TypeVar("_Record", Echoes, Separation)


def register_placed(
    dwell: Dwell, clutter_map: ClutterMap, register: Callable[[Dwell, ClutterMap], Fix]
) -> Fix:
    """The fix of the cells that have a position. The others play no part, and are given NaN."""
    nominal = cast(Positions, dwell.geometry)
    placed = nominal.placed
    box = tuple(slice(indices.min(), indices.max() + 1) for indices in np.nonzero(placed))
    echoes, separation = clutter_map.echoes, clutter_map.separation
    fix = register(
        replace(
            dwell,
            values=dwell.values[box],
            geometry=completed(Positions(nominal.lat[box], nominal.lon[box])),
            labels=None,
        ),
        replace(
            clutter_map,
            probabilities=clutter_map.probabilities[box],
            domain_weights=clutter_map.domain_weights[box],
            usable=(clutter_map.usable & placed)[box],
            echoes=echoes and _cropped(echoes, box),
            separated=(),  # modes are named only from a radar's own geometry
            separation=separation and _cropped(separation, box),
        ),
    )
    fields: dict[str, Any] = dict(fix.fields)
    for name, cells in fields.items():
        if isinstance(cells, np.ndarray):
            fields[name] = np.empty(placed.shape, cells.dtype)
            fields[name][box] = cells
            fields[name][~placed] = np.nan if cells.dtype.kind == "f" else UNKNOWN
    return replace(fix, fields=cast(Registration, fields), nominal=nominal)


def _cropped(record: _Record, box: tuple[slice, ...]) -> _Record:
    """A record of arrays whose last two axes are range and azimuth."""
    arrays = {name: part for name, part in vars(record).items() if isinstance(part, np.ndarray)}
    return replace(record, **{name: part[..., box[0], box[1]] for name, part in arrays.items()})
