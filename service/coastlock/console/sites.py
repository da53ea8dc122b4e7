"""Whether each radar of the fix log is locked to the coast, sector by sector."""

import math
from functools import lru_cache, partial
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from coastlock.atlas.atlas import MOST_RADARS, MOST_SECTORS, Atlas
from coastlock.atlas.database import Selection
from coastlock.atlas.entry import HEAD, NO_SITE, LogEntry, site_of
from coastlock.atlas.radars import LoggedRadar, Sector, State, sectors_of, seen_s
from coastlock.console.coverage import spread
from coastlock.console.summary import DwellSummary
from coastlock.dwell.names import shown
from coastlock.dwell.types import SEA
from coastlock.earth.land_mask import LandMask
from coastlock.errors import NotInLogError
from coastlock.propagation.mirror import nominal_positions

Lock = State | Literal["coastal", "partial", "silent"]

_PACE_DWELLS = 60
_CHART_SAMPLES = 64  # along each side of a sector
_SILENT_PAUSES = 3
_SHORTEST_SILENCE, _FIRST_SILENCE = 1 / 40, 1 / 10  # as shares of the age of a stale fix


class SectorLock(BaseModel):
    name: str
    lock: State = Field(description="As `state` in `/v1/radars`.")
    is_visited: bool = Field(description="False if the radar has lately looked only elsewhere.")
    is_coastless: bool = Field(description="It is `unlocked`, and the chart has no coast in it.")
    last_ok_at_s: float | None
    latest: DwellSummary


class SiteState(BaseModel):
    name: str = Field(description="Its `id` in `/v1/radars`.")
    title: str
    is_simulated: bool
    lock: Lock = Field(
        description="That of its visited sectors. `partial`: only some have a recent ok fix. "
        "`coastal`: all are locked but the coastless ones. `silent`: its dwells have stopped."
    )
    first_time_s: float = Field(description="Of its earliest dwell in the log.")
    heard_at_s: float = Field(description="When its last dwell arrived.")
    last_ok_at_s: float | None
    latest: DwellSummary
    sectors: list[SectorLock] = Field(description="From left to right.")


class Sites:
    """A page asks every second, so a radar's sectors are read again only once it has new dwells."""

    def __init__(self, atlas: Atlas, land_mask: LandMask, stale_fix_s: float) -> None:
        self._atlas, self._stale_s = atlas, stale_fix_s
        self._lacks_coast = lru_cache(2 * MOST_SECTORS)(partial(_lacks_coast, land_mask))
        self._sectors = lru_cache(2 * MOST_RADARS)(self._read_sectors)

    def called(self, name: str) -> LoggedRadar:
        """The radar whose `name` this is."""
        for radar in self._atlas.radars.by_site.values():
            if name in (radar.id, *radar.opaque_ids):
                return radar
        raise NotInLogError(f"the fix log holds no dwell of a radar called '{shown(name)}'")

    def sectors(self, radar: LoggedRadar) -> list[tuple[Sector, LogEntry]]:
        """Each with its latest dwell's whole entry, from left to right."""
        return self._sectors_after(radar, self._latest(radar))

    def states(self, now_s: float) -> list[SiteState]:
        """In an order that new dwells do not change."""
        radars = list(self._atlas.radars.by_site.values())[:MOST_RADARS]
        states = (self._state(radar, now_s) for radar in radars)
        return sorted(filter(None, states), key=lambda state: state.title)

    def _state(self, radar: LoggedRadar, now_s: float) -> SiteState | None:
        heads = self._latest(radar)
        if not (found := self._sectors_after(radar, heads)):
            return None
        looked_s = max(seen_s(entry) for _, entry in found)
        sectors = [
            SectorLock(
                name=entry.sector,
                lock=sector.state(now_s - self._stale_s),
                is_visited=seen_s(entry) >= looked_s - self._stale_s,
                is_coastless=not sector.latest_ok and self._lacks_coast(entry),
                last_ok_at_s=sector.latest_ok and seen_s(sector.latest_ok),
                latest=DwellSummary.logged(entry).named(self._atlas.radars),
            )
            for sector, entry in found
        ]
        arrivals_s = [head.arrival_s for head in heads]
        is_silent = now_s - max(arrivals_s) > silence_s(arrivals_s, self._stale_s)
        return SiteState(
            name=radar.id,
            title=_title(radar),
            is_simulated=radar.is_simulated,
            lock="silent" if is_silent else lock_of([s for s in sectors if s.is_visited]),
            first_time_s=radar.first_s,
            heard_at_s=max(arrivals_s),
            last_ok_at_s=max(filter(None, (s.last_ok_at_s for s in sectors)), default=None),
            latest=max((s.latest for s in sectors), key=lambda note: (note.time_s, note.id)),
            sectors=sectors,
        )

    def _latest(self, radar: LoggedRadar) -> tuple[LogEntry, ...]:
        latest = Selection(radar.sites, limit=_PACE_DWELLS, newest_first=True, fields=HEAD)
        return tuple(self._atlas.log.select(latest))

    def _sectors_after(
        self, radar: LoggedRadar, heads: tuple[LogEntry, ...]
    ) -> list[tuple[Sector, LogEntry]]:
        return self._sectors(radar, heads) if heads else []

    def _read_sectors(self, radar: LoggedRadar, _heads: object) -> list[tuple[Sector, LogEntry]]:
        log = self._atlas.log
        recent = list(sectors_of(log, radar).values())[:MOST_SECTORS]
        found = [(sector, entry) for sector in recent if (entry := log.whole(sector.latest))]
        return sorted(found, key=lambda pair: _middle(pair[1]))


