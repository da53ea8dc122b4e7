"""The answers that come from the fix log. Each is a function of its entries alone."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, cast

import numpy as np

from coastlock.atlas import evidence, questions, table
from coastlock.atlas.biases import Biases, biases_of
from coastlock.atlas.database import Selection
from coastlock.atlas.entry import NO_SITE, LogEntry, iso_time, seconds_of, site_of, unpacked
from coastlock.atlas.evidence import Chosen, Visits
from coastlock.atlas.ionograms import Ionograms
from coastlock.atlas.log import FixLog
from coastlock.atlas.moment import FittedLayers, Moment, Points
from coastlock.atlas.observations import Observations
from coastlock.atlas.radars import LoggedRadar, Radars, sectors_of
from coastlock.atlas.rows import Page, Row, page_of, row_of
from coastlock.dwell.limits import check_limit
from coastlock.dwell.types import Doubles, RadarGeometry
from coastlock.earth.plane import Plane
from coastlock.errors import NotInLogError
from coastlock.propagation.paths import TOP_OF_E_KM

MOST_RADARS, MOST_SECTORS = 32, 64  # that are described at once

_CHOICE_STEP_S, _MOMENT_STEP_S = 30.0, 5.0  # how often the evidence is chosen, and evaluated
_HINT_LIFE_S = 3600.0
_ONLY_SIMULATED = "this answer rests on simulated dwells alone"


class Located(Points):
    """Points in both kinds of coordinates."""

    radar: Annotated[str, "Its name or id."]
    carrier_hz: Annotated[float, "As asked."]
    time: Annotated[str, "The time that the answer is for."]
    age_s: Annotated[float | None, "From `time` to the nearest fix; null if there is none."]
    warnings: Annotated[list[str], "Why some dwells may be missing, or that all are simulated."]


@dataclass(frozen=True, eq=False)
class _Context:
    """What the log holds for one radar, around one time."""

    radar: RadarGeometry
    fix_times_s: Doubles
    layers: FittedLayers
    visits: Visits


class Atlas:
    """Safe to share between threads."""

    def __init__(self, log: FixLog, stale_s: float = 600) -> None:
        self.log, self._stale_s = log, stale_s
        self._reader = evidence.Reader(log)
        self._radars = lru_cache(1)(lambda _: Radars(log))
        self._context = lru_cache(16)(self._gather)
        self._layers = lru_cache(16)(self._fit)
        self._ionograms = lru_cache(8)(
            lambda layers, visits, *when: layers["F"].ionograms(self._reader.echoes(visits), *when)
        )
        self._moment = lru_cache(16)(self._evaluate)
        self._biases = lru_cache(MOST_RADARS)(
            lambda *key: biases_of(self._reader.by_leg(*key[:2])["F"])
        )

    @property
    def radars(self) -> Radars:
        return self._radars(self.log.revision)

    @property
    def warnings(self) -> list[str]:
        found = [f"the fix log is down: {self.log.trouble}"] if self.log.trouble else []
        return found + ["a damaged fix log is still being recovered"] * self.log.is_recovering

    def locate(self, question: questions.Locate) -> Located:
        """Radar coordinates to the ground, or the reverse."""
        moment, setting = self._moment_for(question)
        from_ground = question.lat is not None
        pair = (
            (question.lat, question.lon)
            if from_ground
            else (question.range_km, question.azimuth_deg)
        )
        first, second = (np.array(values, float) for values in pair)
        points: Any = moment.locate(first, second, question.mode, from_ground=from_ground)
        return cast(Located, setting | points)

    def table(self, question: questions.Table) -> table.RegistrationTable:
        """Every mode over a grid."""
        q, (moment, setting) = question, self._moment_for(question)
        sectors = sectors_of(self.log, self._find(question)[0]).values()
        seen = [entry.radar() for entry in self._whole([s.latest for s in sectors][:MOST_SECTORS])]
        ranges, steers = np.array([[each.range_km, each.azimuth_deg] for each in seen]).swapaxes(
            0, 1
        )
        range_km = table.axis("range", (q.range_min_km, q.range_max_km), q.range_step_km, ranges)
        steer_deg = table.axis(
            "azimuth", (q.azimuth_min_deg, q.azimuth_max_deg), q.azimuth_step_deg, steers
        )
        modes = list[str](dict.fromkeys(q.mode)) or moment.modes
        shape = len(modes), len(range_km), len(steer_deg)
        check_limit(f"a table of {list(shape)}", math.prod(shape), questions.MOST_POINTS, "points")
        grid = [axis.ravel() for axis in np.meshgrid(range_km, steer_deg, indexing="ij")]
        found: list[Any] = [
            moment.locate(grid[0], grid[1], mode, from_ground=False) for mode in modes
        ]
        values = {name: np.reshape([each[name] for each in found], shape) for name in table.VALUES}
        return table.RegistrationTable(modes, range_km, steer_deg, values, setting)

    def fixes(self, question: questions.Fixes) -> Page:
        """One page of the log."""
        rows, cursor = page_of(self.log, self.radars, question)
        return Page(fixes=rows, next=cursor, warnings=self.warnings)

    def fix(self, entry_id: str) -> Row:
        """One row, with the geometry of its dwell and the solution of each mode."""
        found = self.log.select(Selection(id=entry_id))
        if not (found and self.log.is_sound(found[0])):
            raise NotInLogError("there is no such fix, or it is no longer kept")
        extra = {"geometry": unpacked(found[0].detail).get("radar"), "solutions": found[0].modes()}
        return row_of(found[0], self.radars) | extra

    def describe(self, name: str | None = None) -> list[dict[str, Any]]:
        """The most recently heard radars, or those of one name, with their sectors and biases."""
        radars = self.radars.by_site.values() if name is None else self.radars.called(name)
        return [self._described(radar) for radar in list(radars)[:MOST_RADARS]]

    def biases(self, radar: LoggedRadar) -> Biases:
        """Over the last week of its dwells."""
        if radar.site == NO_SITE:
            return biases_of(Observations.none())
        plane = _plane(radar.site)
        chosen = evidence.for_calibration(self.log, radar.sites, radar.last_s)
        near = (
            evidence.soundings_near(self.log, plane, head.time_s, 1, 1) for head, _ in chosen[::8]
        )
        soundings = tuple(dict.fromkeys(each for some in near for each in some))
        return self._biases(chosen + soundings, plane, self.log.failed_reads)

    def _described(self, radar: LoggedRadar) -> dict[str, Any]:
        def row(head: LogEntry | None) -> Row | None:
            return next((row_of(entry, self.radars) for entry in self._whole([head])), None)

        sectors = list(sectors_of(self.log, radar).items())[:MOST_SECTORS]
        latest = next(self._whole([sector.latest for _, sector in sectors]), None)
        geometry = latest.radar() if latest and radar.site != NO_SITE else None
        return {
            "id": radar.id,
            "names": sorted(radar.names),
            "is_simulated": radar.is_simulated,
            **{
                name: getattr(geometry, name, None)
                for name in ("site_lat", "site_lon", "boresight_deg")
            },
            "first_time": iso_time(radar.first_s),
            "last_time": iso_time(radar.last_s),
            **self.biases(radar),
            "sectors": [
                {
                    "sector": name,
                    "state": sector.state(time.time() - self._stale_s),
                    "age_s": sector.latest_fix
                    and round(abs(time.time() - sector.latest_fix.time_s), 3),
                    "latest": row(sector.latest),
                    "latest_fix": row(sector.latest_fix),
                }
                for name, sector in sorted(sectors, key=lambda pair: pair[0])
            ],
        }

    def _find(self, question: questions.Setting) -> tuple[LoggedRadar, float]:
        time_s = seconds_of(question.time) if question.time else time.time()
        try:
            return self.radars.find(question.radar, question.site, time_s), time_s
        except NotInLogError:
            if warnings := self.warnings:  # the radar may be in the part that cannot be read
                raise OSError(warnings[0]) from None
            raise

    def _moment_for(self, question: questions.Setting) -> tuple[Moment, dict[str, Any]]:
        revision = self.log.revision
        radar, time_s = self._find(question)
        choice_s = math.ceil(time_s / _CHOICE_STEP_S) * _CHOICE_STEP_S
        context = self._context(radar.sites, choice_s, revision)
        geometry = context.radar
        transmitter = (
            (question.tx_lat, question.tx_lon)
            if question.tx_lat is not None
            else geometry.transmitter
        )
        site = geometry.site_lat, geometry.site_lon, geometry.boresight_deg
        step_s = round(time_s / _MOMENT_STEP_S) * _MOMENT_STEP_S
        curves = self._ionograms(context.layers, context.visits, question.carrier_hz, choice_s)
        moment = self._moment(
            context.layers, curves, site, transmitter, question.carrier_hz, step_s
        )
        ages_s = np.abs(context.fix_times_s - time_s)
        return moment, {
            "radar": radar.id,
            "carrier_hz": question.carrier_hz,
            "time": iso_time(time_s),
            "age_s": round(float(ages_s.min()), 3) if len(ages_s) else None,
            "warnings": self.warnings + [_ONLY_SIMULATED] * radar.is_simulated,
        }

    def _gather(self, sites: tuple[str, ...], time_s: float, _revision: int) -> _Context:
        nearest = next(self._whole(self.log.around(Selection(sites, limit=4), time_s)), None)
        if nearest is None:
            raise NotInLogError("the fix log holds no readable dwell of this radar")
        fixes, plane = evidence.fixes_around(self.log, sites, time_s), _plane(sites[0])
        chosen = evidence.for_moment(fixes, time_s)
        has_hint = not chosen and abs(nearest.time_s - time_s) < _HINT_LIFE_S
        chosen += evidence.soundings_near(self.log, plane, time_s)
        layers = self._layers(chosen, plane, nearest if has_hint else None, self.log.failed_reads)
        visits = evidence.echoes_around(self.log, sites, time_s)
        return _Context(nearest.radar(), np.array([fix.time_s for fix in fixes]), layers, visits)

    def _fit(
        self, chosen: Chosen, plane: Plane, refusal: LogEntry | None, _failed_reads: int
    ) -> FittedLayers:
        """With no fix, the operator's own height in the nearest dwell serves as a sounding."""
        seen = self._reader.by_leg(chosen, plane)
        if (
            refusal
            and not len(seen["F"])
            and (carrier_hz := unpacked(refusal.summary)["carrier_hz"])
        ):
            radar = refusal.radar()
            if (radar.virtual_height_km or 0) > TOP_OF_E_KM:
                seen["F"] = Observations.of_hint(radar, refusal.time_s, carrier_hz)
        return FittedLayers(seen)

    def _evaluate(
        self,
        layers: FittedLayers,
        ionograms: Ionograms | None,
        site: tuple[float, float, float],
        transmitter: Any,
        carrier_hz: float,
        time_s: float,
    ) -> Moment:
        radar = RadarGeometry(*site, np.zeros(1), np.zeros(1), transmitter=transmitter)
        return Moment(radar, carrier_hz, time_s, layers, ionograms)

    def _whole(self, heads: Any) -> Iterator[LogEntry]:
        return (entry for head in heads if head and (entry := self.log.whole(head)))


def _plane(site: str) -> Plane:
    return Plane(*site_of(site))
