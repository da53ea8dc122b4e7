"""A user's land mask from a file: any container that a dwell can come in, GeoTIFF or GeoJSON."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from coastlock.dwell import names, units
from coastlock.dwell.containers import json_text, objects
from coastlock.dwell.containers.detect import JSON, container_of, file_bytes, refusing_damage
from coastlock.dwell.limits import Budget
from coastlock.dwell.lookup import Scope, scope_of
from coastlock.dwell.variable import Entry, Variable
from coastlock.errors import CoastlockError, InputError

# A variable that is only called `mask` is 1 over the sea in as many files as over land.
_NAMES = {
    "lat": ("lat", "latitude", "lats"),
    "lon": ("lon", "longitude", "lons"),
    names.LAND: ("land", "land_mask", "landmask", "lsm", "land_binary_mask", "land_area_fraction"),
}
_TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


class Grid(NamedTuple):
    """A mask as its file has it: `land` at the pixel centres `lat` and `lon`."""

    lat: Variable
    lon: Variable
    land: Variable


def read_grid(path: Path) -> Grid:
    """The mask in a file of any kind, not yet checked."""
    body, budget = file_bytes(path), Budget()
    if bytes(body[:4]) in _TIFF:
        return Grid(*map(Variable, _gis("GeoTIFF").from_geotiff(bytes(body))))
    container = container_of(body, "an .npz, MATLAB, NetCDF, JSON, GeoTIFF or GeoJSON file")
    if container is not JSON:
        with container.opened(body, budget) as entries:
            return _grid(entries)
    content = json_text.parse_object(body, budget)
    if "type" in content and content.keys() & {"features", "geometry", "geometries", "coordinates"}:
        return Grid(*map(Variable, _gis("GeoJSON").from_geojson(content)))
    with refusing_damage("the JSON"):
        return _grid(objects.entries(content))


def _grid(entries: list[Entry]) -> Grid:
    scope, _ = scope_of(Scope(entries), _NAMES[names.LAND], "mask")

    def loaded(name: str, spellings: Iterable[str]) -> Iterator[Variable]:
        near = (each.get(names.canonical(s)) for each in scope.outwards for s in spellings)
        return (entry.load(name) for entry in near if entry)

    def first(name: str, variables: Iterator[Variable]) -> Variable:
        if (variable := next(variables, None)) is None:
            held = [f"`{names.shown(e.name)}`" for e in scope.entries if not e.is_attribute]
            raise InputError(
                f"it lacks `{name}`; expected `lat`, `lon` and `land`, which is 1 over land, "
                f"but found {', '.join(held[:10]) or 'nothing'}"
            )
        return variable

    def axis(name: str, degrees: str) -> Variable:
        """By its name, or else as a coordinate with its units."""
        coordinates = loaded(name, [*land.dimensions, *land.coordinates])
        stated = (each for each in coordinates if re.fullmatch(degrees, each.units.lower()))
        return first(name, chain(loaded(name, _NAMES[name]), stated))

    land = first(names.LAND, loaded(names.LAND, _NAMES[names.LAND]))
    if land.units in ("%", "percent"):
        land = replace(land, scale=land.scale / 100, offset=land.offset / 100)
    return Grid(axis("lat", units.NORTH), axis("lon", units.EAST), land)


def _gis(kind: str) -> ModuleType:
    if find_spec("rasterio") is None:
        raise CoastlockError(f"a {kind} land mask needs an extra: pip install 'coastlock[gis]'")
    from coastlock.earth import gis_masks

    return gis_masks
