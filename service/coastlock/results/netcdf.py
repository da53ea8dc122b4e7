"""A result as NetCDF 4 that follows the CF conventions, and so needs no manual beside it."""

import io
import re
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import version
from typing import Any, get_args

import numpy as np

from coastlock.dwell.times import instant_of
from coastlock.dwell.types import UNKNOWN, RadarGeometry, label_names
from coastlock.dwell.variable import Array
from coastlock.errors import InputError
from coastlock.pipeline import Result
from coastlock.propagation.mirror import nominal_positions
from coastlock.registration.fix_fields import Status
from coastlock.registration.modes import MOST_MODES
from coastlock.results.formats import result_arrays
from coastlock.results.schema import MODE_PREFIX, Declaration, flat_fields

_GRID = ("range", "azimuth")
_DIMENSIONS = {
    "range": ("range",),
    "azimuth": ("azimuth",),
    "classes": ("class",),
    "domains": ("domain",),
    "probabilities": (*_GRID, "class"),
    "domain_weights": (*_GRID, "domain"),
    "covariance_km2": ("offset_row", "offset_column"),
}
_AXES = {"range_km": "range", "azimuth_deg": "azimuth"}  # CF names a coordinate as its dimension
_LABELS = {"class": "classes", "domain": "domains"}  # the text along each of these dimensions
_STANDARD_NAMES = {"lat": "latitude", "lon": "longitude"}
_POSITIONS = ("lon", "lat"), ("nominal_lon", "nominal_lat")
_TIME = {
    "units": "seconds since 1970-01-01T00:00:00Z",
    "calendar": "proleptic_gregorian",
    "units_metadata": "leap_seconds: none",
}


def result_netcdf(result: Result) -> bytes:
    """Remarks and other text are attributes of the file, with a line for each item."""
    import h5netcdf
    import h5py

    texts, variables = _contents(result)
    content = io.BytesIO()
    with h5netcdf.File(content, "w") as file:
        file.attrs.update(texts)
        for name, (values, attributes) in variables.items():
            dimensions = _dimensions(name, values)
            for dimension, length in zip(dimensions, values.shape, strict=True):
                if dimension not in file.dimensions:
                    file.dimensions[dimension] = length
            stored = values.astype(h5py.string_dtype()) if values.dtype.kind == "U" else values
            may_lack = values.dtype.kind == "f" and name not in (*_GRID, "time")
            fill = values.dtype.type(np.nan) if may_lack else None
            variable = file.create_variable(name, dimensions, stored.dtype, stored, fillvalue=fill)
            # As characters rather than strings, which GDAL and older tools pass over.
            variable.attrs.update(
                {k: np.bytes_(v) if isinstance(v, str) else v for k, v in attributes.items()}
            )
    return content.getvalue()


def _contents(result: Result) -> tuple[dict[str, str], dict[str, tuple[Array, dict[str, Any]]]]:
    """The file's attributes, and each variable's values and attributes."""
    fields = flat_fields(with_extras=True)
    texts = {
        "Conventions": "CF-1.11",
        "title": "A map of sky-wave radar clutter" + (", with its fix" if result.fix else ""),
        "history": f"Written by Coastlock {version('coastlock')}",
    }
    variables = {}
    for name, values in (result_arrays(result) | _uncorrected(result)).items():
        if name.startswith(MODE_PREFIX):
            variables[name] = _padded(values), _attributes(fields[name], values)
        elif values.dtype.kind == "U" and name not in _DIMENSIONS:
            texts[name] = "\n".join(values.ravel().tolist()).replace("\0", "")
        else:
            variables[_AXES.get(name, name)] = values, _attributes(fields[name], values)
    variables["labels"][1].update(_flags(label_names(result.map.classes).items()))
    # These two are attributes as well, but only variables come through a concatenation.
    if result.dwell.time:
        seconds = np.array(instant_of(result.dwell.time).timestamp())
        variables["time"] = (
            seconds,
            {"long_name": "The dwell's time.", "standard_name": "time"} | _TIME,
        )
    if result.fix:
        statuses = get_args(Status)
        attributes = {"long_name": fields["status"].meaning} | _flags(enumerate(statuses))
        variables["fix_status"] = np.array(statuses.index(result.fix.status), np.uint8), attributes
        # Without them, xarray would give a refused dwell the positions of its neighbour in time.
        for name in _POSITIONS[0]:
            blank = np.full(result.dwell.grid, np.nan)
            variables.setdefault(name, (blank, _attributes(fields[name], blank)))
        if isinstance(result.dwell.geometry, RadarGeometry):
            none = np.full(result.dwell.grid, UNKNOWN, np.uint8)
            variables.setdefault("mode", (none, _attributes(fields["mode"], none)))
        texts["coordinates"] = " ".join(name for pair in _POSITIONS for name in pair)
    elif "nominal_lat" in variables:
        texts["coordinates"] = " ".join(_POSITIONS[1])
    _link_coordinates(variables, result)
    return texts, variables


