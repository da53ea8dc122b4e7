"""A result as JSON, `.npz` or NetCDF."""

import io
from typing import Any

import numpy as np
import orjson

from coastlock.dwell.write import npz_bytes
from coastlock.pipeline import Result

_FORMAT = 1  # of the .npz and NetCDF forms
_GRID = ("range", "azimuth")
_DIMENSIONS = {
    "classes": ("class",),
    "domains": ("domain",),
    "probabilities": (*_GRID, "class"),
    "domain_weights": (*_GRID, "domain"),
    "covariance_km2": ("offset_row", "offset_column"),
}
_UNITS = {"lat": "degrees_north", "lon": "degrees_east", "km": "km", "km2": "km2", "deg": "degree"}


def result_fields(result: Result) -> dict[str, Any]:
    """The fields of the JSON answer; those with a value for each cell are arrays."""
    dwell, clutter = result.dwell, result.map
    fields = {
        "dwell_id": dwell.dwell_id,
        "time": dwell.time,
        "model_version": result.model_version,
        "classes": list(clutter.classes),
        "domain_weights": clutter.mean_domain_weights,
        "warnings": _warnings(result),
        "ignored_variables": list(dwell.ignored_variables),
        "labels": clutter.labels,
        "confidence": clutter.confidence,
        "registration": None if result.fix is None else result.fix.fields(),
    }
    return {name: value for name, value in fields.items() if value is not None}


def _warnings(result: Result) -> list[str]:
    warnings = list(result.map.warnings)
    if missing := result.dwell.missing_geometry:
        warnings.append(
            f"the geometry is too incomplete to register: it lacks {', '.join(missing)}"
        )
    return warnings


def result_json(result: Result) -> bytes:
    return json_bytes(result_fields(result))


def json_bytes(content: object) -> bytes:
    """JSON of anything that holds arrays. Values that are not finite become null."""
    # orjson hands arrays that are not contiguous to `default`.
    return orjson.dumps(content, default=np.ndarray.tolist, option=orjson.OPT_SERIALIZE_NUMPY)


def result_arrays(result: Result) -> dict[str, Any]:
    """One flat set of arrays, with the fields of the registration beside those of the map."""
    fields = result_fields(result)
    fields |= fields.pop("registration", {})
    fields |= {
        "probabilities": result.map.probabilities,
        "domain_weights": result.map.domain_weights,
        "domains": list(result.map.domains),
        "result_format": _FORMAT,
    }
    for name in ("warnings", "ignored_variables"):
        fields[name] = np.array(fields[name], dtype=str)  # an empty list has no type
    return {name: np.asarray(value) for name, value in fields.items() if value is not None}


def result_npz(result: Result) -> bytes:
    return npz_bytes(result_arrays(result))


def result_netcdf(result: Result) -> bytes:
    """NetCDF 4. Remarks and other text are attributes of the file, with a line for each item."""
    import h5netcdf
    import h5py

    content = io.BytesIO()
    with h5netcdf.File(content, "w") as file:
        for name, values in result_arrays(result).items():
            is_text = values.dtype.kind == "U"
            if is_text and name not in _DIMENSIONS:
                file.attrs[name] = "\n".join(values.ravel().tolist()).replace("\0", "")
                continue
            dimensions = _DIMENSIONS.get(name, _GRID[: values.ndim])
            for dimension, length in zip(dimensions, values.shape, strict=True):
                if dimension not in file.dimensions:
                    file.dimensions[dimension] = length
            stored = values.astype(h5py.string_dtype()) if is_text else values
            variable = file.create_variable(name, dimensions, stored.dtype, stored)
            if units := _UNITS.get(name.rpartition("_")[2]):
                variable.attrs["units"] = units
    return content.getvalue()


def without_cells(fields: dict[str, Any]) -> dict[str, Any]:
    """An answer's fields, less those that hold a value for each cell."""
    return {
        name: without_cells(value) if isinstance(value, dict) else value
        for name, value in fields.items()
        if not isinstance(value, np.ndarray)
    }
