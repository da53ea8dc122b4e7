"""What every container is read into: named entries, and the variables that they load."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]

COMPLEX_FIELDS = (("real", "imag"), ("re", "im"), ("r", "i"), ("i", "q"))
_ANY_VALUE = (-math.inf, math.inf)


@dataclass(slots=True)  # never changed, but a frozen one is several times slower to make
class Variable:
    """Values as stored, with what the container says about them."""

    values: Array  # the real part, if complex
    imaginary: Array | None = None
    dimensions: tuple[str, ...] = ()
    coordinates: tuple[str, ...] = ()  # the names of CF's auxiliary ones
    units: str = ""
    calendar: str = ""
    description: str = ""  # CF's standard name and long name, in lower case
    flags: tuple[tuple[float, str], ...] = ()  # stored values, with their meanings in lower case
    fill_values: tuple[float, ...] = ()
    valid_range: tuple[float, float] = _ANY_VALUE  # of the stored values
    gaps: Array | None = None  # true where a value is missing, whatever it is
    scale: float = 1.0
    offset: float = 0.0

    @classmethod
    def of(cls, values: Array) -> Self:
        """With complex numbers, or records that stand for them, split into their parts."""
        if values.dtype.kind == "c":
            return cls(values.real, values.imag)
        if parts := complex_fields(values.dtype):
            return cls(values[parts[0]], values[parts[1]])
        return cls(values)

    @property
    def is_literal(self) -> bool:
        """Whether each stored value stands for itself, fill values aside."""
        unpacked = (self.scale, self.offset) == (1, 0)
        return unpacked and self.valid_range == _ANY_VALUE and self.gaps is None

    def viewed(self, view: Callable[[Array], Array]) -> Self:
        """With all its arrays sliced or turned alike."""
        imaginary = None if self.imaginary is None else view(self.imaginary)
        gaps = None if self.gaps is None else view(self.gaps)
        return replace(self, values=view(self.values), imaginary=imaginary, gaps=gaps)

    def decoded(self, stored: Array, precision: DTypeLike = np.float64) -> Array:
        """A copy of one part as the numbers that it stands for; NaN where missing."""
        numbers = stored.astype(precision)
        for fill in self.fill_values:
            numbers[numbers == fill] = np.nan
        if self.valid_range != _ANY_VALUE:
            numbers[(numbers < self.valid_range[0]) | (numbers > self.valid_range[1])] = np.nan
        if self.gaps is not None:
            numbers[self.gaps] = np.nan
        if (self.scale, self.offset) != (1, 0):
            numbers *= self.scale
            numbers += self.offset
        return numbers


@dataclass(slots=True)
class Entry:
    """A name in a container. Nothing is unpacked or even parsed until it is asked for.

    `load` takes our name for the variable, which sets its limits and appears in messages.
    """

    name: str
    load: Callable[[str], Variable]
    members: Callable[[], list["Entry"]] | None = None  # of a struct or group
    is_attribute: bool = False  # of a file or group, and so not worth a remark if unused


def complex_fields(dtype: np.dtype[Any]) -> tuple[str, str] | None:
    """The real and imaginary fields of a record type that stands for complex numbers."""
    if not dtype.names:
        return None
    fields: Mapping[str, str] = {name.lower(): name for name in dtype.names}
    for real, imaginary in COMPLEX_FIELDS:
        if set(fields) == {real, imaginary}:
            parts = fields[real], fields[imaginary]
            return parts if all(dtype[part].kind in "iuf" for part in parts) else None
    return None
