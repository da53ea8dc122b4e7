"""The global search for F or for two hops, in the maps that the unmixer gives at first sight."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from coastlock.clutter.map import ClutterMap
from coastlock.dwell.types import SEA, Doubles, Dwell
from coastlock.earth.land_mask import LandMask
from coastlock.propagation.mirror import LOWEST_KM
from coastlock.registration.cells import RadarCells
from coastlock.registration.channel import Channel
from coastlock.registration.chart import Chart, search_window
from coastlock.registration.evidence import Classes
from coastlock.registration.multipath.mixed import F_PART
from coastlock.registration.multipath.unmixer import MIXED, Comparison, E, F, Reading
from coastlock.registration.multipath.ways import Way
from coastlock.registration.prior import heights_in_reach, prior_of
from coastlock.registration.refine import Matcher
from coastlock.registration.search import ACROSS_KM, STEP_KM, Tiles, candidates, starts_of

_MARGIN_KM = 3 * STEP_KM
_SEEN = 0.03  # the share of the echo from which a way's map counts in full
_MIXED_TRUST = 0.6  # the two mixed paths land apart, and one map stands for both


def chart_of(cells: RadarCells, land_mask: LandMask) -> Chart:
    """Of all that these cells can see, from E's height up."""
    along_km = np.array([LOWEST_KM, heights_in_reach(cells, "F")[1] + _MARGIN_KM])
    window = search_window(cells, along_km - cells.base_km.mean(), ACROSS_KM[[0, -1]])
    return Chart(cells, window, window.surface(cells.plane, land_mask) != SEA)


@dataclass(frozen=True)
class FirstSight:
    """What the unmixer makes of a dwell when only E has a place."""

    dwell: Dwell
    clutter_map: ClutterMap
    reading: Reading
    by_e: Way

    @cached_property
    def comparison(self) -> Comparison:
        return self.reading.compare({E: self.by_e.chart})

    def map_of(self, way: int) -> tuple[Doubles, Doubles]:
        """Its land shares, less their shrinkage towards a half, and their weights from 0 to 1."""
        mean, sureness = self.comparison.map_of(way)
        seen = (self.comparison.share[way] / _SEEN).clip(0, 1) * self.clutter_map.usable.ravel()
        return (0.5 + (mean - 0.5) / sureness.clip(0.3)).clip(0, 1), seen * sureness**2

    def search(self, way: int, matcher: Matcher) -> list[Way]:
        """The starts that may win, best first."""
        cells, field = matcher.cells, matcher.field
        assert isinstance(cells, RadarCells)
        prior = prior_of(self.dwell, self._channel(way), cells, field, cells.path.mode)
        along_km = np.arange(
            prior.reach_km[0] - 2 * STEP_KM, prior.reach_km[1] + _MARGIN_KM, STEP_KM
        )
        maps = [self.map_of(way), self.map_of(MIXED)][: 1 + (way == F)]
        measured = np.array([np.where(weight > 0.05, land, np.nan) for land, weight in maps])
        tiles = Tiles(cells, measured, self.clutter_map.usable.ravel(), along_km)
        costs = tiles.costs(matcher.chart, *maps[0])
        if way == F and maps[1][1].any():
            costs += _MIXED_TRUST * tiles.costs(matcher.chart, *maps[1], self.by_e.places, F_PART)
        starts = starts_of(tiles, costs, field, prior, candidates(tiles, costs, field, prior))
        return [Way(matcher, prior.families, start) for start in starts]

    def _channel(self, way: int) -> Channel | None:
        """The way's own power and shift."""
        share, usable = self.comparison.share[way], self.clutter_map.usable
        lit = usable & (share > _SEEN).reshape(usable.shape)
        if not lit.any():
            return None
        power = (self.reading.power * share).reshape(usable.shape)
        land = Classes(self.clutter_map).measured
        return Channel(power, self.reading.shift_hz(way), land, lit, self.by_e.cells.axes_km)
