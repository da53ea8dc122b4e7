"""Each way that an echo may come by: where it is thought to land, and what was expected of that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from coastlock.clutter.map import ClutterMap
from coastlock.dwell.types import Doubles
from coastlock.earth.plane import Points
from coastlock.propagation.mirror import Mirror
from coastlock.registration.cells import RadarCells
from coastlock.registration.departures import Structure, covariance_of
from coastlock.registration.mixture import Family, Posterior
from coastlock.registration.one_mode import by_line_powers
from coastlock.registration.refine import Match, Matcher

# The odds of each, its mean `along`, and its departures from that.
# Sporadic E is nearly level. The others allow for an error in the radar's boresight or delay.
_BY_E = (
    (0.85, (Structure(7, 1.0, 0, 6000, 6000), Structure(2.0, 0.5, 0, 600, 600))),
    (0.13, (Structure(16, 10, 0, 6000, 6000), Structure(3.0, 1.5, 0, 600, 600))),
    (0.02, (Structure(20, 30, 0, 6000, 6000), Structure(3.0, 1.5, 0, 600, 600))),
)
_BY_ONE_HOP = (
    (0.6, (Structure(14, 6, 0, 1500, 1500), Structure(2.0, 2.0, 0, 300, 300))),
    (0.4, (Structure(28, 12, 0, 1200, 1500), Structure(6.0, 4.0, 0, 300, 300))),
)
_ONE_HOP_LOWER_KM = 27.0  # its shallower ray turns so far below the lowest of two hops'


class Change(NamedTuple):
    """What a `Comparison` asks of one chart; all [cell]."""

    gradient: Points  # of the chart's land share, by the place of the way that is to move
    land: Doubles
    weight: Doubles
    sway: Doubles


@dataclass(frozen=True)
class Way:
    """Arrays are [cell]."""

    matcher: Matcher
    families: Sequence[Family]
    coefficients: Doubles
    posterior: Posterior | None = None  # once it has taken a step
    moved_km: float = np.inf  # by that step, where its coast was seen

    @property
    def cells(self) -> RadarCells:
        assert isinstance(self.matcher.cells, RadarCells)
        return self.matcher.cells

    @cached_property
    def fields(self) -> tuple[Doubles, Doubles]:
        """`along` and `across`."""
        return self.matcher.field.at(self.cells.every, self.coefficients)

    @cached_property
    def ground(self) -> tuple[Points, Points]:
        """As `Cells.rates` gives them."""
        return self.cells.rates(self.cells.every, *self.fields)

    @property
    def places(self) -> Points:
        return self.ground[0]

    @cached_property
    def land(self) -> tuple[Doubles, Points]:
        """The chart's share, and its gradient."""
        return self.matcher.chart.share(self.cells.every, self.places)

    @property
    def height_km(self) -> float:
        """The mean over the dwell."""
        return float(np.mean(self.cells.base_km + self.fields[0]))

    @property
    def chart(self) -> tuple[Doubles, float]:
        """As `Reading.compare` takes it."""
        return self.land[0], float(np.mean(self.cells.range_km - np.abs(self.places)))

    @property
    def match(self) -> Match:
        assert self.posterior is not None
        return Match(self.coefficients, self.posterior, *self.land)

    def stepped(self, changes: Sequence[Change]) -> "Way":
        """After one step of Gauss-Newton."""
        posterior = Posterior(self.families, self.coefficients, *self._likelihood(changes))
        step = np.array(self.matcher.field.at(self.cells.every, posterior.mean - self.coefficients))
        seen = sum(change.weight * np.abs(change.gradient) ** 2 for change in changes)
        moves_km = np.abs((step * self.ground[1]).sum(axis=0))
        moved_km = np.sqrt(np.sum(seen * moves_km**2) / (np.sum(seen) + 1e-3))
        return replace(self, coefficients=posterior.mean, posterior=posterior, moved_km=moved_km)

    def sharpened(self, changes: Sequence[Change], own_map: ClutterMap) -> "Way":
        """Matched as one mode is, in the usable cells of a map. `changes` speak for the rest."""
        match = by_line_powers(self.matcher, self.match, own_map, self._likelihood(changes))
        return replace(self, coefficients=match.coefficients, posterior=match.posterior)

    def _likelihood(self, changes: Sequence[Change]) -> tuple[Doubles, Doubles]:
        """Its logarithm's curvature and slope."""
        field = self.matcher.field
        gradient, land, weight, sway = map(np.array, zip(*changes, strict=True))
        slopes = (self.ground[1] * gradient[:, None].conj()).real
        information = sum(map(field.gram, slopes * np.sqrt(weight[:, None])))
        force, coupling = field.total(np.einsum("rfc,krc->kfc", slopes, weight * [land, sway]))
        # The error in the land's level is one more unknown, which is eliminated first.
        stiffness = 1 + np.vdot(weight * sway, sway)
        return (
            information - np.outer(coupling, coupling) / stiffness,
            force - coupling * np.vdot(weight * sway, land) / stiffness,
        )


def by_e(matcher: Matcher, push_km: float) -> Way:
    """Starting at its usual height. `matcher` is that of one hop by F."""
    assert isinstance(matcher.cells, RadarCells)
    cells = RadarCells(Mirror(matcher.cells.path.radar, mode="E"))
    way = _level(replace(matcher, cells=cells), 0.0, _BY_E)
    return replace(way, coefficients=matcher.field.of(0, 0, push_km))


def beneath(two_hops: Way, matcher: Matcher) -> Way:
    """One hop, off the layer that turns these two."""
    assert isinstance(matcher.cells, RadarCells)
    lowest_km = np.quantile(two_hops.cells.base_km + two_hops.fields[0], 0.1)
    along_km = lowest_km - _ONE_HOP_LOWER_KM - matcher.cells.base_km.mean()
    return _level(matcher, along_km, _BY_ONE_HOP)


def _level(
    matcher: Matcher, along_km: float, kinds: Sequence[tuple[float, Sequence[Structure]]]
) -> Way:
    field = matcher.field
    means = np.full((1, len(field.curve_km)), along_km)
    families = [
        Family(np.log([odds]), means, covariance_of(field, *parts)) for odds, parts in kinds
    ]
    return Way(matcher, families, field.of(along_km, 0, 0))
