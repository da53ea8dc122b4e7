"""A result as JSON, `.npz` or NetCDF."""

from typing import Any

import numpy as np
import orjson

from coastlock.dwell.write import npz_bytes
from coastlock.pipeline import Result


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
    }
    for name in ("warnings", "ignored_variables"):
        fields[name] = np.array(fields[name], dtype=str)  # an empty list has no type
    return {name: np.asarray(value) for name, value in fields.items() if value is not None}


def result_npz(result: Result) -> bytes:
    return npz_bytes(result_arrays(result))
