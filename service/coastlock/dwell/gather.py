"""From a file's entries to the contents of each dwell in it, under a radar's profile."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

import numpy as np

from coastlock.dwell import axes, coordinates, names
from coastlock.dwell.contents import Contents
from coastlock.dwell.limits import MAX_CELLS, MAX_DWELLS, Budget, check_limit, check_shape
from coastlock.dwell.lookup import Lookup
from coastlock.dwell.names import shown
from coastlock.dwell.radar_profile import NO_PROFILE, RadarProfile
from coastlock.dwell.variable import Entry, Variable
from coastlock.errors import InputError, TooManyDwellsError

_MAX_SMALL_BYTES = 16 * MAX_CELLS  # of any variable that has no value for each cell


def gather(
    entries: list[Entry],
    budget: Budget,
    radar: RadarProfile = NO_PROFILE,
    skip: Collection[str] = (),
) -> Contents:
    """Load the variables that we know, but for those in `skip`."""
    lookup = Lookup.of(entries, radar.names)
    data_name = _data_name(lookup, radar)
    if radar.names.keys() & {*names.DATA} and not lookup.renamed:  # so not in that radar's form
        radar = replace(radar, axes=(), names={}, units={})
    variables, copies = {}, {}
    # Aligning the data in place may overwrite its neighbour, so the rest is copied out first.
    for name in sorted(lookup.found.keys() - {data_name, *skip}):
        loaded = [_small(name, entry, budget) for entry in lookup.found[name]]
        if loaded := [variable for variable in loaded if variable.values.size]:  # [] is "not set"
            variables[name], *copies[name] = loaded
    data = _split_pairs(data_name, lookup.found[data_name][0].load(data_name))
    stated = {n: u for n, u in radar.units.items() if n in lookup.renamed or n not in radar.names}
    if data_name == "power" and stated.get("power", "").lower().startswith("db"):
        data_name = "power_db"
    inferred = {}
    if any(data.dimensions) and data_name != "features":
        load = partial(_small, budget=budget)
        inferred = coordinates.inferred(lookup, data, variables, stated, radar.values.keys(), load)
    variables |= inferred | {data_name: data}
    if "time" in variables:
        variables = axes.along_time(variables, lookup.found["time"][0].name)
    if radar.axes or data.values.ndim > 3 or any(v.dimensions for v in variables.values()):
        variables = axes.labelled(variables, data_name, radar.axes)
    contents = Contents(variables, data_name, lookup.ignored, radar, stated, frozenset(inferred))
    if not contents.count:
        raise InputError(f"`{data_name}` has nothing along `time`; expected at least one dwell")
    if (count := contents.count) > MAX_DWELLS:
        raise TooManyDwellsError(f"the file has {count:,} dwells; the limit is {MAX_DWELLS:,}")
    for name, others in copies.items():
        for other in others:
            _check_alike(contents, name, other)
    return contents


def _data_name(lookup: Lookup, radar: RadarProfile) -> str:
    found = [name for name in names.DATA if name in lookup.found]
    if len(found) > 1:
        listed = " and ".join(f"`{name}`" for name in found)
        raise InputError(f"found {listed}; expected exactly one data variable")
    if not found:
        named = [f"`{shown(radar.names[name])}`" for name in names.DATA if name in radar.names]
        choices = "".join(named) or "`power`, `power_db`, `spectrum`, `iq` or `features`"
        message = names.missing(f"the data ({choices})", lookup.ignored)
        raise InputError(f"{message}. Also, {lookup.obstacle}" if lookup.obstacle else message)
    return found[0]


def _small(name: str, entry: Entry, budget: Budget) -> Variable:
    variable = entry.load(name)
    check_shape(name, variable.values.shape)
    if variable.values.nbytes > _MAX_SMALL_BYTES:
        if names.RANKS.get(name) != 2:
            check_limit(f"`{name}`", variable.values.nbytes, _MAX_SMALL_BYTES, "bytes")
        budget.allocate(2 * variable.values.nbytes)
    return variable.viewed(np.copy)


def _split_pairs(name: str, data: Variable) -> Variable:
    """JSON, NetCDF 3 and tensors have no complex type, so there a last axis of 2 stands for it."""
    values = data.values
    if name not in names.COMPLEX or data.imaginary is not None or values.shape[-1:] != (2,):
        return data
    if values.dtype.kind == "u" and not data.offset:
        raise InputError(f"`{name}` is unsigned; expected signed samples, without the ADC's offset")
    return replace(
        data, values=values[..., 0], imaginary=values[..., 1], dimensions=data.dimensions[:-1]
    )


def _check_alike(contents: Contents, name: str, outer: Variable) -> None:
    """A constant may be given both beside the data and further out, if the two agree."""
    if name in names.TEXT or name in names.RANKS or contents.count > 1:
        return
    inner = contents.of_dwell(0)
    if name in inner:
        near, far = inner.scalar(name), replace(inner, variables={name: outer}).scalar(name)
        if not np.isclose(near, far, rtol=1e-6, equal_nan=True) and not np.isnan(far):
            raise InputError(
                f"`{name}` is {near:g} beside the data, but {far:g} further out in the file; "
                "expected one value"
            )
