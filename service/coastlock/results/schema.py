"""What the Python client and the library return: the JSON answers, with arrays for the cells."""

from typing import Literal, NotRequired, TypedDict

from coastlock.dwell.types import Doubles, Floats, Labels


class Registration(TypedDict):
    """True = nominal + offset. A refused fix has only `status` and `reason`."""

    status: Literal["ok", "partial", "refused"]
    reason: str
    constrained_bearing_deg: NotRequired[float]
    range_offset_km: NotRequired[float]
    cross_range_offset_km: NotRequired[float]
    east_offset_km: NotRequired[float]
    north_offset_km: NotRequired[float]
    covariance_km2: NotRequired[list[list[float]]]
    virtual_height_km: NotRequired[float]
    lat: NotRequired[Doubles]  # [range, azimuth]
    lon: NotRequired[Doubles]
    error95_km: NotRequired[Doubles]


class Answer(TypedDict):
    dwell_id: NotRequired[str]
    time: NotRequired[str]
    model_version: str
    classes: list[str]
    labels: Labels  # [range, azimuth]: an index into `classes`, or 255 for no usable clutter
    confidence: Floats
    probabilities: NotRequired[Floats]  # [range, azimuth, class]; from the library only
    domain_weights: dict[str, float]
    warnings: list[str]
    ignored_variables: list[str]
    registration: NotRequired[Registration]


class Failure(TypedDict):
    error: str


class Scan(TypedDict):
    id: str
    status: Literal["queued", "running", "done", "failed"]
    model_version: str
    files: list[str | None]
    results: list[Answer | Failure | None]  # in upload order; None while pending
    combined: list[Registration]
