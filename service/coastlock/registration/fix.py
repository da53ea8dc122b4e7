"""The outcome of registration, and the one declaration of its public fields."""

from dataclasses import dataclass
from typing import Annotated, Literal, Required, TypedDict

from coastlock.dwell.types import Doubles, Positions

Status = Literal["ok", "partial", "refused"]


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
    covariance_km2: Annotated[
        list[list[float]], "Of range and cross-range; of east and north if `lat` and `lon` came in."
    ]
    lat: Annotated[Doubles, "The corrected latitude."]
    lon: Annotated[Doubles, "The corrected longitude."]
    error95_km: Annotated[Doubles, "The radius that holds the true position 19 times in 20."]


@dataclass(frozen=True)
class Fix:
    """A dwell's registration. What does not apply is absent from `fields`, never zero."""

    fields: Registration
    nominal: Positions
    coast: tuple[float, float] | None = None  # the nominal latitude and longitude of the offsets

    @classmethod
    def refused(cls, reason: str, nominal: Positions) -> "Fix":
        return cls({"status": "refused", "reason": reason}, nominal)

    @property
    def status(self) -> Status:
        return self.fields["status"]

    @property
    def reason(self) -> str:
        return self.fields["reason"]

    @property
    def corrected(self) -> Positions | None:
        """None when the fix was refused."""
        return Positions(self.fields["lat"], self.fields["lon"]) if "lat" in self.fields else None

    @property
    def positions(self) -> Positions:
        """The best that is known: corrected, or nominal when the fix was refused."""
        return self.corrected or self.nominal
