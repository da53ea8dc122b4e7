"""The accounts of a dwell by E and F together, and by two hops beside one."""

from dataclasses import dataclass, replace

import numpy as np

from coastlock.clutter.map import ClutterMap
from coastlock.dwell.types import SEA, Doubles, Dwell
from coastlock.earth.land_mask import LandMask
from coastlock.propagation.mirror import LOWEST_KM, Mirror
from coastlock.propagation.paths import E_HEIGHT_KM
from coastlock.registration.cells import RadarCells
from coastlock.registration.channel import Channel
from coastlock.registration.chart import Chart, search_window
from coastlock.registration.evidence import Classes
from coastlock.registration.field import Field
from coastlock.registration.multipath.fit import Fitter
from coastlock.registration.multipath.layers import F_PART, Layers
from coastlock.registration.multipath.search import search
from coastlock.registration.multipath.shares import Chains, Shares
from coastlock.registration.multipath.verdict import Account
from coastlock.registration.one_mode import Matched
from coastlock.registration.prior import Prior, prior_of
from coastlock.registration.search import ACROSS_KM, STEP_KM

_LOWEST_F_KM = 160.0
# One hop's shallower ray turns so far below the lowest of two hops', and below their mean.
_ONE_HOP_LOWER_KM = 27.0, 40.0
_LAST_STEPS = 3


@dataclass(frozen=True)
class Survey:
    """What any match of these cells needs."""

    cells: RadarCells
    field: Field
    prior: Prior
    chart: Chart

    @classmethod
    def of(
        cls, dwell: Dwell, cells: RadarCells, clutter_map: ClutterMap, land_mask: LandMask
    ) -> "Survey | None":
        """None where no coast is in reach."""
        field, classes = Field(cells), Classes(clutter_map)
        channel = Channel(clutter_map, classes, cells.axes_km)
        prior = prior_of(dwell, channel, cells, field, cells.path.mode)
        reach_km = np.array([LOWEST_KM - cells.base_km.mean(), prior.reach_km[1] + 2 * STEP_KM])
        window = search_window(cells, reach_km, ACROSS_KM[[0, -1]])
        land = window.surface(cells.plane, land_mask) != SEA
        has_coast = land.any() and not land.all()
        return cls(cells, field, prior, Chart(cells, window, land)) if has_coast else None

    @property
    def along_km(self) -> Doubles:
        """Those at which the F layer is looked for."""
        low_km, high_km = _LOWEST_F_KM - self.cells.base_km.mean(), self.prior.reach_km[1]
        return np.arange(low_km, high_km + 2 * STEP_KM, STEP_KM)

    @property
    def reaches_f(self) -> bool:
        return bool(self.cells.base_km.mean() + self.prior.reach_km[1] > _LOWEST_F_KM)

    def fitter(self, chains: Chains, low_km: float) -> Fitter:
        low = RadarCells(Mirror(self.cells.path.radar, mode=chains.pair.names[0]))
        return Fitter(Layers(chains.pair, low, self.cells, self.field, low_km), chains, self.chart)


def glance(by_f: Matched, chains: Chains) -> Shares:
    """The shares if F is where it matched alone, and E at its usual height."""
    matcher, places = by_f.correction.matcher, by_f.correction.places
    cells = matcher.cells
    assert isinstance(cells, RadarCells)
    by_e = cells.place(cells.every, E_HEIGHT_KM - cells.base_km, 0.0)
    grounds = by_e, by_e + F_PART * (places - by_e)
    land = [matcher.chart.share(cells.every, ground)[0] for ground in grounds]
    return chains.shares(np.array([*land, by_f.correction.match.share]))


def by_e_and_f(survey: Survey, chains: Chains, by_f: Matched | None) -> Account:
    """`by_f` is the match of F alone, if it fitted."""
    alone = by_f.correction.match.coefficients if by_f else None
    fitter = survey.fitter(chains, E_HEIGHT_KM)
    return Account(fitter, search(fitter, survey.prior, survey.along_km, alone))


def by_hops(survey: Survey, chains: Chains) -> Account:
    """One hop's height follows from that of two, so it is first guessed and then set again."""
    cells = survey.cells
    fitter = survey.fitter(chains, cells.base_km.mean() - _ONE_HOP_LOWER_KM[1])
    best, *rivals = search(fitter, survey.prior, survey.along_km, None)
    heights_km = cells.base_km + survey.field.at(cells.every, best.state.coefficients)[0]
    low_km = np.quantile(heights_km, 0.1) - _ONE_HOP_LOWER_KM[0]
    layers = Layers(chains.pair, fitter.layers.low, cells, survey.field, low_km)
    fitter = replace(fitter, layers=layers)
    start = fitter.look(best.state.coefficients)
    return Account(fitter, [fitter.refine(start, best.posterior.families, _LAST_STEPS), *rivals])