def lock_of(sectors: list[SectorLock]) -> Lock:
    """A radar's. No good sector hides a bad one, and none without a coast hides a loss of lock."""
    states = {sector.lock for sector in sectors if not sector.is_coastless}
    if not states & {"locked", "holding"}:
        return "stale" if "stale" in states else "unlocked"
    if states & {"stale", "unlocked"}:
        return "partial"
    if "holding" in states:
        return "holding"
    return "coastal" if any(sector.is_coastless for sector in sectors) else "locked"


def silence_s(arrivals_s: list[float], stale_fix_s: float) -> float:
    """How long a radar of this pace may pause. Its longest pause is taken for an outage."""
    pauses_s = np.sort(np.diff(np.unique(arrivals_s)))
    if not len(pauses_s):
        return _FIRST_SILENCE * stale_fix_s
    usual_s = pauses_s[-2:][0]
    return float(np.clip(_SILENT_PAUSES * usual_s, _SHORTEST_SILENCE * stale_fix_s, stale_fix_s))


def _lacks_coast(land_mask: LandMask, entry: LogEntry) -> bool:
    """By the chart, since a dwell's own map also shows no coast when its echo is misread."""
    if entry.site == NO_SITE:
        return False
    at = nominal_positions(spread(entry.radar(), _CHART_SAMPLES, _CHART_SAMPLES))
    is_sea = land_mask.surface(at.lat, at.lon) == SEA
    return bool(is_sea.all() or not is_sea.any())


def _middle(entry: LogEntry) -> tuple[int, int]:
    if entry.site == NO_SITE:
        return 0, 0
    radar = entry.radar()
    return round(radar.azimuth_deg.mean()), round(radar.range_km.mean())


def _title(radar: LoggedRadar) -> str:
    if radar.site == NO_SITE:
        return "Cells with their own positions"
    if radar.id != radar.opaque_id:
        return radar.id
    lat, lon, boresight_deg = site_of(radar.site)
    degrees = (lat, "NS"), (math.remainder(lon, 360), "EW")
    position = " ".join(f"{abs(deg):.2f}°{sides[deg < 0]}" for deg, sides in degrees)
    return "Simulated " * radar.is_simulated + f"{position}, {boresight_deg:g}°"
