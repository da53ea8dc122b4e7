"""Which entries of the log an estimate rests on. The choice depends on their times alone."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from coastlock.atlas.covariance import LEGS
from coastlock.atlas.database import Selection
from coastlock.atlas.echo import Echo
from coastlock.atlas.entry import HEAD, SOUNDING, LogEntry, unpacked
from coastlock.atlas.log import FixLog
from coastlock.atlas.observations import Observations
from coastlock.atlas.soundings import Sounding
from coastlock.earth.plane import Plane
from coastlock.propagation.paths import MODES

log = logging.getLogger(__name__)

WINDOW_S = 6 * 3600.0  # beyond which a fix says nothing of the moment

Chosen = tuple[tuple[LogEntry, int], ...]  # heads, each with the number of points to take from it
Visits = tuple[tuple[LogEntry, ...], ...]  # heads, by sector, the nearest first

_FIXES = "ok", "partial"
_EACH_SIDE = 1500
_VISITS = frozenset(round(1.5**n) - 1 for n in range(20))  # of a sector, counted from the nearest
_POINTS, _POINTS_OF_NEAREST, _MOST_OF_ONE, _FEW_POINTS = 220, 130, 60, 8
_ECHOES_EACH_SIDE, _ECHO_SECTORS, _ECHO_VISITS, _ECHO_WINDOW_S = 60, 16, 3, 3600.0
_STATION_REACH_KM, _SOUNDINGS_EACH_SIDE = 3000.0, 300
_CALIBRATION_POINTS = 30  # of which the surest are averaged
_SLOTS, _SHORTEST_SLOT_S, _CALIBRATION_S = 96, 64.0, 7 * 86400.0


def fixes_around(fix_log: FixLog, sites: tuple[str, ...], time_s: float) -> list[LogEntry]:
    """Their heads, the nearest first."""
    return fix_log.around(Selection(sites, statuses=_FIXES, limit=_EACH_SIDE), time_s)


def for_moment(fixes: Sequence[LogEntry], time_s: float) -> Chosen:
    """Of fixes in order of nearness: each sector's nearest in detail, then ever fewer."""
    visits, ranked = Counter[str](), []
    for head in _once(fixes):
        if abs(head.time_s - time_s) < WINDOW_S:
            if visits[head.sector] in _VISITS:
                ranked.append((visits[head.sector], head))
            visits[head.sector] += 1
    most = int(np.clip(_POINTS_OF_NEAREST // max(1, len(visits)), _FEW_POINTS, _MOST_OF_ONE))
    chosen, left = [], _POINTS
    for visit, head in sorted(ranked, key=lambda pair: pair[0]):
        points = _FEW_POINTS if visit else most
        if (left := left - points) >= 0:
            chosen.append((head, points))
    return _in_order(chosen)


def echoes_around(fix_log: FixLog, sites: tuple[str, ...], time_s: float) -> Visits:
    """Each sector's nearest few dwells, refused ones too."""
    visits: dict[str, list[LogEntry]] = {}
    for head in _once(fix_log.around(Selection(sites, limit=_ECHOES_EACH_SIDE), time_s)):
        if abs(head.time_s - time_s) < _ECHO_WINDOW_S:
            visits.setdefault(head.sector, []).append(head._replace(summary=b"", detail=b""))
    return tuple(
        tuple(visits[sector][:_ECHO_VISITS]) for sector in sorted([*visits][:_ECHO_SECTORS])
    )


def soundings_near(
    fix_log: FixLog, plane: Plane, time_s: float, stations: int = 3, each: int = 2
) -> Chosen:
    """The nearest in time, from each of the stations that are nearest to where the rays turn."""
    heads = fix_log.around(Selection(SOUNDING, limit=_SOUNDINGS_EACH_SIDE), time_s)
    by_station: dict[str, list[LogEntry]] = {}
    for head in _once([head for head in heads if abs(head.time_s - time_s) < WINDOW_S]):
        by_station.setdefault(head.sector, []).append(head)
    away_km = {
        place: abs(complex(plane.from_lat_lon(*map(float, place.split()))) - 800)
        for place in by_station
    }
    near = sorted((km, place) for place, km in away_km.items() if km < _STATION_REACH_KM)
    return _in_order(
        [(head, 0) for _, place in near[:stations] for head in by_station[place][:each]]
    )


def for_calibration(fix_log: FixLog, sites: tuple[str, ...], last_s: float) -> Chosen:
    """One `ok` fix from each slot of the radar's last week, with its sectors taking turns."""
    week = Selection(sites, since=(last_s - _CALIBRATION_S, ""), fields=HEAD)
    first_s = min([last_s, *(head.time_s for head in fix_log.select(week))])
    slot_s = max(_SHORTEST_SLOT_S, 2 ** np.ceil(np.log2((last_s - first_s + 1) / _SLOTS)))
    visits, chosen = Counter[str](), []
    for start_s in np.arange(first_s // slot_s * slot_s, last_s + 1e-3, slot_s).tolist():
        slot = Selection(sites, statuses=("ok",), since=(start_s, ""), until=(start_s + slot_s, ""))
        if heads := fix_log.select(replace(slot, limit=8, fields=HEAD)):
            chosen.append(head := min(heads, key=lambda e: (visits[e.sector], e.time_s, e.digest)))
            visits[head.sector] += 1
    return _in_order([(head, _CALIBRATION_POINTS) for head in _once(chosen)])


class Reader:
    """Turns chosen entries into observations, and remembers the latest of those."""

    def __init__(self, fix_log: FixLog) -> None:
        self._log = fix_log
        self._of_entry = lru_cache(2048)(self._read_or_skip)
        self._echo = lru_cache(256)(self._read_echo)

    def echoes(self, visits: Visits) -> list[Echo]:
        """One for each sector that shows one."""
        failed_reads = self._log.failed_reads
        found = ([e for head in own if (e := self._echo(head, failed_reads))] for own in visits)
        return [own[0].averaged_with(own[1:]) for own in found if own]

    def by_leg(self, chosen: Chosen, plane: Plane) -> dict[str, Observations]:
        """Every leg has some, though they may be of no points."""
        parts = {leg: [Observations.none()] for leg in LEGS}
        sectors = sorted({head.sector for head, _ in chosen})
        for source, (head, points) in enumerate(chosen):
            for leg, part in self._of_entry(head, points, plane, self._log.failed_reads):
                each = np.ones(len(part))
                parts[leg].append(
                    replace(part, source=source * each, sector=sectors.index(head.sector) * each)
                )
        return {leg: Observations.joined(own) for leg, own in parts.items()}

    def _read_echo(self, head: LogEntry, _failed_reads: int) -> Echo | None:
        entry = self._log.whole(head)
        return Echo.of(entry) if entry else None

    def _read_or_skip(
        self, head: LogEntry, points: int, plane: Plane, _failed_reads: int
    ) -> list[tuple[str, Observations]]:
        """One unusable entry must not cost a radar its correction for hours."""
        try:
            return list(self._read(head, points, plane))
        except (ValueError, KeyError):  # the cause could quote a site
            log.error("an entry of the fix log cannot be used", extra={"id": head.id})
            return []

    def _read(
        self, head: LogEntry, points: int, plane: Plane
    ) -> Iterator[tuple[str, Observations]]:
        if (entry := self._log.whole(head)) is None:
            return
        summary = unpacked(entry.summary)
        if entry.site == SOUNDING:
            sounding = Sounding.model_validate(summary)
            yield from ((leg, sounding.observations(plane, leg)) for leg in ("E", "F"))
        elif carrier_hz := summary["carrier_hz"]:
            for rank, (reach, solution) in enumerate(entry.solutions()):
                count = max(points // (1 + 2 * rank), _FEW_POINTS // 2)
                seen = Observations.of_solution(solution, reach, entry.time_s, carrier_hz, count)
                yield MODES[solution.mode].leg, seen


def _once(heads: Sequence[LogEntry]) -> list[LogEntry]:
    """A dwell that was sent again counts only where it first stood."""
    first = {e.digest: e for e in sorted(heads, key=lambda e: (e.time_s, e.id), reverse=True)}
    return [head for head in heads if first[head.digest] is head]


def _in_order(chosen: list[tuple[LogEntry, int]]) -> Chosen:
    return tuple(
        sorted(
            ((e._replace(summary=b"", detail=b""), n) for e, n in chosen),
            key=lambda pair: (pair[0].time_s, pair[0].digest),
        )
    )
