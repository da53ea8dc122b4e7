"""The fields of a result, each declared once: the map's here, and a fix's in `Registration`.

JSON, `.npz`, NetCDF, CSV, the client and `openapi.yaml` all follow these declarations. A field
that is an array has a value for each cell, and the end of a field's name gives its units.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import (
    Annotated,
    Any,
    Literal,
    NotRequired,
    Required,
    TypedDict,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)

import numpy as np

from coastlock.dwell.types import Doubles, Floats, Labels
from coastlock.registration.fix_fields import ModeFields, Registration

ScanStatus = Literal["queued", "running", "done", "failed"]

MODE_PREFIX = "mode_"

_UNITS = {
    **{"lat": "degrees_north", "lon": "degrees_east", "deg": "degree"},
    **{"km": "km", "km2": "km2", "hz": "Hz"},
}


class Classification(TypedDict):
    """A dwell's map of sea, land and boundary."""

    dwell_id: NotRequired[Annotated[str, "As sent."]]
    time: NotRequired[Annotated[str, "As sent."]]
    carrier_hz: NotRequired[Annotated[float, "The dwell's carrier frequency."]]
    radar: NotRequired[Annotated[str, "The name of the radar profile that it was read with."]]
    source: NotRequired[Annotated[str, "From the command line only: the dwell file's whole path."]]
    model_version: Annotated[str, "The version that made this answer."]
    model_checksum: NotRequired[Annotated[str, "The SHA-256 of that version's `model.onnx`."]]
    land_mask: NotRequired[Annotated[str, "What a fix was matched to: `world`, or a checksum."]]
    classes: Annotated[list[str], "What the labels stand for."]
    domain_weights: Annotated[dict[str, float], "The mean weight of each training domain."]
    warnings: Annotated[list[str], "What was odd about the dwell."]
    ignored_variables: Annotated[list[str], "The variables that were not used."]
    labels: Annotated[Labels, "An index into `classes`, or 255 for no usable clutter."]
    confidence: Annotated[Floats, "The probability of the label."]


class Answer(Classification):
    """A dwell's map and, if it was registered, its fix."""

    registration: NotRequired[Registration]


class LibraryAnswer(Answer):
    probabilities: Floats  # [range, azimuth, class]


class Extras(TypedDict, total=False):
    """What the `.npz` and NetCDF forms hold beside an answer's fields."""

    probabilities: Annotated[Floats, "The probability of each class."]
    domain_weights: Annotated[Floats, "The weight of each training domain."]
    domains: Annotated[list[str], "The model's training domains."]
    result_format: Annotated[int, "The version of this file's layout."]
    site_lat: Annotated[float, "The receiver's latitude."]
    site_lon: Annotated[float, "The receiver's longitude."]
    boresight_deg: Annotated[float, "The boresight, clockwise from true north."]
    range_km: Annotated[Doubles, "The group range."]
    azimuth_deg: Annotated[Doubles, "The steer angle, clockwise from boresight."]
    nominal_lat: Annotated[Doubles, "The latitude before correction."]
    nominal_lon: Annotated[Doubles, "The longitude before correction."]


class Failure(TypedDict):
    error: str


class Scan(TypedDict):
    id: str
    status: ScanStatus
    model_version: str
    files: list[str | None]
    waiting: list[str | None]  # why a dwell cannot run at present
    results: list[Answer | Failure | None]  # in upload order; None while pending
    combined: list[Registration]


@dataclass(frozen=True)
class Declaration:
    """One field's declaration, taken apart."""

    name: str
    kind: Any
    meaning: str
    is_required: bool

    @property
    def cell_type(self) -> Any:
        """The numpy type of a field that has a value for each cell, and otherwise None."""
        is_array = get_origin(self.kind) is get_origin(Floats)
        element = get_args(self.kind)[-1] if is_array else None
        return next(iter(get_args(element)), element)

    @property
    def item_schema(self) -> Any:
        """The typed dictionary of a field that is a list of them, and otherwise None."""
        item = get_args(self.kind)[0] if get_origin(self.kind) is list else None
        return item if is_typeddict(item) else None

    @property
    def is_single(self) -> bool:
        """Whether it is one number or text for the whole dwell."""
        return self.kind in (str, float, int) or get_origin(self.kind) is Literal

    @property
    def units(self) -> str | None:
        return _UNITS.get(self.name.rpartition("_")[2])


@cache
def fields_of(schema: Any) -> dict[str, Declaration]:
    """The fields of one of the typed dictionaries, in their order."""
    fields = {}
    for name, kind in get_type_hints(schema, include_extras=True).items():
        if get_origin(kind) in (Required, NotRequired):
            (kind,) = get_args(kind)
        kind, meaning = get_args(kind) if get_origin(kind) is Annotated else (kind, "")
        fields[name] = Declaration(name, kind, meaning, name in schema.__required_keys__)
    return fields


def flat_fields(*, with_extras: bool = False) -> dict[str, Declaration]:
    """Those of the map and of the fix side by side, as files hold them.

    The extras include each field of the modes, which has a first axis that runs over them.
    """
    fields = fields_of(Classification) | fields_of(Registration)
    of_modes = {MODE_PREFIX + name: field for name, field in fields_of(ModeFields).items()}
    return fields | fields_of(Extras) | of_modes if with_extras else fields


def with_arrays(values: Mapping[str, Any], schema: Any = Answer) -> dict[str, Any]:
    """An answer that was read from JSON, with an array for each per-cell field."""
    found = dict(values)
    for name, field in fields_of(schema).items():
        if name in found and field.cell_type:
            found[name] = np.array(found[name], field.cell_type)
        elif name in found and is_typeddict(field.kind):
            found[name] = with_arrays(found[name], field.kind)
        elif name in found and field.item_schema:
            found[name] = [with_arrays(item, field.item_schema) for item in found[name]]
    return found


def without_cells(values: Mapping[str, Any]) -> dict[str, Any]:
    """An answer's fields, less those that hold a value for each cell."""

    def lessened(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(lessened, value))
        return without_cells(value) if isinstance(value, dict) else value

    return {name: lessened(v) for name, v in values.items() if not isinstance(v, np.ndarray)}
