"""When to trust a fit of two ways together, and the fix of each mode that it gives."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from coastlock.dwell.types import Doubles, Mask, Positions
from coastlock.registration import verdict
from coastlock.registration.filters import smoothed, spread
from coastlock.registration.fix import Correction, Fix
from coastlock.registration.fix_fields import Registration
from coastlock.registration.layer_changes import OTHER_LAYER_SIGMA_KM
from coastlock.registration.modes import ModeFix
from coastlock.registration.multipath.balance import log_odds
from coastlock.registration.multipath.fit import Fit, Fitter
from coastlock.registration.multipath.layers import F_PART
from coastlock.registration.multipath.risk import Signs
from coastlock.registration.one_mode import WIDEST_PUSH_KM
from coastlock.registration.refine import Match, Matcher, coast_weights, is_coast

_FEWEST_COAST_CELLS = 20
# The share of the echo that a mode needs to be named, to reach a cell, and to dominate it.
_NAMED, _REACHES, _DOMINANT = 0.02, 0.002, 0.62
# The share at which a mode's coast counts in full. E's height is so well known that little will do,
# whereas a faint coast of the F layer passes for that of a mixed path.
_SEEN_BY_E, _SEEN_BY_F = 0.03, 0.4
_CONTENDS = 0.1  # the chance of being the stronger
_UNDOMINATED = 0.2  # the weight of a cell that neither way dominates
# Errors in the shares do not average out. So many coast cells' worth of the other modes' echo
# doubles the high way's variance.
_INFLATING_CELLS, _LOW_INFLATION = 90, 2.2
_RIVAL_COST = 5.0  # by which a rival falls behind for each factor of e in its odds
_FOREIGN = 0.35
_E_RADIUS_KM = 12.0
_MIXED_ERROR_KM, _UNFIXED_SIGMA_KM = 3.0, 50.0
_STILL_HZ = 0.1
_STATUSES = "refused", "partial", "ok"


class Account:
    """The best of some fits, seen on the ground. Pairs are of the low way and the high way."""

    def __init__(self, fitter: Fitter, fits: Sequence[Fit]) -> None:
        self.fitter, self.fits, self.state = fitter, fits, fits[0].state
        patches = fitter.chains.patches
        self.balance, self.leads = patches.balance, fitter.chains.leads(self.state.shares)
        self._foreign = self._smoothed(self.state.shares.foreign.take(patches.of_cell), 5)

    @cached_property
    def gaps_km(self) -> Doubles:
        """[cell]: from one way's ground to the other's."""
        return np.asarray(np.abs(self.state.ground.places[0] - self.state.ground.places[1]))

    @cached_property
    def signs(self) -> Signs:
        state, balance, chains = self.state, self.balance, self.fitter.chains
        usable, land = balance.usable, state.expected
        by_low = state.weights[0] > state.weights[1]
        chosen = np.array([by_low, ~by_low])
        weights = (chains.leads(state.shares, _DOMINANT) + _UNDOMINATED * chosen) * usable
        weights /= weights.sum()
        variances = np.array([self.fitter.layers.field.covariances(c) for c in self._covariances])
        sigmas_km = np.sqrt(
            variances[:, 0] * np.abs(state.ground.rates[:, 0]) ** 2 + variances[:, 1]
        )
        rival_km = 0.0
        for other in self.fits[1:]:
            odds = np.exp((self.fits[0].cost - other.cost) / _RIVAL_COST)
            apart_km = np.abs(other.state.ground.places[:2] - state.ground.places[:2])
            rival_km += odds / (1 + odds) * np.vdot(weights, apart_km)
        near = spread(np.abs(land - 0.5) < 0.48, balance.grid) & balance.is_clear
        measured, expected = (
            self._smoothed(values * usable, 3)[near]
            for values in (balance.measured, log_odds(land))
        )
        return Signs(
            loose_km=np.vdot(weights * chosen, sigmas_km),
            mistaken_km=(weights * ~chosen).sum(axis=0) @ self.gaps_km,
            rival_km=rival_km,
            unexplained=np.mean((measured - expected) ** 2) / (measured.var() + 1e-3)
            if near.any()
            else 1,
            foreign=(self._foreign * balance.is_clear).reshape(balance.grid).mean(axis=1).max(),
            moving=chains.pair.mixes * weights[0] @ np.tanh(np.abs(balance.shift_hz) / _STILL_HZ),
            by_high=1 - by_low[usable].mean(),
            leap_hz=chains.patches.leap_hz.max(axis=0).mean(),
            mixed=state.weights[2:].sum(axis=0)[usable].mean(),
            prior_cost=self.fits[0].posterior.prior_cost,
            hops=self.fitter.layers.high.hops,
        )

    def modes(self, nominal: Positions) -> list[ModeFix]:
        """Those that may be there; none if none has a fix."""
        state, usable, grid = self.state, self.balance.usable, self.balance.grid
        shares, doubt = state.weights.copy(), self._foreign > _FOREIGN
        # A mixed path's power is the geometric mean of E's and F's, so it is never the strongest.
        shares[2:] = np.minimum(shares[2:], 0.999 * shares[:2].max(axis=0))
        shares /= shares.sum(axis=0)
        contends = np.zeros(shares.shape, bool)
        contends[:2] = self.leads > _CONTENDS
        is_named = (shares[:, usable].mean(axis=1) > _NAMED) | (contends & usable).any(axis=1)
        is_named[:2] |= is_named[2:].any()
        fixes = {way: self._fix(way, nominal, doubt) for way in (0, 1) if is_named[way]}
        if all(fix.status == "refused" for fix in fixes.values()):
            return []
        for mode in range(2, len(shares)):
            if is_named[mode]:
                fixes[mode] = self._mixed(fixes[0], fixes[1], mode)
        is_misled = np.abs(state.land - state.expected) > 0.03
        unmixed = np.where(is_misled & ~(contends[:2].all(axis=0) | doubt), state.land, np.nan)
        return [
            ModeFix(
                self.fitter.layers.pair.names[k],
                fix,
                shares[k].reshape(grid),
                shares[k].reshape(grid) > _REACHES,
                contends[k].reshape(grid),
                unmixed[k].reshape(grid) if fix.status == "ok" else None,
            )
            for k, fix in fixes.items()
        ]

    def high_alone(self, nominal: Positions) -> list[ModeFix]:
        """The high way, in doubt wherever other ground may lead; nothing if it has no fix."""
        fix = self._fix(1, nominal, (self._foreign > _FOREIGN) | (self.leads[0] > _CONTENDS))
        usable = self.balance.usable.reshape(self.balance.grid)
        return [] if fix.status == "refused" else [ModeFix.alone(fix, usable)]

    @cached_property
    def _covariances(self) -> tuple[Doubles, Doubles]:
        """Of each way's coefficients."""
        fit, patterns = self.fits[0], self.fitter.layers.patterns
        coast = is_coast(self.state.expected) & self.balance.usable
        inflation = 1 + coast @ (1 - self.state.weights[1]) / _INFLATING_CELLS
        of_high = inflation * fit.posterior.covariance()
        of_rest = _LOW_INFLATION * fit.loose + fit.gain.T @ of_high @ fit.gain
        return patterns @ of_rest[:-1, :-1] @ patterns.T, of_high

    def _fix(self, way: int, nominal: Positions, doubt: Mask) -> Fix:
        """A refused mode keeps its places; in wide doubt, unless they are E's."""
        fit, state, layers = self.fits[0], self.state, self.fitter.layers
        cells, covariance = (layers.low, layers.high)[way], self._covariances[way]
        is_e = layers.pair.names[way] == "E"
        counts = (state.weights[way] / (_SEEN_BY_E if is_e else _SEEN_BY_F)).clip(0, 1) ** 2
        seen = (counts > 0.1) & self.balance.usable
        lit = seen if seen.any() else self.balance.usable
        coefficients = state.coefficients if way else layers.low_coefficients(state.unknowns[:-1])
        match = Match(
            coefficients, fit.posterior, state.land[way] * seen, state.gradient[way] * seen
        )
        matcher = Matcher(cells, layers.field, self.fitter.chart)
        doubt_km, at_coast = np.where(doubt, OTHER_LAYER_SIGMA_KM, 0), coast_weights(match.share)
        moves = (
            other.state.ground.places[way] - state.ground.places[way] for other in self.fits[1:]
        )
        rivals = [
            verdict.Rival(complex(at_coast @ cells.on_ground(move)), other.cost - fit.cost)
            for move, other in zip(moves, self.fits[1:], strict=True)
        ]
        try:
            if counts @ is_coast(match.share) < _FEWEST_COAST_CELLS:
                raise verdict.RefusalError("too little coast")
            if abs(at_coast @ layers.field.at(cells.every, coefficients)[1]) > WIDEST_PUSH_KM:
                raise verdict.RefusalError("the best match lies at the edge of the search")
            correction = Correction(matcher, match, covariance, doubt_km, lit)
            # E's prior holds it along even a straight coast.
            if is_e and correction.mean_radius_km < _E_RADIUS_KM:
                return correction.fix(verdict.OK, nominal)
            return verdict.fix_of(correction, rivals, 0, nominal)
        except verdict.RefusalError as refusal:
            doubt_km = np.maximum(doubt_km, 0 if is_e else _UNFIXED_SIGMA_KM)
            unfixed = Registration(status="refused", reason=str(refusal))
            return Correction(matcher, match, covariance, doubt_km, lit).fix(unfixed, nominal)

    def _mixed(self, e: Fix, f: Fix, mode: int) -> Fix:
        """A mixed path has no solution of its own: all that it shows is in E's and F's."""
        cells, fields = self.fitter.layers.high, f.fields.copy()
        fields["status"] = min(e.status, f.status, key=_STATUSES.index)
        places = self.state.ground.places[mode].reshape(cells.grid)
        fields["lat"], fields["lon"] = cells.plane.to_lat_lon(places)
        of_e, of_f = e.fields["error95_km"], f.fields["error95_km"]
        part = 0.8 if mode == 2 else F_PART  # EF takes F's whole sideways error
        fields["error95_km"] = part * of_f + (1 - F_PART) * of_e + _MIXED_ERROR_KM
        return replace(f, fields=fields, solution=None)

    def _smoothed(self, values: Doubles, cells: int) -> Doubles:
        return smoothed(values.reshape(1, *self.balance.grid), np.ones(cells)).ravel().astype(float)
