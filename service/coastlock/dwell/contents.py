"""A dwell's variables by name, each in the shape and type that it should have."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from coastlock.dwell import names
from coastlock.dwell.limits import (
    MAX_CELLS,
    MAX_TEXT_LETTERS,
    MAX_VARIABLES,
    check_limit,
    check_shape,
)
from coastlock.dwell.types import Doubles
from coastlock.dwell.variable import Entry, Variable
from coastlock.errors import InputError

_MAX_SMALL_BYTES = 16 * MAX_CELLS  # of any variable but the data
_AXES = ("range", "azimuth", "doppler")
# A wrong unit that the values alone would not always give away.
_WRONG_UNITS = {
    "power": ("db", "linear power; name it `power_db`"),
    "doppler_hz": ("rad|m/s|m s", "Hz"),
    "range_km": ("m$|met|n?mi", "km"),
    "azimuth_deg": ("rad", "degrees"),
    "boresight_deg": ("rad", "degrees"),
}


class Contents:
    def __init__(self, entries: list[Entry], skip: Collection[str] = ()) -> None:
        self._variables: dict[str, Variable] = {}
        known: dict[str, Entry] = {}
        ignored = []
        for entry in _with_struct_opened(entries):
            name = names.canonical(entry.name)
            if name not in names.KNOWN:
                ignored.append(names.shown(entry.name))
            elif known.setdefault(name, entry) is not entry:
                twins = f"`{names.shown(known[name].name)}` and `{names.shown(entry.name)}`"
                raise InputError(f"found both {twins}; expected one, as letter case is ignored")
        self.ignored = tuple(ignored)
        self.data_name = self._one_data_name(known)
        # Aligning the data in place may overwrite its neighbour, so the rest is copied out first.
        for name in sorted(known.keys() - {self.data_name, *skip}):
            variable = known[name].load()
            check_shape(name, variable.values.shape)
            check_limit(f"`{name}`", variable.values.nbytes, _MAX_SMALL_BYTES, "bytes")
            if variable.values.size:  # MATLAB's [] means "not set"
                self._variables[name] = variable.viewed(np.copy)
        self._variables[self.data_name] = known[self.data_name].load()

    def __contains__(self, name: str) -> bool:
        return name in self._variables

    def __getitem__(self, name: str) -> Variable:
        return self._variables[name]

    def missing(self, what: str) -> InputError:
        others = ", ".join(f"`{name}`" for name in self.ignored[:10])
        return InputError(f"{what} is missing" + (f"; not recognised: {others}" if others else ""))

    def data(self) -> Variable:
        """The data variable as [range, azimuth, bin], with any complex parts split."""
        name = self.data_name
        data = _split_pairs(name, self._numeric(name))
        shape = list(data.values.shape)
        if data.imaginary is not None and list(data.imaginary.shape) != shape:
            raise InputError(f"`{name}` has real and imaginary parts of different shapes")
        if data.imaginary is not None and name not in names.COMPLEX:
            raise InputError(f"`{name}` is complex; expected real values, or the name `spectrum`")
        if data.imaginary is None and name in names.COMPLEX:
            raise InputError(
                f"`{name}` is real-valued; expected complex values, or (real, imaginary) pairs "
                "along a last axis of length 2. Real spectra go in `power` or `power_db`"
            )
        if shape[1:] == [1] and not data.dimensions:  # one spectrum, as a column
            data = data.viewed(np.ravel)
        arranged = _arranged(data, 3) if shape and data.values.size else None
        if arranged is None:
            raise InputError(
                f"`{name}` has shape {shape}; expected [range, azimuth, doppler], "
                "or [range, doppler] for one beam"
            )
        return arranged

    def scalar(self, name: str) -> float:
        values = self._numbers(name)
        if values.size != 1:
            raise InputError(f"`{name}` has shape {list(values.shape)}; expected one number")
        return float(values.item())

    def vector(self, name: str) -> Doubles:
        values = self._numbers(name)
        if values.size != max(values.shape, default=1):
            raise InputError(f"`{name}` has shape {list(values.shape)}; expected a row or a column")
        if not np.isfinite(values).all():
            raise InputError(f"`{name}` has missing or infinite values; expected finite numbers")
        return values.ravel()

    def per_cell(self, name: str, grid: tuple[int, int]) -> Doubles:
        """[range, azimuth]; a vector will do where the grid is one row or one column."""
        values = self._numbers(name)
        arranged = _arranged(Variable(values, dimensions=self[name].dimensions), 2)
        if arranged is not None:
            found = arranged.values.shape
            if found == grid or (1 in grid and found == grid[::-1]):
                return np.ascontiguousarray(arranged.values).reshape(grid)
        cause = "; range and azimuth seem swapped" if values.shape == grid[::-1] else ""
        raise InputError(
            f"`{name}` has shape {list(values.shape)}; expected {list(grid)}, "
            f"one value for each cell of `{self.data_name}`{cause}"
        )

    def text(self, name: str) -> str:
        values = self[name].values
        kind = values.dtype.kind
        if kind in "US" and (values.size == 1 or values.itemsize == np.dtype(f"{kind}1").itemsize):
            check_limit(f"`{name}`", values.nbytes // 4, MAX_TEXT_LETTERS, "characters")
            content = values.astype(values.dtype.newbyteorder("<")).tobytes()
            return content.decode("utf-32-le" if kind == "U" else "utf-8", "replace").rstrip("\0")
        if values.size == 1 and kind in "iuM":
            return str(values.ravel()[0])
        if values.size == 1 and kind == "f":
            return str(values.item()).removesuffix(".0")
        raise InputError(f"`{name}` is {values.dtype} of shape {list(values.shape)}; expected text")

    def _one_data_name(self, known: Collection[str]) -> str:
        found = [name for name in names.DATA if name in known]
        if not found:
            raise self.missing("the data (`power`, `power_db`, `spectrum`, `iq` or `features`)")
        if len(found) > 1:
            listed = " and ".join(f"`{name}`" for name in found)
            raise InputError(f"found {listed}; expected exactly one data variable")
        return found[0]

    def _numeric(self, name: str) -> Variable:
        if name not in self:
            raise self.missing(f"`{name}`")
        variable = self[name]
        dtype = variable.values.dtype
        if dtype.kind not in ("iufb" if name == "labels" else "iuf"):
            found = "text" if dtype.kind in "US" else f"values of type {names.shown(dtype)}"
            raise InputError(f"`{name}` holds {found}; expected numbers")
        pattern, expected = _WRONG_UNITS.get(name, ("", ""))
        if pattern and re.match(pattern, variable.units.lower()):
            units = names.shown(variable.units)
            raise InputError(f"`{name}` has the units '{units}'; expected {expected}")
        return variable

    def _numbers(self, name: str) -> Doubles:
        variable = self._numeric(name)
        if variable.imaginary is not None:
            raise InputError(f"`{name}` is complex; expected real numbers")
        return variable.decoded(variable.values)


def _with_struct_opened(entries: list[Entry]) -> list[Entry]:
    """Where the data is inside one struct or group, its members take its place."""
    check_limit("the file", len(entries), MAX_VARIABLES, "variables")
    if _hold_data(entries):
        return entries
    structs = [(entry, entry.members()) for entry in entries if entry.members is not None]
    dwells = [struct for struct in structs if _hold_data(struct[1])]
    if len(dwells) > 1:
        listed = " and ".join(f"`{names.shown(entry.name)}`" for entry, _ in dwells[:2])
        raise InputError(f"{listed} each hold a dwell; expected one dwell in a file")
    if not dwells and len(structs) != 1:
        return entries
    opened, members = (dwells or structs)[0]
    check_limit(f"`{names.shown(opened.name)}`", len(members), MAX_VARIABLES, "variables")
    return members + [entry for entry in entries if entry is not opened]


def _hold_data(entries: list[Entry]) -> bool:
    return any(names.canonical(entry.name) in names.DATA for entry in entries)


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


def _arranged(variable: Variable, rank: int) -> Variable | None:
    """With exactly the first `rank` of range, azimuth and Doppler as its axes, if it fits them.

    Named axes take their own places. The others keep their order, with Doppler always last.
    """
    shape = variable.values.shape
    labels = [re.sub("_(km|deg|hz)$", "", names.canonical(d)) for d in variable.dimensions]
    places = {_AXES.index(d): axis for axis, d in enumerate(labels) if d in _AXES[:rank]}
    unnamed = [axis for axis in range(len(shape)) if axis not in places.values()]
    spare = [axis for axis in unnamed if shape[axis] == 1][: max(0, len(shape) - rank)]
    unnamed = [axis for axis in unnamed if axis not in spare]
    if rank == 3 and 2 not in places and unnamed:
        places[2] = unnamed.pop()
    free = [place for place in range(rank) if place not in places]
    if len(unnamed) > len(free):
        return None
    places |= zip(free, unnamed, strict=False)
    order = [places[place] for place in sorted(places)] + spare
    target = [shape[places[place]] if place in places else 1 for place in range(rank)]
    return variable.viewed(lambda values: values.transpose(order).reshape(target))
