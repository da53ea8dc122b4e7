"""The fix of each mode that a fit of several ways gives, and the signs of how far to trust it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from coastlock.dwell.types import Doubles, Positions
from coastlock.earth.plane import Points
from coastlock.registration import verdict
from coastlock.registration.cells import Indices
from coastlock.registration.evidence import Classes
from coastlock.registration.fix import Correction, Fix
from coastlock.registration.fix_fields import Registration
from coastlock.registration.modes import ModeFix
from coastlock.registration.multipath.fit import Fit
from coastlock.registration.multipath.mixed import F_PART
from coastlock.registration.multipath.risk import Signs
from coastlock.registration.multipath.search import FirstSight
from coastlock.registration.multipath.unmixer import MIXED, TWO_HOPS, WAYS, E, F
from coastlock.registration.one_mode import WIDEST_PUSH_KM
from coastlock.registration.prior import heights_in_reach
from coastlock.registration.refine import coast_weights, is_coast

# The share of the echo that a mode needs to be named, to reach a cell, and to show its coast there.
_NAMED, _REACHES, _SEEN = 0.03, 0.004, 0.03
CONTENDS = 0.1  # the chance of being the strongest
_FEWEST_COAST_CELLS = 20
_SHOWING_CELLS, _APART = 6.0, 0.8  # whole cells' worth of echo; the part of the echo at its shift
_PURE, _DENYING, _DENYING_CELLS = 0.8, 0.02, 8  # a share of the echo; a part and a count of cells
_INFLATION, _EVENING = 1.3, 0.2
_WRONG, _WRONG_SIGMA_KM, _NOT_E_KM = 0.4, 25.0, 450.0
_OK_RADIUS_KM = 16.0
_MIXED_ERROR_KM, _BEYOND_REACH_KM = 3.0, 15.0
# How far each of the ways may land from the others, for where it has no place of its own.
UNFITTED_KM = 220.0, 120.0, 220.0, 450.0, 220.0
_UNDOMINATED = 0.03  # the weight of a cell that no path dominates
_RIVAL_DOUBT = 0.04  # by which a rival falls behind for each factor of e in its odds
_STATUSES = "refused", "partial", "ok"


class Account:
    """A fit and its rivals, seen on the ground."""

    def __init__(self, first: FirstSight, fit: Fit, rivals: Sequence[Fit]) -> None:
        assert fit.comparison is not None
        self.first, self.fit, self.rivals, self.found = first, fit, rivals, fit.comparison
        self.usable, self.grid = first.clutter_map.usable.ravel(), first.clutter_map.usable.shape

    @cached_property
    def places(self) -> Points:
        """[cell]: by the way that each is given to."""
        return _placed(self.fit)

    @cached_property
    def shares(self) -> Doubles:
        """[way]: its mean share of the usable cells' echo."""
        return np.asarray(self.found.share[:, self.usable].mean(axis=1))

    @cached_property
    def signs(self) -> Signs:
        found, places = self.found, _places(self.fit)
        ways, chosen = list(places), _chosen(self.fit)
        stakes = (found.dominates + _UNDOMINATED * found.leads) * self.usable
        dominated, stakes = stakes.sum() / self.usable.sum(), stakes / stakes.sum()
        weight, here = stakes.sum(axis=0), self.places
        gaps_km = [
            np.abs(places[k] - here) if k in places else UNFITTED_KM[k] for k in range(len(WAYS))
        ]
        radii_km = [self._corrections[F if k == MIXED else k].own_radius_km for k in ways]
        rival_km = 0.0
        for other in self.rivals:
            odds = np.exp((self.fit.doubt - other.doubt) / _RIVAL_DOUBT)
            rival_km += odds / (1 + odds) * weight @ np.abs(_placed(other) - here)
        return Signs(
            radius_km=weight @ np.choose(chosen, radii_km),
            mistaken_km=sum(np.sum(part * km) for part, km in zip(stakes, gaps_km, strict=True)),
            rival_km=rival_km,
            wrong=weight @ np.choose(chosen, found.wrong[ways]),
            dominated=dominated,
            prior_cost=max(way.match.posterior.prior_cost for way in self.fit.ways.values()),
            by_hops=float(found.leads[TWO_HOPS] @ weight),
        )

    @cached_property
    def shows_e(self) -> bool:
        """Whether E or the mixed paths are heard on ground or at a shift of their own, and not
        merely thought likely from the range and the power."""
        if F not in self.fit.ways:
            return True
        share, by_f = self.found.share[[E, MIXED]] * self.usable, self.fit.ways[F].land[0]
        differ = np.abs([self.fit.ways[E].land[0], self.fit.mixed.land.mean(axis=0)] - by_f) > 0.8
        is_apart = self.found.part[[E, MIXED]] > np.maximum(_APART, share + 1 - _APART)
        apart = np.sum(share * is_apart) / self.usable.sum()
        return bool(np.sum(share * differ) > _SHOWING_CELLS or apart > _NAMED)

    def modes(self, nominal: Positions) -> list[ModeFix]:
        """Those that may be there; none if none has a fix, or if E is only a guess."""
        found, ways = self.found, self.fit.ways
        contends = found.leads > CONTENDS
        is_named = self.shares > _NAMED
        is_named[[E, MIXED]] &= self.shows_e
        given = found.claims[:, self.usable].argmax(axis=0)
        is_named[given] = True
        is_named &= [k in _places(self.fit) for k in range(len(WAYS))]
        is_named[[E, F]] |= is_named[MIXED]
        unfitted_km = [UNFITTED_KM[k] * contends[k] for k in np.flatnonzero(~is_named)]
        least_km = np.max(unfitted_km, axis=0).reshape(self.grid)
        fixes = {k: self._fix(k, nominal).widened(least_km) for k in ways if is_named[k]}
        if all(fix.status == "refused" for fix in fixes.values()):
            return []
        if E in fixes:
            if self._map_denies_e or (fixes[E].status == "refused" and self._e_is_lone(given)):
                return []
            # E's height hardly varies, so where its chart is wrong the layer may be another.
            fixes[E] = fixes[E].widened(_NOT_E_KM * (found.wrong[E] > _WRONG).reshape(self.grid))
        parts = [(WAYS[k], fix, k, found.share[k], ways[k].land[0]) for k, fix in fixes.items()]
        for leg, name in enumerate(("EF", "FE") if is_named[MIXED] else ()):
            fix = self._mixed(fixes[E], fixes[F], leg)
            parts.append((name, fix, MIXED, found.share[MIXED] / 2, self.fit.mixed.land[leg]))
        total = sum(share for *_, share, _ in parts)
        expected = sum(share * land for *_, share, land in parts) / total
        modes = []
        for name, fix, k, share, land in parts:
            is_misled = (np.abs(land - expected) > 0.03) & (found.leads[k] > 0.7)
            unmixed = np.where(is_misled, land, np.nan).reshape(self.grid)
            modes.append(
                ModeFix(
                    name,
                    fix,
                    (share / total).reshape(self.grid),
                    (share > _REACHES).reshape(self.grid),
                    contends[k].reshape(self.grid),
                    found.claims[k].reshape(self.grid),
                    unmixed if fix.status == "ok" else None,
                )
            )
        return modes

    def _e_is_lone(self, given: Indices) -> bool:
        """Whether E is given many cells with no mixed path to vouch for it. Unless its coast fits,
        any other layer that saw the same surface there would do as well."""
        return bool(np.mean(given == E) > _NAMED and self.shares[MIXED] < self.shares[E] / 2)

    @property
    def _map_denies_e(self) -> bool:
        """The unmixer takes near ranges that are not F's for E's, though a higher layer may have
        turned them. Where E is to have all of the echo, the map must show E's ground."""
        pure = (self.found.share[E] > _PURE) & self.usable
        gaps = Classes(self.first.clutter_map).measured - self.fit.ways[E].land[0]
        return bool(np.sum(np.abs(gaps[pure]) > 0.8) > _DENYING_CELLS + _DENYING * pure.sum())

    @cached_property
    def _corrections(self) -> dict[int, Correction]:
        found, corrections = self.found, {}
        for k, way in self.fit.ways.items():
            seen = (found.share[k] + (k == F) * found.share[MIXED] / 4 > _SEEN) & self.usable
            match = replace(way.match, share=way.land[0] * seen, gradient=way.land[1] * seen)
            covariance = _INFLATION * match.posterior.covariance(_EVENING)
            doubt_km = _WRONG_SIGMA_KM * (found.wrong[k] > _WRONG)
            lit = (found.leads[k] > 0.5) & self.usable
            lit = lit if lit.mean() > 0.05 else seen if seen.any() else self.usable
            corrections[k] = Correction(way.matcher, match, covariance, doubt_km, lit)
        return corrections

    def _fix(self, k: int, nominal: Positions) -> Fix:
        """A refused mode keeps its places."""
        correction, way = self._corrections[k], self.fit.ways[k]
        push_km, wrong = [way.fields[1], self.found.wrong[k]] @ coast_weights(
            correction.match.share
        )
        highest_km = heights_in_reach(way.cells, way.cells.path.mode)[1] + _BEYOND_REACH_KM
        try:
            if is_coast(correction.match.share).sum() < _FEWEST_COAST_CELLS:
                raise verdict.RefusalError("too little coast")
            if abs(push_km) > WIDEST_PUSH_KM or way.height_km > highest_km:
                raise verdict.RefusalError("the best match lies at the edge of the search")
            if wrong > _WRONG:
                raise verdict.RefusalError("the coast does not fit")
            # The prior and the other ways may hold a mode along even a straight coast.
            if correction.mean_radius_km < _OK_RADIUS_KM:
                return correction.fix(verdict.OK, nominal)
            return verdict.fix_of(correction, [], 0, nominal)
        except verdict.RefusalError as refusal:
            return correction.fix(Registration(status="refused", reason=str(refusal)), nominal)

    def _mixed(self, e: Fix, f: Fix, leg: int) -> Fix:
        """A mixed path has no solution of its own: all that it shows is in E's and F's."""
        plane, fields = self.fit.ways[F].cells.plane, f.fields.copy()
        fields["status"] = min(e.status, f.status, key=_STATUSES.index)
        fields["lat"], fields["lon"] = plane.to_lat_lon(
            self.fit.mixed.places[leg].reshape(self.grid)
        )
        of_e, of_f = e.fields["error95_km"], f.fields["error95_km"]
        part = F_PART if leg else 0.8  # EF takes F's whole sideways error
        fields["error95_km"] = part * of_f + (1 - F_PART) * of_e + _MIXED_ERROR_KM
        return replace(f, fields=fields, solution=None)


def _places(fit: Fit) -> dict[int, Points]:
    places = {k: way.places for k, way in fit.ways.items()}
    return places | ({MIXED: fit.mixed.places[0]} if F in places else {})


def _placed(fit: Fit) -> Points:
    return np.asarray(np.choose(_chosen(fit), list(_places(fit).values())))


def _chosen(fit: Fit) -> Indices:
    """[cell]: an index into `_places`."""
    assert fit.comparison is not None
    return np.asarray(fit.comparison.claims[list(_places(fit))].argmax(axis=0))
