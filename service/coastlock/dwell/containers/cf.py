"""What NetCDF and the CF conventions say about a variable: its axes, packing and missing values."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from coastlock.dwell import names
from coastlock.dwell.types import Doubles
from coastlock.dwell.variable import Variable
from coastlock.errors import InputError

FLOAT_FILL = 9.969209968386869e36
# What the library writes where nothing else was. Bytes have too few values to spare one.
_DEFAULT_FILLS = {
    **{"i2": -(2**15) + 1, "i4": -(2**31) + 1, "i8": -(2**63) + 2},
    **{"u2": 2**16 - 1, "u4": 2**32 - 1, "u8": 2**64 - 2},
    **{"f4": FLOAT_FILL, "f8": FLOAT_FILL},
}
_MARKS = ("_fillvalue", "missing_value", "fillvalue", "fill_value")
_MAX_MARKS = 8  # each costs a pass over the data
_MAX_COORDINATES = 32
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")

ATTRIBUTES = (
    *_MARKS,
    *("valid_range", "valid_min", "valid_max", "scale_factor", "add_offset", "_unsigned"),
    *("units", "calendar", "standard_name", "long_name", "coordinates"),
    *("flag_values", "flag_meanings"),
)


def described(variable: Variable, dimensions: Sequence[str], found: Mapping[str, Any]) -> Variable:
    """With the names of its dimensions, and with what its attributes say."""
    attributes = {names.canonical(str(key)): value for key, value in found.items()}
    titles = (str(attributes.get(key, "")) for key in ("standard_name", "long_name"))
    variable = replace(
        variable,
        dimensions=tuple(dimensions),
        coordinates=tuple(str(attributes.get("coordinates", "")).split()[:_MAX_COORDINATES]),
        units=str(attributes.get("units", "")).strip(),
        calendar=names.canonical(str(attributes.get("calendar", ""))),
        description=names.canonical(" ".join(titles)),
    )
    kind = variable.values.dtype.kind
    if kind == "S" and variable.values.itemsize == 1 and variable.values.ndim > 1:
        return _joined(variable)
    return _unpacked(variable, attributes) if kind in "iuf" else variable


def _joined(letters: Variable) -> Variable:
    """Classic NetCDF holds texts as characters along a last dimension."""
    texts = np.ascontiguousarray(letters.values).view(f"S{letters.values.shape[-1]}")
    return replace(letters, values=texts[..., 0], dimensions=letters.dimensions[:-1])


@np.errstate(all="ignore")  # a mark need not fit the type
def _unpacked(variable: Variable, attributes: Mapping[str, Any]) -> Variable:
    values, stored = variable.values, variable.values.dtype
    scale, offset = _factor(attributes, "scale_factor", 1), _factor(attributes, "add_offset", 0)
    is_unsigned = stored.kind == "i" and str(attributes.get("_unsigned")).lower() == "true"
    is_packed = stored.kind != "f" and (scale, offset) != (1, 0)

    def as_stored(numbers: Doubles) -> Doubles:
        if stored.kind == "f":
            return numbers.astype(stored).astype(float)
        return np.where(
            is_unsigned & (numbers < 0), numbers + 2.0 ** (8 * stored.itemsize), numbers
        )

    def packed(key: str) -> Doubles | None:
        """A float beside packed integers is in unpacked units, unless it is far beyond them."""
        if not (is_packed and np.asarray(attributes.get(key, 0)).dtype.kind == "f"):
            return None
        numbers = _numbers(attributes[key])
        converted, span = np.rint((numbers - offset) / scale), 2.0 ** (8 * stored.itemsize)
        is_stored = (numbers % 1 == 0).all() and (np.abs(converted) > 4 * span).any()
        return None if is_stored else converted

    marks = [as_stored(_numbers(attributes.get(key, ()))) for key in _MARKS]
    if "_fillvalue" not in attributes and (stored.kind == "f" or any(variable.dimensions)):
        marks.append(as_stored(_numbers(_DEFAULT_FILLS.get(stored.str[1:], ()))))
    if (unpacked_mark := packed("missing_value")) is not None:
        marks.append(unpacked_mark)
    fills = np.hstack(marks)
    flagged = as_stored(_numbers(attributes.get("flag_values", ()))).tolist()
    meanings = str(attributes.get("flag_meanings", "")).lower().split()

    valid = [-math.inf, math.inf]
    for key, ends in (("valid_min", [0]), ("valid_max", [1]), ("valid_range", [0, 1])):
        bounds, converted = as_stored(_numbers(attributes.get(key, ()))), packed(key)
        if converted is not None:
            bounds, ends = converted, ends if scale > 0 else [1 - end for end in ends]
        if len(bounds) == len(ends):
            for end, bound in zip(ends, bounds.tolist(), strict=True):
                valid[end] = bound
    return replace(
        variable,
        values=values.view(stored.str.replace("i", "u")) if is_unsigned else values,
        fill_values=tuple(dict.fromkeys(fills[~np.isnan(fills)].tolist()))[:_MAX_MARKS],
        valid_range=(valid[0], valid[1]) if valid[0] < valid[1] else variable.valid_range,
        flags=tuple(zip(flagged, meanings, strict=False)),
        scale=scale,
        offset=offset,
    )


def _numbers(attribute: Any) -> Doubles:
    """Some writers put numbers in text, as in "-99.9f"."""
    if isinstance(attribute, str):
        attribute = [float(number) for number in _NUMBER.findall(attribute)]
    return np.asarray(attribute, float).ravel()[:_MAX_MARKS]


def _factor(attributes: Mapping[str, Any], key: str, default: float) -> float:
    numbers = _numbers(attributes.get(key, default))
    if len(numbers) != 1 or not np.isfinite(numbers[0]):
        raise InputError(f"a `{key}` is '{names.shown(attributes[key])}'; expected one number")
    return float(numbers[0])
