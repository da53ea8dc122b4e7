"""A radar's past fixes, from the fix log: a page of a list, and the points of a chart."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np
from pydantic import BaseModel, Field

from coastlock.atlas.atlas import Atlas
from coastlock.atlas.database import Selection
from coastlock.atlas.entry import HEAD, LogEntry, unpacked
from coastlock.atlas.log import FixLog
from coastlock.console.summary import DwellSummary
from coastlock.registration.fix_fields import Status

PAGE_FIXES, TREND_FIXES = 100, 720

_SAMPLED_RUN = 6  # fixes in a row, so that each sector of a radar's round is among them


class FixList(BaseModel):
    fixes: list[DwellSummary] = Field(description="Newest first.")
    has_older: bool = Field(description="If so, the last `time_s` is the next page's `until_s`.")


class TrendPoint(BaseModel, frozen=True):
    """Pairs are range and cross-range, or east and north for cells with their own positions."""

    id: str
    at_s: float
    time_s: float
    sector: str
    status: Status
    offset_km: list[float] | None = None
    sigma_km: list[float] | None = None
    virtual_height_km: float | None = None
    heights_km: dict[str, tuple[float, float | None]] = Field(
        {}, description="By mode: the virtual height and its standard deviation."
    )
    is_sample: bool = Field(False, description="Whether others in its time are left out.")


def page(atlas: Atlas, selection: Selection) -> FixList:
    """It never ends amid fixes of one time, which the next page would then pass over."""
    log, newest = atlas.log, replace(selection, newest_first=True, fields=HEAD + 1)
    found = log.select(replace(newest, limit=PAGE_FIXES + 1))
    if has_older := len(found) > PAGE_FIXES:
        last_s = found[PAGE_FIXES - 1].time_s
        found = log.select(replace(newest, since=(last_s, ""), limit=10 * PAGE_FIXES))
    notes = [DwellSummary.logged(e).named(atlas.radars) for e in found if log.is_sound(e)]
    return FixList(fixes=notes, has_older=has_older)


def trend(
    log: FixLog, selection: Selection, until_s: float, span_s: float | None
) -> list[TrendPoint]:
    """Oldest first: the latest fixes, or those of a span. One with too many is sampled evenly."""
    since_s = until_s - span_s if span_s else -math.inf
    newest = replace(selection, newest_first=True, fields=HEAD + 1)

    def between(first_s: float, last_s: float, limit: int) -> list[LogEntry]:
        return log.select(replace(newest, since=(first_s, ""), until=(last_s, ""), limit=limit))

    found = between(since_s, until_s, TREND_FIXES + 1)
    if not span_s or len(found) <= TREND_FIXES:
        return _points(log, found[:TREND_FIXES], is_sample=False)
    # The steps lie at fixed times, so that a chart keeps its points as it moves on.
    step_s = span_s * _SAMPLED_RUN / TREND_FIXES
    starts_s = np.arange(until_s // step_s, since_s // step_s, -1) * step_s
    runs = (between(start, min(start + step_s, until_s), _SAMPLED_RUN) for start in starts_s)
    return _points(log, [entry for run in runs for entry in run], is_sample=True)


def _points(log: FixLog, newest_first: list[LogEntry], *, is_sample: bool) -> list[TrendPoint]:
    return [point for entry in reversed(newest_first) if (point := _point(log, entry, is_sample))]


@lru_cache(8 * TREND_FIXES)
def _point(log: FixLog, entry: LogEntry, is_sample: bool) -> TrendPoint | None:
    if not log.is_sound(entry):
        return None
    fix = unpacked(entry.summary)
    fields = {name: getattr(entry, name) for name in ("id", "time_s", "sector", "status")}
    if entry.has_fix:
        axes = ("range", "cross_range") if "range_offset_km" in fix else ("east", "north")
        fields["offset_km"] = [round(fix[f"{axis}_offset_km"], 2) for axis in axes]
        fields["sigma_km"] = np.sqrt(np.diag(fix["covariance_km2"])).round(2).tolist()
        fields["virtual_height_km"] = fix.get("virtual_height_km")
        fields["heights_km"] = {
            mode["name"]: (mode["virtual_height_km"], mode.get("virtual_height_sigma_km"))
            for mode in fix.get("modes", [])
            if mode["status"] != "refused"
        }
    return TrendPoint(**fields, at_s=entry.arrival_s, is_sample=is_sample)
