"""The radars that have dwells in the fix log, and the state of each one's sectors."""

import hmac
import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from coastlock.atlas.database import Selection, Span
from coastlock.atlas.entry import HEAD, NO_SITE, SIMULATED, Entry, site_of
from coastlock.atlas.log import FixLog
from coastlock.dwell.names import shown
from coastlock.errors import InputError, NotInLogError

State = Literal["locked", "holding", "stale", "unlocked"]

RECENT_DWELLS = 2000  # a radar's sectors are those that so many of its latest dwells visited
_SAME_SITE_DEG, _SAME_BORESIGHT_DEG = 0.01, 0.06  # a request may round what the dwells gave


@dataclass(frozen=True)
class Radar:
    """One receiving array: a site and a boresight. Simulated dwells make one of their own."""

    id: str  # its profile's name, or else opaque
    opaque_id: str
    site: str
    names: frozenset[str]
    first_s: float
    last_s: float

    @property
    def is_simulated(self) -> bool:
        return self.site.endswith(SIMULATED)

    def offset(self, lat: float, lon: float, boresight_deg: float) -> float:
        """How far these are from its own, where 1 is the most that still means this radar."""
        if self.site == NO_SITE:
            return math.inf
        given = zip(site_of(self.site), (lat, lon, boresight_deg), strict=True)
        north, east, turn = (abs(math.remainder(own - other, 360)) for own, other in given)
        return max(north / _SAME_SITE_DEG, east / _SAME_SITE_DEG, turn / _SAME_BORESIGHT_DEG)


@dataclass
class Sector:
    """The heads of its latest dwell, latest fix and latest `ok` fix."""

    latest: Entry
    latest_fix: Entry | None = None
    latest_ok: Entry | None = None

    def state(self, stale_before_s: float) -> State:
        if self.latest_ok is None:
            return "unlocked"
        if seen_s(self.latest_ok) < stale_before_s:
            return "stale"
        return "locked" if self.latest is self.latest_ok else "holding"


class Radars:
    """Those of one revision of the log, the most recently heard first."""

    def __init__(self, spans: Iterable[Span], salt: str) -> None:
        by_site: dict[str, list[Span]] = defaultdict(list)
        for span in sorted(spans, key=lambda span: (-span.last_s, span)):
            by_site[span.site].append(span)
        self.by_site: dict[str, Radar] = {}
        taken = {""}
        for site, own in by_site.items():
            # A plain hash would give the site away to anyone who tried the likely ones.
            opaque = "radar-" + hmac.new(salt.encode(), site.encode(), "sha256").hexdigest()[:8]
            free = [span.name for span in own if span.name not in taken and site != NO_SITE]
            taken.add(name := next(iter(free), opaque))
            names, first_s = frozenset(s.name for s in own) - {""}, min(s.first_s for s in own)
            self.by_site[site] = Radar(name, opaque, site, names, first_s, own[0].last_s)

    def called(self, name: str) -> list[Radar]:
        """A profile may have served several arrays, or one whose boresight was then corrected."""
        return [r for r in self.by_site.values() if name in r.names or name == r.opaque_id]

    def find(
        self, name: str | None, site: tuple[float, float, float] | None, time_s: float
    ) -> Radar:
        """The one that a request means by its name or id, by its site, or by both."""
        radars = list(self.by_site.values()) if name is None else self.called(name)
        if site is not None:
            there = (r for r in radars if r.offset(*site) <= 1)
            radars = sorted(there, key=lambda r: (r.is_simulated, r.offset(*site)))[:1]
        if not radars:
            which = " at this site and boresight" if site else ""
            which += "" if name is None else f" called '{shown(name)}'"
            raise NotInLogError(f"the fix log holds no dwell of a radar{which}")
        best, *others = sorted(
            radars, key=lambda r: (r.site == NO_SITE, max(r.first_s - time_s, time_s - r.last_s, 0))
        )
        if best.site == NO_SITE:
            raise InputError(
                "this radar's dwells gave their own `lat` and `lon`; placing other points needs "
                "dwells with `site_lat`, `site_lon`, `boresight_deg`, `range_km` and `azimuth_deg`"
            )
        if any(_are_concurrent(best, other, time_s) for other in others):
            raise InputError(
                "dwells came from several sites or boresights at about that time; "
                "expected `site_lat`, `site_lon` and `boresight_deg`, or an id, to choose one"
            )
        return best


def sectors_of(log: FixLog, radar: Radar) -> dict[str, Sector]:
    """By name, the most recently visited first."""
    recent = log.select(Selection(radar.site, limit=RECENT_DWELLS, newest_first=True, fields=HEAD))
    sectors: dict[str, Sector] = {}
    for head in sorted(recent, key=seen_s, reverse=True):
        sector = sectors.setdefault(head.sector, Sector(head))
        sector.latest_fix = sector.latest_fix or (head if head.has_fix else None)
        sector.latest_ok = sector.latest_ok or (head if head.status == "ok" else None)
    return sectors


def seen_s(entry: Entry) -> float:
    """Its time, but no later than its arrival: a clock that is ahead must not hide a silence."""
    return min(entry.time_s, entry.arrival_s)


def _are_concurrent(best: Radar, other: Radar, time_s: float) -> bool:
    overlap = other.first_s <= best.last_s and best.first_s <= other.last_s
    moment_s = min(max(time_s, best.first_s), best.last_s)
    return (
        other.site != NO_SITE and overlap and other.first_s - 3600 < moment_s < other.last_s + 3600
    )
