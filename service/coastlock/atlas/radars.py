"""The radars that have dwells in the fix log, and the state of each one's sectors."""

import hmac
import math
import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from coastlock.atlas.database import Selection, Span
from coastlock.atlas.entry import HEAD, NO_SITE, SIMULATED, LogEntry, site_of
from coastlock.atlas.log import FixLog
from coastlock.dwell.names import shown
from coastlock.errors import InputError, NotInLogError

State = Literal["locked", "holding", "stale", "unlocked"]

RECENT_DWELLS = 2000  # a radar's sectors are those that so many of its latest dwells visited
# Of latitude, longitude and boresight: how far one radar's dwells differ, and a request from them.
_JITTER_DEG, _ROUNDED_DEG = (0.0025, 0.0025, 0.015), (0.01, 0.01, 0.06)
_MOST_AHEAD_S, _CONCURRENT_S, _TURNS = 86400.0, 3600.0, 32


@dataclass(frozen=True)
class LoggedRadar:
    """One receiving array: a site and a boresight. Simulated dwells make one of their own."""

    id: str  # its profile's name, or else opaque
    opaque_ids: tuple[str, ...]  # of its `sites`; which is first changes as old dwells expire
    sites: tuple[str, ...]  # of its entries, the earliest first
    names: frozenset[str]
    first_s: float
    last_s: float

    @property
    def site(self) -> str:
        return self.sites[0]

    @property
    def opaque_id(self) -> str:
        return self.opaque_ids[0]

    @property
    def is_simulated(self) -> bool:
        return self.site.endswith(SIMULATED)

    def offset(self, lat: float, lon: float, boresight_deg: float) -> float:
        """How far these are from its own, where 1 is the most that still means this radar."""
        if self.site == NO_SITE:
            return math.inf
        return _offset(self.site, (lat, lon, boresight_deg), _ROUNDED_DEG)


@dataclass
class Sector:
    """The heads of its latest dwell, latest fix and latest `ok` fix."""

    latest: LogEntry
    latest_fix: LogEntry | None = None
    latest_ok: LogEntry | None = None

    def state(self, stale_before_s: float) -> State:
        if self.latest_ok is None:
            return "unlocked"
        if seen_s(self.latest_ok) < stale_before_s:
            return "stale"
        return "locked" if self.latest is self.latest_ok else "holding"


