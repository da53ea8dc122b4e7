"""NetCDF's coordinates under other names than ours, which their units make plain."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from coastlock.dwell import names, units
from coastlock.dwell.limits import MAX_CELLS
from coastlock.dwell.lookup import Lookup
from coastlock.dwell.times import TimeUnits
from coastlock.dwell.variable import Entry, Variable
from coastlock.errors import InputError

_AXES = {name: axis for axis, name in names.COORDINATES.items()}
_PLACES = {"lat": units.NORTH, "lon": units.EAST}
# Lengths and angles that have another meaning than ours.
_OTHER_MEANING = re.compile(r"ground|height|altitude|elevation|^(x|y|z|lat|lon)(\b|itude|gitude)")


@dataclass(frozen=True)
class _Coordinate:
    label: str
    entry: Entry
    variable: Variable


def inferred(
    lookup: Lookup,
    data: Variable,
    own: Mapping[str, Variable],
    stated_units: Mapping[str, str],
    constants: Collection[str],
    load: Callable[[str, Entry], Variable],
) -> dict[str, Variable]:
    """Those of the data's coordinates that stand for what `own` lacks. `lookup` is told of them.

    The units and constants are the profile's.
    """
    found: dict[str, Variable] = {}

    def lacking(wanted: Iterable[str]) -> list[str]:
        return [name for name in wanted if name not in own and name not in found]

    def is_unplaced() -> bool:
        return len(lacking(_PLACES)) == 2 and bool({*lacking(names.RADAR_GEOMETRY)} - {*constants})

    def spare(labels: Iterable[str]) -> Iterator[_Coordinate]:
        for label in dict.fromkeys(map(names.canonical, labels)):
            if (lacking([*_AXES, "time"]) or is_unplaced()) and (entry := lookup.spare(label)):
                with suppress(InputError):  # it is only a guess that this is ours
                    yield _Coordinate(label, entry, load("lat", entry))

    def take(name: str, coordinate: _Coordinate) -> None:
        found[name] = coordinate.variable
        lookup.add(name, coordinate.entry)

    # A speed of unknown sense would be refused, which is no gain where the axis is known anyway.
    is_given = bool({"prf_hz", "doppler_hz"} & {*own, *constants})
    has_doppler = is_given and "doppler_hz" not in stated_units
    lengths = dict(zip(map(names.canonical, data.dimensions), data.values.shape, strict=True))
    for each in spare([*names.COORDINATES, *lengths]):
        wanted: list[str] = [*_AXES, "time"] if lengths.get(each.label) != 1 else ["time"]
        stating = each
        if axis := names.axis_of(each.label):
            wanted = [names.COORDINATES.get(axis, axis)]
            said = each.variable.units or stated_units.get(wanted[0], "")
            stating = replace(each, variable=replace(each.variable, units=said))
        for name in [n for n in lacking(wanted) if _could_be(n, stating, has_doppler)][:1]:
            take(name, each)

    # An auxiliary coordinate may be anything, so it must be the only one that fits.
    auxiliary = list(spare(data.coordinates))
    for name in lacking(["time", *_AXES]):
        fitting = [each for each in auxiliary if _could_be(name, each, has_doppler)]
        if name != "time":
            free = _free_dimensions(name, data, {**own, **found})
            fitting = [each for each in fitting if _runs_along(each.variable, free)]
        if len(fitting) == 1 and not (name == "doppler_hz" and "prf_hz" in own):
            take(name, fitting[0])
    if is_unplaced():
        pair = [[each for each in auxiliary if _is_place(name, each)] for name in _PLACES]
        if [*map(len, pair)] == [1, 1]:
            for name, (each,) in zip(_PLACES, pair, strict=True):
                take(name, each)
    return found


def _could_be(name: str, coordinate: _Coordinate, has_doppler: bool) -> bool:
    label, variable = coordinate.label, coordinate.variable
    is_vector = sum(names.axis_of(d) != "time" for d in variable.dimensions) <= 1
    if not (is_vector and 0 < variable.values.size <= MAX_CELLS):
        return False
    if name == "time":
        is_date = re.match(r"\d{4}-\d\d-\d\dT", str(variable.values.flat[0]))
        return bool(is_date or TimeUnits.parse(variable.units) or variable.values.dtype.kind == "M")
    unit = units.parse(name, variable.units)
    if not (unit and unit.size):
        return False
    if name == "doppler_hz":
        sense = unit.over(units.described(name, variable.description)).sense
        return not (has_doppler and unit.is_speed and not sense)
    is_delay = name == "range_km" and not units.parse("virtual_height_km", variable.units)
    may_be_slow_time = is_delay and not names.axis_of(label)
    return not (may_be_slow_time or _OTHER_MEANING.search(f"{label} {variable.description}"))


def _free_dimensions(name: str, data: Variable, known: Mapping[str, Variable]) -> set[str]:
    """The data's dimensions that neither a name nor a coordinate gives to another axis."""
    free = {d for d in data.dimensions if names.axis_of(d) in ("", "time", _AXES[name])}
    others = [*_AXES, *(["time"] if name != "azimuth_deg" or len(data.dimensions) > 3 else [])]
    return free - {d for other in others if other in known for d in known[other].dimensions}


def _runs_along(variable: Variable, dimensions: Collection[str]) -> bool:
    values = variable.values
    is_along = values.ndim == 1 and any(d in dimensions for d in variable.dimensions)
    return is_along and len(np.unique(values)) == len(values) > 1


def _is_place(name: str, coordinate: _Coordinate) -> bool:
    variable = coordinate.variable
    return variable.values.ndim > 1 and bool(re.fullmatch(_PLACES[name], variable.units.lower()))