def _uncorrected(result: Result) -> dict[str, Array]:
    """Where the cells of a dwell that was only classified lie, if its geometry says."""
    if result.fix is None and result.dwell.geometry is not None:
        with suppress(InputError):  # a geometry that no ray fits is no fault of the map
            nominal = nominal_positions(result.dwell.geometry)
            return {"nominal_lat": nominal.lat, "nominal_lon": nominal.lon}
    return {}


def _padded(values: Array) -> Array:
    """[mode, ...] at one length in every file, so that files can be concatenated."""
    blank = "" if values.dtype.kind == "U" else np.nan
    return np.concatenate([values, np.full((MOST_MODES - len(values), *values.shape[1:]), blank)])


def _attributes(field: Declaration, values: Array) -> dict[str, Any]:
    attributes: dict[str, Any] = {"long_name": field.meaning}
    if field.units or values.dtype.kind == "f":
        attributes["units"] = field.units or "1"
    if standard_name := _STANDARD_NAMES.get(field.name.rpartition("_")[2]):
        attributes |= {"standard_name": standard_name, "comment": "On the WGS84 ellipsoid."}
    return attributes


def _flags(meanings: Iterable[tuple[int, str]]) -> dict[str, Any]:
    """CF wants each meaning as one word."""
    values, words = zip(*meanings, strict=True)
    words = tuple(re.sub(r"[^A-Za-z0-9_.+@-]+", "_", word) or "_" for word in words)
    return {"flag_values": np.array(values, np.uint8), "flag_meanings": " ".join(words)}


def _link_coordinates(variables: dict[str, tuple[Array, dict[str, Any]]], result: Result) -> None:
    """Tie each per-cell variable to the best positions known: corrected, or else nominal."""
    is_corrected = result.fix is not None and result.fix.corrected is not None
    place = [name for name in _POSITIONS[not is_corrected] if name in variables]
    for name, (values, attributes) in variables.items():
        dimensions = _dimensions(name, values)
        if dimensions[:2] == _GRID and name not in (*_POSITIONS[0], *_POSITIONS[1]):
            labels = [_LABELS[dimension] for dimension in dimensions if dimension in _LABELS]
            if linked := [*place, *labels, *({"time"} & variables.keys())]:
                attributes["coordinates"] = " ".join(linked)
    if f"{MODE_PREFIX}error95_km" in variables:
        own = (MODE_PREFIX + name for name in (*_POSITIONS[0], "name"))
        variables[f"{MODE_PREFIX}error95_km"][1]["coordinates"] = " ".join(own)


def _dimensions(name: str, values: Array) -> tuple[str, ...]:
    if name.startswith(MODE_PREFIX):
        return ("modes", *_GRID)[: values.ndim]
    return _DIMENSIONS.get(name, _GRID[: values.ndim])
