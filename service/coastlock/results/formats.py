"""A result as JSON or `.npz`, and the flat arrays that NetCDF holds too."""

from typing import Any, cast

import numpy as np
import orjson

from coastlock.dwell.names import RADAR_GEOMETRY
from coastlock.dwell.types import RadarGeometry
from coastlock.dwell.write import npz_bytes
from coastlock.pipeline import Result
from coastlock.registration.fix_fields import ModeFields
from coastlock.results.schema import MODE_PREFIX, Answer, fields_of

_FORMAT = 1  # of the .npz and NetCDF forms


def answer_of(result: Result) -> Answer:
    """The fields of the JSON answer; those with a value for each cell are arrays."""
    dwell, clutter = result.dwell, result.map
    answer = Answer(
        model_version=result.model_version,
        classes=list(clutter.classes),
        domain_weights=clutter.mean_domain_weights,
        warnings=warnings_of(result),
        ignored_variables=list(dwell.ignored_variables),
        labels=clutter.labels,
        confidence=clutter.confidence,
    )
    texts = {
        "dwell_id": dwell.dwell_id,
        "time": dwell.time,
        "radar": dwell.radar,
        "model_checksum": result.model_checksum,
        "land_mask": result.land_mask,
    }
    answer.update(cast(Answer, {name: text for name, text in texts.items() if text}))
    if dwell.axis is not None:
        answer["carrier_hz"] = dwell.axis.carrier_hz
    if result.source is not None:
        answer["source"] = result.source
    if result.fix is not None:
        answer["registration"] = result.fix.fields
    return answer


def warnings_of(result: Result) -> list[str]:
    """Those of the map, and of the dwell's variables."""
    warnings = list(result.map.warnings)
    if missing := result.dwell.missing_geometry:
        warnings.append(
            f"the geometry is too incomplete to register: it lacks {', '.join(missing)}"
        )
    return warnings


def result_json(result: Result) -> bytes:
    return json_bytes(answer_of(result))


def json_bytes(content: object) -> bytes:
    """JSON of anything that holds arrays. Values that are not finite become null."""
    # orjson hands arrays that are not contiguous to `default`.
    return orjson.dumps(content, default=np.ndarray.tolist, option=orjson.OPT_SERIALIZE_NUMPY)


def flat_values(result: Result) -> dict[str, Any]:
    """The answer, with the fields of the registration beside those of the map."""
    values: dict[str, Any] = dict(answer_of(result))
    fix: dict[str, Any] = values.pop("registration", {})
    return values | fix


def result_arrays(result: Result) -> dict[str, Any]:
    """The flat answer as arrays, with the `Extras` that let a file stand alone."""
    fields: dict[str, Any] = flat_values(result) | {
        "probabilities": result.map.probabilities,
        "domain_weights": result.map.domain_weights,
        "domains": list(result.map.domains),
        "result_format": _FORMAT,
    }
    if modes := fields.pop("modes", None):
        unfixed = np.full(result.dwell.grid, np.nan)
        for name in fields_of(ModeFields):
            fields[MODE_PREFIX + name] = [mode.get(name, unfixed) for mode in modes]
    if isinstance(geometry := result.dwell.geometry, RadarGeometry):
        fields |= {name: getattr(geometry, name) for name in RADAR_GEOMETRY}
    if result.fix is not None:
        fields["nominal_lat"], fields["nominal_lon"] = (
            result.fix.nominal.lat,
            result.fix.nominal.lon,
        )
    for name in ("warnings", "ignored_variables"):
        fields[name] = np.array(fields[name], dtype=str)  # an empty list has no type
    return {name: np.asarray(value) for name, value in fields.items() if value is not None}


def result_npz(result: Result) -> bytes:
    return npz_bytes(result_arrays(result))
