"""What the console shows of live dwells. It is bounded, and lasts as long as the process."""

import math
import time
from collections import deque
from dataclasses import replace
from statistics import median
from threading import Lock
from typing import Any, Literal, Self

from pydantic import BaseModel, Field

from coastlock.console.cache import DwellCache, DwellSummary, KeptDwell, Place
from coastlock.pipeline import Result
from coastlock.registration.fix import Status
from coastlock.settings import MIB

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
    latest: DwellSummary


class SiteHistory:
    def __init__(self, place: Place, first: DwellSummary) -> None:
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

    def add(self, note: DwellSummary) -> None:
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


RECENT_DWELLS = 40
MAX_SITES = 16


class Latency(BaseModel):
    """Of the recent dwells' `work_ms`."""

    median_ms: float
    slowest_ms: float


class Snapshot(BaseModel):
    now_s: float = Field(description="The service's clock, in Unix time.")
    stale_fix_s: float
    sites: list[SiteState] = Field(description="In the order of their first fix.")
    dwells: list[DwellSummary] = Field(description="Newest first.")
    kept: list[str] = Field(description="The ids of those whose cells can still be opened.")
    latency: Latency | None


class History:
    def __init__(self, stale_fix_s: float) -> None:
        self._stale_fix_s = stale_fix_s
        self._recent: deque[DwellSummary] = deque(maxlen=RECENT_DWELLS)
        self._sites: list[SiteHistory] = []
        self._live = DwellCache(40 * MIB, RECENT_DWELLS + MAX_SITES)
        self._held = DwellCache(24 * MIB, 16)
        self._lock = Lock()

    def __call__(self, result: Result) -> None:
        self.add(KeptDwell.of(result))

    def add(self, kept: KeptDwell) -> None:
        """A live dwell. One that another process answered may come without its arrays."""
        note = kept.note
        with self._lock:
            if note.fix and note.place:
                site = next((site for site in self._sites if site.covers(note.place)), None)
                if site is None:
                    if len(self._sites) == MAX_SITES:
                        self._sites.remove(min(self._sites, key=lambda site: site.latest.at_s))
                    self._sites.append(site := SiteHistory(note.place, note))
                note = note.model_copy(update={"site": site.name})
                site.add(note)
            if kept.arrays:
                self._live.put(replace(kept, note=note))
            self._recent.appendleft(note)

    def hold(self, kept: KeptDwell) -> None:
        """Keep a trial, or a live dwell under study, out of the way of new ones and unlisted."""
        self._held.put(kept)

    def kept(self, summary_id: str) -> KeptDwell | None:
        return self._live.get(summary_id) or self._held.get(summary_id)

    def snapshot(self) -> Snapshot:
        now_s = time.time()
        with self._lock:
            sites = [site.state(now_s - self._stale_fix_s) for site in self._sites]
            notes = list(self._recent)
        latency = None
        if work_ms := [note.work_ms for note in notes]:
            latency = Latency(median_ms=median(work_ms), slowest_ms=max(work_ms))
        return Snapshot(
            now_s=now_s,
            stale_fix_s=self._stale_fix_s,
            sites=sites,
            dwells=notes,
            kept=self._live.ids(),
            latency=latency,
        )

    def trend(self, site_name: str) -> list[TrendPoint]:
        """Oldest first; empty for a site that is not known."""
        with self._lock:
            return [p for site in self._sites if site.name == site_name for p in site.trend]
