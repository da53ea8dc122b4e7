"""The shapes of the answers about a dwell.

They describe the API and a test holds answers to them; no request pays for building one.
"""

from typing import Any, Literal

from pydantic import BaseModel, Field

from coastlock.api.errors import error_docs

_Grid = list[list[float | None]]
BINARY = {"schema": {"type": "string", "format": "binary"}}
NPZ = "application/x-npz"


class Registration(BaseModel, extra="forbid"):
    """True = nominal + offset, on the ground at the matched coast. A refusal has no numbers."""

    status: Literal["ok", "partial", "refused"]
    reason: str
    constrained_bearing_deg: float | None = Field(
        None, description="The one direction that a `partial` fix settles, from true north."
    )
    range_offset_km: float | None = Field(None, description="Away from the radar is positive.")
    cross_range_offset_km: float | None = Field(None, description="Clockwise is positive.")
    east_offset_km: float | None = None
    north_offset_km: float | None = None
    covariance_km2: list[list[float]] | None = Field(
        None, description="Of range and cross-range; of east and north if `lat` and `lon` came in."
    )
    virtual_height_km: float | None = None
    lat: _Grid | None = Field(None, description="[range][azimuth], corrected.")
    lon: _Grid | None = None
    error95_km: _Grid | None = Field(None, description="Each cell's 95 % error radius.")


class Classification(BaseModel):
    dwell_id: str | None = None
    time: str | None = None
    model_version: str
    classes: list[str]
    labels: list[list[int]] = Field(
        description="[range][azimuth]: an index into `classes`, or 255 for no usable clutter."
    )
    confidence: list[list[float]] = Field(description="The probability of each cell's label.")
    domain_weights: dict[str, float] = Field(description="The mean weight of each domain.")
    warnings: list[str]
    ignored_variables: list[str]


class RegisteredClassification(Classification):
    registration: Registration


# For the `openapi_extra` and `responses` of a route that takes a dwell file.
DWELL_BODY: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "description": "One dwell as .npz, MATLAB, NetCDF or JSON, told apart by its first bytes.",
        "content": {"application/octet-stream": BINARY},
    }
}
DWELL_ERRORS = error_docs(408, 413, 422, 429, 503)
