"""What every container is read into: named entries, and the variables that they load."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from coastlock.dwell import names
from coastlock.dwell.limits import MAX_TEXT_LETTERS, check_limit
from coastlock.dwell.types import Doubles
from coastlock.errors import InputError

Array = NDArray[Any]

NETCDF_DEFAULT_FILL = 9.969209968386869e36
_COMPLEX_FIELDS = (("real", "imag"), ("re", "im"), ("r", "i"), ("i", "q"))


@dataclass(frozen=True)
class Variable:
    """Values as stored, with what the container says about them."""

    values: Array  # the real part, if complex
    imaginary: Array | None = None
    dimensions: tuple[str, ...] = ()
    units: str = ""
    fill_values: tuple[float, ...] = ()
    scale: float = 1.0
    offset: float = 0.0

    @classmethod
    def of(cls, values: Array) -> Self:
        if values.dtype.kind == "c":
            return cls(values.real, values.imag)
        if parts := complex_fields(values.dtype):
            return cls(values[parts[0]], values[parts[1]])
        return cls(values)

    def with_netcdf(self, dimensions: Sequence[str], attributes: Mapping[str, Any]) -> Self:
        """With NetCDF's dimension names, and its conventions for packed and missing values."""
        values, stored = self.values, self.values.dtype
        marks = [attributes[key] for key in ("_FillValue", "missing_value") if key in attributes]
        fills = np.hstack(marks or [NETCDF_DEFAULT_FILL] * (stored.kind == "f") or [[]])
        with np.errstate(all="ignore"):
            fills = fills.astype(stored if stored.kind == "f" else float)[:8]
        if stored.kind == "i" and str(attributes.get("_Unsigned")).lower() == "true":
            values = values.view(stored.str.replace("i", "u"))
            fills %= 2.0 ** (8 * stored.itemsize)
        return replace(
            self,
            values=values,
            dimensions=tuple(dimensions),
            units=str(attributes.get("units", "")).strip(),
            fill_values=tuple(fills[~np.isnan(fills)].tolist()),
            scale=float(np.asarray(attributes.get("scale_factor", 1)).item()),
            offset=float(np.asarray(attributes.get("add_offset", 0)).item()),
        )

    def viewed(self, view: Callable[[Array], Array]) -> Self:
        """With both parts sliced or turned alike."""
        imaginary = None if self.imaginary is None else view(self.imaginary)
        return replace(self, values=view(self.values), imaginary=imaginary)

    def decoded(self, stored: Array, precision: DTypeLike = np.float64) -> Array:
        """A copy of some stored values as the numbers that they stand for; NaN where missing."""
        numbers = stored.astype(precision)
        for fill in self.fill_values:
            numbers[numbers == fill] = np.nan
        if (self.scale, self.offset) != (1, 0):
            numbers *= self.scale
            numbers += self.offset
        return numbers


@dataclass(frozen=True)
class Entry:
    """A name in a container. Nothing is unpacked or even parsed until it is asked for."""

    name: str
    load: Callable[[], Variable]
    members: Callable[[], list["Entry"]] | None = None  # of a struct or group


def complex_fields(dtype: np.dtype[Any]) -> tuple[str, str] | None:
    """The real and imaginary fields of a record type that stands for complex numbers."""
    fields = {name.lower(): name for name in dtype.names or ()}
    for real, imaginary in _COMPLEX_FIELDS:
        if set(fields) == {real, imaginary}:
            parts = fields[real], fields[imaginary]
            return parts if all(dtype[part].kind in "iuf" for part in parts) else None
    return None


def entries_of(variables: Mapping[str, Any]) -> list[Entry]:
    """Entries for arrays, nested lists, numbers and text. None stands for absent."""
    return [
        Entry(
            name,
            partial(from_python, names.canonical(name), value),
            partial(entries_of, value) if isinstance(value, dict) else None,
        )
        for name, value in variables.items()
        if value is not None
    ]


def with_attributes(entries: list[Entry], attributes: Mapping[str, Any]) -> list[Entry]:
    """Add a file's own attributes, where archives often keep the carrier and the site."""
    wanted = names.KNOWN - {*names.DATA} - {names.canonical(entry.name) for entry in entries}
    return entries + [e for e in entries_of(attributes) if names.canonical(e.name) in wanted]


def from_python(name: str, value: Any) -> Variable:
    if name in names.TEXT and isinstance(value, list) and len(value) == 1:
        value = value[0]
    if name in names.TEXT and isinstance(value, str | int | date):
        text = value.isoformat() if isinstance(value, date) else str(value)
        check_limit(f"`{name}`", len(text), MAX_TEXT_LETTERS, "characters")
        return Variable(np.array(text))
    if isinstance(value, np.ma.MaskedArray):
        value = np.ma.filled(value.astype(np.promote_types(value.dtype, np.float32)), np.nan)
    if hasattr(value, "__array__"):
        labelled = tuple(map(str, getattr(value, "dims", ())))  # as xarray names them
        return replace(Variable.of(np.asarray(value)), dimensions=labelled)
    if isinstance(value, dict):
        parts = {names.canonical(key): part for key, part in value.items()}
        for fields in _COMPLEX_FIELDS:
            if set(parts) == set(fields):
                real, imaginary = (_numbers(name, parts[key]) for key in fields)
                return Variable(real, imaginary)
    return Variable(_numbers(name, value))


def _numbers(name: str, value: Any) -> Doubles:
    try:
        return np.array(value, np.float64)
    except (ValueError, TypeError, OverflowError) as error:
        expected = "text" if name in names.TEXT else "numbers, in rows of equal length"
        raise InputError(f"`{name}` should hold {expected}: {names.shown(error)}") from error
