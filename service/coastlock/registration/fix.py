"""The outcome of registration."""

from dataclasses import dataclass
from typing import Literal

from coastlock.dwell.types import Doubles, NominalPositions

Status = Literal["ok", "partial", "refused"]


@dataclass(frozen=True)
class Correction:
    """True = nominal + offset, on the ground at the matched coast.

    The covariance is of (range, cross-range), or of (east, north) when the operator sent `lat`
    and `lon`; the radar's own terms are then None.
    """

    lat: Doubles  # [range, azimuth], corrected
    lon: Doubles
    error95_km: Doubles
    coast_lat: float  # the nominal place at which the offsets hold
    coast_lon: float
    east_offset_km: float
    north_offset_km: float
    covariance_km2: Doubles  # [2, 2]
    range_offset_km: float | None = None
    cross_range_offset_km: float | None = None
    virtual_height_km: float | None = None
    constrained_bearing_deg: float | None = None  # of a partial fix; from true north, below 180


@dataclass(frozen=True)
class Fix:
    status: Status
    reason: str
    nominal: NominalPositions
    correction: Correction | None = None  # None when refused

    @property
    def positions(self) -> NominalPositions:
        """The best that is known: corrected, or nominal when the fix was refused."""
        found = self.correction
        return self.nominal if found is None else NominalPositions(found.lat, found.lon)

    def fields(self) -> dict[str, str | float | list[list[float]] | Doubles]:
        """The public `registration` object. What does not apply is absent, never zero."""
        verdict = {"status": self.status, "reason": self.reason}
        if (found := self.correction) is None:
            return {**verdict}
        numbers = {
            "constrained_bearing_deg": found.constrained_bearing_deg,
            "range_offset_km": found.range_offset_km,
            "cross_range_offset_km": found.cross_range_offset_km,
            "east_offset_km": found.east_offset_km,
            "north_offset_km": found.north_offset_km,
            "virtual_height_km": found.virtual_height_km,
        }
        return {
            **verdict,
            **{name: value for name, value in numbers.items() if value is not None},
            "covariance_km2": found.covariance_km2.tolist(),
            "lat": found.lat,
            "lon": found.lon,
            "error95_km": found.error95_km,
        }
