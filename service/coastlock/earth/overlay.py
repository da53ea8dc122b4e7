"""A user's own grid of land, sea and lakes, checked and put in order."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from coastlock.dwell.types import LAND, SEA, Doubles, Labels
from coastlock.dwell.variable import Variable
from coastlock.errors import InputError

Degrees = NDArray[np.floating]

LAKE = 2  # beside SEA and LAND
NO_DATA = 255

# A file's own flags may count the other way, or from 1.
_MEANINGS = {"land": LAND, "lake": LAKE} | dict.fromkeys(("sea", "ocean", "water"), SEA)
_ROUNDING_DEG = 1e-4  # of an axis in single precision
_BLOCK_PIXELS = 2**18


@dataclass(frozen=True)
class Overlay:
    """The fields are also the form in which a mask is stored with a queued scan."""

    lat_edges: Doubles  # ascending
    lon_edges: Doubles  # ascending, and past 180 where the grid crosses the antimeridian
    surface: Labels  # [lat + 2, lon + 2], with a border of no data

    @classmethod
    def of(cls, lat: Variable, lon: Variable, land: Variable) -> Self:
        """From pixel centres, as vectors or as a mesh, and the surface at each."""
        shape, dimensions = land.values.shape, land.dimensions
        if len(shape) > 2:  # such as one time
            dimensions = tuple(
                d for d, length in zip(dimensions, shape, strict=False) if length > 1
            )
            land = land.viewed(np.squeeze)
        (lats, lat_axis), (lons, _) = _axis("lat", lat, 90), _axis("lon", lon, 360)
        if lat_axis == 1 or (any(dimensions) and lat.dimensions == dimensions[1:]):
            land = land.viewed(np.transpose)
        values = land.values
        if values.shape != (len(lats), len(lons)) or values.dtype.kind not in "biuf":
            raise InputError(
                f"the mask's `land` is {values.dtype} of shape {shape}; "
                f"expected numbers of shape [lat, lon], {(len(lats), len(lons))}"
            )
        lat_edges, rows = _edges("lat", lats)
        lon_edges, columns = _edges("lon", np.unwrap(lons, period=360))
        surface = np.full((len(rows) + 2, len(columns) + 2), NO_DATA, np.uint8)
        height = 1 + _BLOCK_PIXELS // len(columns)
        for row in range(0, len(rows), height):
            block = land.decoded(stored := values[np.ix_(rows[row : row + height], columns)])
            for flag, meaning in land.flags:
                if meaning in _MEANINGS:
                    block[stored == flag] = _MEANINGS[meaning]
            surface[1:-1, 1:-1][row : row + height] = _surfaces(block)
        return cls(lat_edges, lon_edges, surface)

    def at(self, lat: Degrees, lon: Degrees) -> Labels:
        """SEA, LAND, LAKE or NO_DATA at each place."""
        west = self.lon_edges[0]
        rows = np.searchsorted(self.lat_edges, lat)
        columns = np.searchsorted(self.lon_edges, west + (lon - west) % 360, side="right")
        return np.asarray(self.surface[rows, columns])


def _surfaces(values: Doubles) -> Doubles:
    rounded = np.rint(values)
    if (wrong := values[(rounded < SEA) | (rounded > LAKE)]).size:
        raise InputError(
            f"the mask's `land` holds {wrong[0]:g}; "
            f"expected {SEA} (sea), {LAND} (land), {LAKE} (lake) or NaN"
        )
    return np.where(np.isnan(rounded), NO_DATA, rounded)


def _axis(name: str, variable: Variable, limit_deg: float) -> tuple[Doubles, int | None]:
    """The centres and, if they came as a mesh, the axis of it along which they change."""
    stored, along = np.squeeze(variable.values), None
    if stored.ndim == 2 and stored.size:
        is_level = [bool((stored == stored[:, :1]).all()), bool((stored == stored[:1]).all())]
        if sum(is_level) == 1:
            along = is_level.index(True)
            stored = stored[0] if along else stored[:, 0]
    if stored.ndim != 1 or stored.dtype.kind not in "iuf" or not stored.size:
        raise InputError(
            f"the mask's `{name}` is {stored.dtype} of shape {variable.values.shape}; expected "
            "a vector of two or more degrees. A projected grid can come as a GeoTIFF"
        )
    centres = variable.decoded(stored)
    if (wrong := centres[~(np.abs(centres) <= limit_deg + _ROUNDING_DEG)]).size:
        raise InputError(f"the mask's `{name}` holds {wrong[0]:g}; expected within ±{limit_deg}°")
    return centres, along


def _edges(name: str, centres: Doubles) -> tuple[Doubles, NDArray[np.intp]]:
    """The pixels' edges, ascending, and the order of the centres between them.

    A cut across the seam of a global grid comes with its two parts the wrong way round.
    """
    steps = np.diff(centres)
    backwards = steps * np.sign(np.median(steps)) <= 0
    is_cut = name == "lon" and len(steps) > 2 and backwards.sum() == 1
    rolled = np.diff(np.roll(centres, -1 - int(backwards.argmax())) if is_cut else centres)
    rolled = rolled[(np.abs(rolled) > _ROUNDING_DEG) | (not is_cut)]  # the seam may come twice
    if not (rolled.size and ((rolled > 0).all() or (rolled < 0).all())):
        raise InputError(f"the mask's `{name}` is out of order; expected it to rise or to fall")
    rising, order = np.unique(centres, return_index=True)
    padded = np.pad(rising, 1, mode="reflect", reflect_type="odd")
    return (padded[1:] + padded[:-1]) / 2, order
