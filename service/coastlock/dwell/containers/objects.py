"""Python's own objects: arrays, nested lists, numbers and text, and xarray's datasets."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from coastlock.dwell import names
from coastlock.dwell.containers import cf
from coastlock.dwell.limits import MAX_CELLS, MAX_TEXT_LETTERS, check_limit
from coastlock.dwell.types import Doubles
from coastlock.dwell.variable import COMPLEX_FIELDS, Entry, Variable
from coastlock.errors import InputError


def entries(variables: Mapping[str, Any]) -> list[Entry]:
    """None stands for absent. A dataset gives its coordinates and attributes too."""
    variables = self_described(variables)
    found = [
        Entry(
            str(name),
            partial(from_python, value),
            partial(entries, value) if isinstance(value, dict) else None,
        )
        for name, value in getattr(variables, "variables", variables).items()
        if value is not None
    ]
    return found + attribute_entries(getattr(variables, "attrs", {}))


def self_described(variables: Any) -> Any:
    """An xarray dataset whose attributes say what its file's would; anything else as it is.

    xarray keeps the coordinates apart, and unpacks the values but not their valid range.
    """
    if not hasattr(variables, "data_vars"):
        return variables
    dataset = variables.copy()  # which shares the values
    for variable in dataset.variables.values():
        attributes, packing = variable.attrs, variable.encoding
        attributes["coordinates"] = " ".join(map(str, dataset.coords))
        scale, offset = packing.get("scale_factor", 1), packing.get("add_offset", 0)
        stated = [key for key in ("valid_range", "valid_min", "valid_max") if key in attributes]
        is_packed = [np.asarray(attributes[key]).dtype.kind in "iu" for key in stated]
        if (scale, offset) != (1, 0) and any(is_packed):
            bounds = {key: attributes.pop(key) for key in stated}
            ends = bounds.get("valid_min", -np.inf), bounds.get("valid_max", np.inf)
            counts = np.add(bounds.get("valid_range", ends), [-0.5, 0.5])  # against rounding
            attributes["valid_range"] = np.sort(counts * scale + offset)
    return dataset


def attribute_entries(attributes: Mapping[str, Any]) -> list[Entry]:
    """A file's own attributes, where archives often keep the carrier and the site."""
    return [
        Entry(str(name), partial(from_python, value), is_attribute=True)
        for name, value in attributes.items()
    ]


def from_python(value: Any, name: str) -> Variable:
    """`value` as the variable that we call `name`. An array is shared, never changed."""
    if name in names.TEXT and (texts := _texts(name, value)) is not None:
        return texts
    value = unmasked(value)
    if hasattr(value, "dims"):  # as xarray labels an array
        labels = [str(dimension) for dimension in value.dims]
        return cf.described(Variable.of(np.asarray(value)), labels, getattr(value, "attrs", {}))
    if hasattr(value, "__array__"):
        return Variable.of(np.asarray(value))
    if isinstance(value, dict):
        parts = {names.canonical(key): part for key, part in value.items()}
        for fields in COMPLEX_FIELDS:
            if set(parts) == set(fields):
                real, imaginary = (_numbers(name, parts[key]) for key in fields)
                return Variable(real, imaginary)
    return Variable(_numbers(name, value))


def unmasked(value: Any) -> Any:
    """A masked array with NaN under its mask; anything else as it is."""
    if isinstance(value, np.ma.MaskedArray) and value.dtype.kind in "biufc":
        return np.ma.filled(value.astype(np.promote_types(value.dtype, np.float32)), np.nan)
    return value


def _texts(name: str, value: Any) -> Variable | None:
    """One text, or one for each dwell or beam. None if `value` is something else."""
    dimensions = tuple(map(str, getattr(value, "dims", ())))
    if getattr(value, "dtype", None) == np.dtype(object):
        value = np.asarray(value).tolist()
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str | int) or hasattr(item, "isoformat") for item in items):
        return None
    texts = [str(item) if isinstance(item, str | int) else item.isoformat() for item in items]
    check_limit(f"`{name}`", max(map(len, texts), default=0), MAX_TEXT_LETTERS, "characters")
    check_limit(f"`{name}`", len(texts), MAX_CELLS // 16, "texts")
    found = Variable(np.array(texts if isinstance(value, list) else texts[0], str))
    return replace(found, dimensions=dimensions)


def _numbers(name: str, value: Any) -> Doubles:
    try:
        return np.array(value, np.float64)
    except (ValueError, TypeError, OverflowError) as error:
        expected = "text" if name in names.TEXT else "numbers, in rows of equal length"
        raise InputError(f"`{name}` should hold {expected}: {names.shown(error)}") from error
