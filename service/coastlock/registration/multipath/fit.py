"""All ways fitted together: the unmixer compares their charts, and Gauss-Newton moves them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from coastlock.clutter.map import ClutterMap
from coastlock.dwell.types import Doubles
from coastlock.registration.multipath.mixed import F_PART, Mixed
from coastlock.registration.multipath.unmixer import MIXED, TWO_HOPS, Comparison, E, F, Reading
from coastlock.registration.multipath.ways import Change, Way
from coastlock.registration.refine import is_coast

_SETTLED_KM = 2.5
_MOSTLY, _PURE = 0.5, 0.8  # of a cell's echo, and of the echo at the way's own shift
_FEWEST_COAST_CELLS = 15


@dataclass(frozen=True)
class Fit:
    """The ways are E, and F or two hops or both."""

    ways: Mapping[int, Way]
    comparison: Comparison | None = None  # by which they took their last step

    @cached_property
    def mixed(self) -> Mixed:
        return Mixed.of(self.ways[E], self.ways[F])

    @cached_property
    def doubt(self) -> float:
        """The part of the echo whose chart is likely to be wrong, or that has none."""
        assert self.comparison is not None
        share, charted = self.comparison.share, list(self._charts)
        return float(1 - (share[charted] * (1 - self.comparison.wrong[charted])).sum(axis=0).mean())

    def settled(self, reading: Reading, most_steps: int) -> "Fit":
        fit = self
        for _ in range(most_steps):
            if all(way.moved_km < _SETTLED_KM for way in fit.ways.values()):
                break
            found = reading.compare(fit._charts)
            ways: dict[int, Way] = {}
            for k, way in sorted(fit.ways.items()):
                ways[k] = way.stepped(fit._changes(found, k, ways.get(E)))
            fit = Fit(ways, found)
        return fit

    def sharpened(self, reading: Reading, clutter_map: ClutterMap) -> "Fit":
        """Where one way has most of the echo, the map and the lines place its coast more finely
        than the unmixer does."""
        found, usable = reading.compare(self._charts), clutter_map.usable
        ways: dict[int, Way] = {}
        for k, way in sorted(self.ways.items()):
            own, *mixed = self._changes(found, k, ways.get(E))
            pure = (found.share[k] > _MOSTLY) & (found.part[k] > _PURE) & usable.ravel()
            if k == E or np.count_nonzero(pure & is_coast(way.land[0])) < _FEWEST_COAST_CELLS:
                ways[k] = way.stepped([own, *mixed])
            else:
                own_map = replace(clutter_map, usable=pure.reshape(usable.shape))
                ways[k] = way.sharpened([own._replace(weight=own.weight * ~pure), *mixed], own_map)
        return Fit(ways, found)

    @cached_property
    def _charts(self) -> dict[int, tuple[Doubles, float]]:
        charts = {k: way.chart for k, way in self.ways.items()}
        if F in charts:
            charts[MIXED] = (
                self.mixed.land.mean(axis=0),
                (1 - F_PART) * charts[E][1] + F_PART * charts[F][1],
            )
        return charts

    def _changes(self, found: Comparison, k: int, moved_e: Way | None) -> list[Change]:
        """E moves first. The mixed paths' coast speaks for it only as far as F's own coast has
        placed F, and what E's move leaves of it is F's."""
        weight = found.weight * (1 - found.wrong)
        changes = [Change(self.ways[k].land[1], found.change[k], weight[k], found.sway[k])]
        if k == TWO_HOPS or F not in self.ways:
            return changes
        by_e, by_f = self.mixed.gradients_by_layer()
        mixed = Change(by_f, found.change[MIXED], weight[MIXED], found.sway[MIXED])
        if moved_e:
            explained = ((moved_e.places - self.ways[E].places) * by_e.conj()).real
            return [*changes, mixed._replace(land=mixed.land - explained)]
        own, shared = (
            weight[F] @ np.abs(self.ways[F].land[1]) ** 2,
            mixed.weight @ np.abs(by_f) ** 2,
        )
        return [
            *changes,
            mixed._replace(gradient=by_e, weight=mixed.weight * own / (own + shared + 1e-6)),
        ]
