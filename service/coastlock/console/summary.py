"""A dwell as the console lists it, whether it comes from the fix log or was only classified."""

import time
from secrets import token_hex
from typing import Any, Self

from pydantic import BaseModel, Field, computed_field

from coastlock.atlas.entry import LogEntry, iso_time, seconds_of, unpacked
from coastlock.atlas.radars import Radars
from coastlock.pipeline import Result
from coastlock.results.formats import warnings_of

_NOT_OF_FIX = "range_km", "azimuth_deg"


class DwellSummary(BaseModel, frozen=True):
    id: str = Field(description="For a live fix, its id in the fix log.")
    at_s: float = Field(description="When it arrived; Unix time.")
    time_s: float = Field(description="Its own time, else its arrival.")
    dwell_id: str | None
    model_version: str
    carrier_hz: float | None = None
    fix: dict[str, Any] | None = Field(None, description="`registration` without its cells.")
    site: str | None = Field(None, description="The `name` of its radar, if it was registered.")
    sector: str | None = None
    is_trial: bool = False
    work_ms: float | None = Field(None, description="The sum of its stages; not in the log.")
    warnings: list[str] = Field([], description="They are not in the log either.")

    @computed_field  # type: ignore[prop-decorator]
    @property
    def time(self) -> str:
        """`time_s` in ISO 8601."""
        return iso_time(self.time_s)

    @classmethod
    def logged(cls, entry: LogEntry) -> Self:
        """Its `site` is the log's key, until it is `named`."""
        fix = {k: v for k, v in unpacked(entry.summary).items() if k not in _NOT_OF_FIX}
        about = {name: fix.pop(name) for name in ("dwell_id", "model_version", "carrier_hz")}
        head = {name: getattr(entry, name) for name in ("id", "time_s", "site", "sector")}
        return cls(**head, **about, at_s=entry.arrival_s, fix=fix)

    @classmethod
    def of(cls, result: Result, entry: LogEntry | None, *, is_trial: bool) -> Self:
        """Of a dwell that has just been answered. Only a registered one has an entry."""
        dwell, now_s = result.dwell, time.time()
        note = (entry and cls.logged(entry)) or cls(
            id=token_hex(8),
            at_s=now_s,
            time_s=seconds_of(dwell.time) if dwell.time else now_s,
            dwell_id=dwell.dwell_id,
            model_version=result.model_version,
        )
        work_ms = round(1e3 * sum(result.stage_seconds.values()), 1)
        more = {"work_ms": work_ms, "warnings": warnings_of(result), "is_trial": is_trial}
        return note.model_copy(update=more)

    def named(self, radars: Radars) -> Self:
        """With its radar's name in place of the log's key."""
        radar = radars.of(self.site or "")
        return self.model_copy(update={"site": radar and radar.id})
