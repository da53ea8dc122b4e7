"""Whether each radar is locked to the coast, and how its fixes have moved."""

import math
from collections import deque
from typing import Any, Literal, Self

from pydantic import BaseModel, Field

from coastlock.live.notes import Note, Place
from coastlock.registration.fix import Status

TREND_FIXES = 720

# A receiver's position differs only by rounding. Cells move with the operator's own ionosphere.
_SAME_RECEIVER_DEG, _SAME_AREA_DEG = 0.01, 3.0


class TrendPoint(BaseModel, frozen=True):
    """Pairs are range and cross-range at a receiver's site, and otherwise east and north."""

    at_s: float
    status: Status
    offset_km: list[float] | None = None
    sigma_km: list[float] | None = None
    virtual_height_km: float | None = None

    @classmethod
    def of(cls, at_s: float, fix: dict[str, Any]) -> Self:
        if fix["status"] == "refused":
            return cls(at_s=at_s, status="refused")
        axes = ("range", "cross_range") if "range_offset_km" in fix else ("east", "north")
        return cls(
            at_s=at_s,
            status=fix["status"],
            offset_km=[round(fix[f"{axis}_offset_km"], 2) for axis in axes],
            sigma_km=[round(math.sqrt(fix["covariance_km2"][i][i]), 2) for i in (0, 1)],
            virtual_height_km=fix.get("virtual_height_km"),
        )


class SiteState(BaseModel):
    name: str
    lock: Literal["locked", "holding", "stale", "unlocked"] = Field(
        description="`locked`: the latest fix is ok. `holding`: it is not, but a recent one was. "
        "`stale`: the last ok fix is too old. `unlocked`: there has been none."
    )
    last_ok_at_s: float | None
    latest: Note


class Site:
    def __init__(self, place: Place, first: Note) -> None:
        self._place = place
        self.name = _name(place)
        self.latest = first
        self.trend: deque[TrendPoint] = deque(maxlen=TREND_FIXES)
        self._last_ok_at_s: float | None = None

    def covers(self, place: Place) -> bool:
        own = self._place
        apart_deg = max(abs(place.lat - own.lat), abs(math.remainder(place.lon - own.lon, 360)))
        limit_deg = _SAME_RECEIVER_DEG if own.is_receiver else _SAME_AREA_DEG
        return place.is_receiver == own.is_receiver and apart_deg <= limit_deg

    def add(self, note: Note) -> None:
        assert note.fix is not None
        self.trend.append(TrendPoint.of(note.at_s, note.fix))
        self.latest = note
        if note.fix["status"] == "ok":
            self._last_ok_at_s = note.at_s

    def state(self, stale_before_s: float) -> SiteState:
        last_ok_at_s = self._last_ok_at_s
        lock: Literal["locked", "holding", "stale", "unlocked"]
        if last_ok_at_s is None:
            lock = "unlocked"
        elif last_ok_at_s < stale_before_s:
            lock = "stale"
        else:
            lock = "locked" if self.trend[-1].status == "ok" else "holding"
        return SiteState(name=self.name, lock=lock, last_ok_at_s=last_ok_at_s, latest=self.latest)


def _name(place: Place) -> str:
    digits, lon = 2 if place.is_receiver else 0, math.remainder(place.lon, 360)
    position = " ".join(
        f"{abs(degrees):.{digits}f}°{sides[degrees < 0]}"
        for degrees, sides in ((place.lat, "NS"), (lon, "EW"))
    )
    return f"Site {position}" if place.is_receiver else f"Cells near {position}"
