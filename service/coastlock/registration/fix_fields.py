"""The one declaration of a fix's public fields. A client reads it, so it imports little."""

from typing import Annotated, Literal, Required, TypedDict

from coastlock.dwell.types import Doubles, Labels

Status = Literal["ok", "partial", "refused"]


class ModeFields(TypedDict, total=False):
    """One way by which the echo came. Its cells are null where it does not reach."""

    name: Required[Annotated[str, "`E`, `F`, `F-high`, `EF` (out by E, back by F), `FE` or `2F`."]]
    status: Required[Annotated[Status, "Of this mode's own fix."]]
    share: Required[Annotated[float, "Its share of the echo, as a mean over the usable cells."]]
    virtual_height_km: Required[Annotated[float, "Of one hop; of the F leg in a mixed path."]]
    virtual_height_sigma_km: Required[Annotated[float, "Its standard deviation."]]
    lat: Annotated[Doubles, "The latitude of this mode's echo."]
    lon: Annotated[Doubles, "The longitude of this mode's echo."]
    error95_km: Annotated[Doubles, "The radius that holds this mode's echo 19 times in 20."]


class Registration(TypedDict, total=False):
    """True = nominal + offset, on the ground at the matched coast. A refusal has no numbers."""

    status: Required[Annotated[Status, "Whether both directions are fixed, one, or neither."]]
    reason: Required[Annotated[str, "Why."]]
    constrained_bearing_deg: Annotated[
        float, "The one direction that a `partial` fix settles, from true north."
    ]
    range_offset_km: Annotated[float, "Away from the radar is positive."]
    cross_range_offset_km: Annotated[float, "Clockwise is positive."]
    east_offset_km: Annotated[float, "The same offset on the map."]
    north_offset_km: Annotated[float, "The same offset on the map."]
    virtual_height_km: Annotated[float, "The fitted height at the matched coast."]
    virtual_height_sigma_km: Annotated[float, "Its standard deviation."]
    covariance_km2: Annotated[
        list[list[float]], "Of range and cross-range; of east and north if `lat` and `lon` came in."
    ]
    lat: Annotated[Doubles, "The corrected latitude."]
    lon: Annotated[Doubles, "The corrected longitude."]
    error95_km: Annotated[Doubles, "The radius that holds the true position 19 times in 20."]
    modes: Annotated[list[ModeFields], "With a radar's own geometry: those found, strongest first."]
    mode: Annotated[Labels, "The strongest mode, as an index into `modes`; 255 for no clutter."]
