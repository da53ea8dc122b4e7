"""The variables that place a dwell's cells on the Earth."""

from typing import Any

import numpy as np

from coastlock.dwell import names
from coastlock.dwell.contents import Contents
from coastlock.dwell.types import Doubles, Positions, RadarGeometry
from coastlock.dwell.units import BOUNDS, bounded
from coastlock.errors import InputError

_FINEST_BEAM_SPACING_DEG = 0.04  # no HF array steers so finely, but 2° is 0.035 in radians


def read_geometry(contents: Contents, grid: tuple[int, int]) -> RadarGeometry | Positions | None:
    """None unless the geometry is complete. What there is of it is checked all the same."""
    for pair in names.PAIRS:
        for present, absent in (pair, pair[::-1]):
            if present in contents and absent not in contents:
                raise contents.missing(f"`{present}` is given, but `{absent}`")
    if "virtual_height_sigma_km" in contents and "virtual_height_km" not in contents:
        raise contents.missing("`virtual_height_sigma_km` is given, but `virtual_height_km`")
    if "lat" in contents:
        return _positions(contents, grid)
    axes = {
        name: _cell_axis(contents, name, grid, axis)
        for axis, name in enumerate(("range_km", "azimuth_deg"))
        if name in contents
    }
    scalars = {
        name: bounded(name, np.array(contents.scalar(name))).item()
        for name in BOUNDS
        if name in contents and name not in axes
    }
    if "azimuth_deg" in axes:
        _check_not_radians(axes["azimuth_deg"])
    if any(name not in contents for name in names.RADAR_GEOMETRY):
        return None
    transmitter = (scalars.pop("tx_lat"), scalars.pop("tx_lon")) if "tx_lat" in scalars else None
    fields: dict[str, Any] = {**scalars, **axes, "transmitter": transmitter}
    return RadarGeometry(**fields)


def missing_geometry(contents: Contents) -> tuple[str, ...]:
    """What a geometry that was begun still lacks."""
    missing = tuple(name for name in names.RADAR_GEOMETRY if name not in contents)
    return () if "lat" in contents or missing == names.RADAR_GEOMETRY else missing


def _positions(contents: Contents, grid: tuple[int, int]) -> Positions:
    """A cell that lacks either number has no place."""
    lat, lon = (contents.per_cell(name, grid) for name in ("lat", "lon"))
    placed = ~(np.isnan(lat) | np.isnan(lon))
    for name, degrees in (("lat", lat), ("lon", lon)):
        bounded(name, degrees[placed] if placed.any() else degrees)
        degrees[~placed] = np.nan
    return Positions(lat, lon)


def _cell_axis(contents: Contents, name: str, grid: tuple[int, int], axis: int) -> Doubles:
    values = contents.vector(name)
    if len(values) != grid[axis]:
        cause = ". Its axes seem swapped" if len(values) == grid[1 - axis] else ""
        raise InputError(
            f"`{name}` has {len(values)} values, but `{contents.data_name}`, read as "
            f"[range, azimuth, doppler], has {grid[0]} ranges and {grid[1]} beams{cause}"
        )
    steps = bounded(name, values)[1:] - values[:-1]
    if not ((steps > 0).all() or (steps < 0).all()):
        raise InputError(f"`{name}` repeats or turns back; expected it to rise or fall throughout")
    return values


def _check_not_radians(azimuth: Doubles) -> None:
    if len(azimuth) > 1 and np.abs(azimuth).max() <= np.pi / 2:
        spacing = np.abs(np.diff(azimuth)).max()
        if spacing < _FINEST_BEAM_SPACING_DEG:
            raise InputError(
                f"`azimuth_deg` has beams {spacing:.2g} apart; expected degrees. "
                "It seems to be in radians"
            )