class Radars:
    """Those of one revision of the log, the most recently heard first."""

    def __init__(self, log: FixLog) -> None:
        self._log = log
        heard = sorted(map(self._heard, spans := log.spans()), key=lambda h: (-h[0], h[1]))
        self._first_sites = _first_sites(spans)
        by_site: dict[str, list[Span]] = defaultdict(list)
        for _, span in heard:
            by_site[self._first_sites[span.site]].append(span)
        self.by_site: dict[str, LoggedRadar] = {}
        taken, salt = {""}, log.notes["salt"].encode()
        for site, own in by_site.items():
            sites = tuple(dict.fromkeys([site, *sorted(span.site for span in own)]))
            # A plain hash would give the site away to anyone who tried the likely ones.
            ids = tuple("radar-" + hmac.digest(salt, s.encode(), "sha256")[:4].hex() for s in sites)
            free = [span.name for span in own if span.name not in taken and site != NO_SITE]
            taken.add(name := next(iter(free), ids[0]))
            names, first_s = frozenset(s.name for s in own) - {""}, min(s.first_s for s in own)
            self.by_site[site] = LoggedRadar(name, ids, sites, names, first_s, own[0].last_s)

    def of(self, site: str) -> LoggedRadar | None:
        """The one to which an entry with this `site` belongs."""
        return self.by_site.get(self._first_sites.get(site, ""))

    def called(self, name: str) -> list[LoggedRadar]:
        """A profile may have served several arrays, or one whose boresight was then corrected."""
        return [r for r in self.by_site.values() if name in r.names or name in r.opaque_ids]

    def find(
        self, name: str | None, site: tuple[float, float, float] | None, time_s: float
    ) -> LoggedRadar:
        """The one that a request means by its name or id, by its site, or by both."""
        radars = list(self.by_site.values()) if name is None else self.called(name)
        if site is not None:
            there = (r for r in radars if r.offset(*site) <= 1)
            radars = sorted(there, key=lambda r: (r.is_simulated, r.offset(*site)))[:1]
        if not radars:
            which = " at this site and boresight" if site else ""
            which += "" if name is None else f" called '{shown(name)}'"
            raise NotInLogError(f"the fix log holds no dwell of a radar{which}")
        if not (placed := [radar for radar in radars if radar.site != NO_SITE]):
            raise InputError(
                "this radar's dwells gave their own `lat` and `lon`; placing other points needs "
                "dwells with `site_lat`, `site_lon`, `boresight_deg`, `range_km` and `azimuth_deg`"
            )
        return placed[0] if len(placed) == 1 else self._sending(placed, time_s)

    def _sending(self, radars: list[LoggedRadar], time_s: float) -> LoggedRadar:
        """Whichever has the dwell nearest to a time, unless another's take turns with its own."""
        around = (self._log.around(Selection(r.sites, limit=_TURNS), time_s) for r in radars)
        dwells = [(head.time_s, n) for n, heads in enumerate(around) for head in heads]
        nearest_s, best = min(dwells, key=lambda d: abs(d[0] - time_s), default=(time_s, 0))
        near = [(at_s, n) for at_s, n in dwells if abs(at_s - nearest_s) < _CONCURRENT_S]
        own_s = [nearest_s, *(at_s for at_s, n in near if n == best)]
        for other in {n for _, n in near} - {best}:
            others_s = [at_s for at_s, n in near if n == other]
            if min(others_s) <= max(own_s) and min(own_s) <= max(others_s):
                raise InputError(
                    "dwells came from several sites or boresights at about that time; "
                    "expected `site_lat`, `site_lon` and `boresight_deg`, or an id, to choose one"
                )
        return radars[best]

    def _heard(self, span: Span) -> tuple[float, Span]:
        """When it was last heard, and the span without the dwells of a clock that is far ahead."""
        if span.last_s < (ahead_s := time.time() + _MOST_AHEAD_S):
            return span.last_s, span
        latest = Selection(span.site, span.name, newest_first=True, fields=HEAD)
        if past := self._log.select(replace(latest, until=(ahead_s, ""))):
            return past[0].time_s, span._replace(last_s=past[0].time_s)
        return max(map(seen_s, self._log.select(latest)), default=0), span


def sectors_of(log: FixLog, radar: LoggedRadar) -> dict[str, Sector]:
    """By name, the most recently visited first."""
    recent = log.select(Selection(radar.sites, limit=RECENT_DWELLS, newest_first=True, fields=HEAD))
    sectors: dict[str, Sector] = {}
    for head in sorted(recent, key=seen_s, reverse=True):
        sector = sectors.setdefault(head.sector, Sector(head))
        sector.latest_fix = sector.latest_fix or (head if head.has_fix else None)
        sector.latest_ok = sector.latest_ok or (head if head.status == "ok" else None)
    return sectors


def seen_s(entry: LogEntry) -> float:
    """Its time, but no later than its arrival: a clock that is ahead must not hide a silence."""
    return min(entry.time_s, entry.arrival_s)


def _first_sites(spans: Iterable[Span]) -> dict[str, str]:
    """For each site in the log, the earliest from which it differs only by a receiver's jitter."""
    first: dict[str, str] = {}
    by_place: dict[tuple[bool, int], list[str]] = defaultdict(list)
    for site in dict.fromkeys(s.site for s in sorted(spans, key=lambda s: (s.first_s, s))):
        first[site] = site
        if site != NO_SITE:
            own, is_simulated = site_of(site), site.endswith(SIMULATED)
            row = round(own[0] / _JITTER_DEG[0])
            near = (other for step in (0, -1, 1) for other in by_place[is_simulated, row + step])
            first[site] = next((s for s in near if _offset(s, own, _JITTER_DEG) <= 1), site)
            by_place[is_simulated, row] += [site] * (first[site] == site)
    return first


def _offset(site: str, other: tuple[float, ...], units_deg: tuple[float, ...]) -> float:
    """The most by which latitude, longitude or boresight differ, each in its own unit."""
    triples = zip(site_of(site), other, units_deg, strict=True)
    return max(abs(math.remainder(a - b, 360)) / unit for a, b, unit in triples)
