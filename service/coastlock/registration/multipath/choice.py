"""Which modes a dwell holds. The simplest account is tried first, and most dwells need no other."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from coastlock.clutter.map import ClutterMap
from coastlock.dwell.types import Dwell, Positions
from coastlock.earth.land_mask import LandMask
from coastlock.propagation.paths import E_HEIGHT_KM, TOP_OF_E_KM, PropagationModel
from coastlock.registration.cells import RadarCells, cells_of
from coastlock.registration.evidence import Classes
from coastlock.registration.fix import Fix
from coastlock.registration.modes import ModeFix
from coastlock.registration.multipath.accounts import Survey, by_e_and_f, by_hops, glance
from coastlock.registration.multipath.balance import Balance
from coastlock.registration.multipath.pairs import E_AND_F, ONE_AND_TWO_HOPS
from coastlock.registration.multipath.patches import Patches
from coastlock.registration.multipath.separated import with_separated
from coastlock.registration.multipath.shares import Chains, Shares
from coastlock.registration.multipath.verdict import Account
from coastlock.registration.one_mode import Matched, match_one_mode
from coastlock.registration.refine import coast_weights
from coastlock.registration.verdict import RefusalError, check_map

TANGLED = (
    "the echo comes by both the E and the F layer, and the coast does not show well enough which "
    "is the stronger in each cell, or where it lands"
)

_TWO_HOPS_KM = 2000.0  # the shortest mean group range at which they are tried
# One hop off a layer this high, or so far above the hint, lands about where two usual ones do.
_HIGH_KM, _ABOVE_HINT_KM = 420.0, 90.0
_ONE_HOP_BY_E_KM = 2200.0  # the longest
_FEWEST_RANGES = 12  # fewer cannot hold the coast of both ways
# The log odds for two layers over one: to be worth a fit, and after it to be believed.
_WORTH_A_FIT, _BELIEVED = 0.0, 10.0
_MAY_LEAD, _E_RADIUS_KM = 0.25, 15.0
_MOST_UNEXPLAINED = 0.2  # beyond it, a refusal does not blame the layers
_SAME_KM, _MOST_MISTAKEN_KM = 8.0, 3.0


@dataclass
class ModeFinder:
    """For a dwell with a radar's own geometry."""

    dwell: Dwell
    cells: RadarCells
    clutter_map: ClutterMap
    land_mask: LandMask
    propagation: PropagationModel
    nominal: Positions

    def modes(self) -> list[ModeFix]:
        """Or a `RefusalError`."""
        check_map(self.clutter_map, Classes(self.clutter_map))
        if self.may_be_two_hops:
            with suppress(RefusalError):
                return self._by_two_hops()
        if self._may_hold_pair and self._may_be_by_e:
            return self._by_either_layer()
        return self._alone()

    @property
    def may_be_two_hops(self) -> bool:
        radar = self.cells.path.radar
        high_km = min(_HIGH_KM, max(radar.nominal_height_km, 280) + _ABOVE_HINT_KM)
        return bool(radar.range_km.mean() > _TWO_HOPS_KM and self._height_km > high_km)

    @cached_property
    def hops(self) -> Account:
        cells = cells_of(self.dwell, self.propagation, "2F")
        assert isinstance(cells, RadarCells)
        survey = Survey.of(self.dwell, cells, self.clutter_map, self.land_mask)
        return by_hops(survey, Chains(ONE_AND_TWO_HOPS, self._patches))

    @cached_property
    def layers(self) -> Account:
        if one := self._one:
            matcher = one.correction.matcher
            survey = Survey(self.cells, matcher.field, one.prior, matcher.chart)
        else:
            survey = Survey.of(self.dwell, self.cells, self.clutter_map, self.land_mask)
        return by_e_and_f(survey, self._chains, one)

    def _by_two_hops(self) -> list[ModeFix]:
        """They are taken only as an `ok` fix."""
        if self._may_hold_pair:
            # Two low hops beside one land much as F does beside E.
            is_better = not self._may_be_by_e or self.hops.fits[0].cost < self.layers.fits[0].cost
            modes = self.hops.modes(self.nominal) if is_better and self.hops.signs.are_safe else []
        else:
            cells = cells_of(self.dwell, self.propagation, "2F")
            two = match_one_mode(self.dwell, cells, self.clutter_map, self.land_mask, "2F")
            modes = self._with_separated(two.fix(self.nominal))
        if not any((mode.name, mode.fix.status) == ("2F", "ok") for mode in modes):
            raise RefusalError
        return modes

    def _by_either_layer(self) -> list[ModeFix]:
        by_f = self._one if self._height_km > TOP_OF_E_KM else None
        if by_f and (shares := glance(by_f, self._chains)).gain < _WORTH_A_FIT:
            with suppress(RefusalError):
                return self._wary(shares)
        try:
            account = self.layers
        except RefusalError:
            return self._alone()
        gain = account.state.shares.gain
        if by_f:
            alone = shares.cost + shares.gain + by_f.correction.match.posterior.prior_cost
            alone += float(account.fitter.hint_cost(np.array(by_f.along_km)))
            gain = min(gain, alone - account.fits[0].cost)
        if gain < _BELIEVED or self._has_high_ray:
            with suppress(RefusalError):
                return self._wary(account.state.shares if by_f else None)
        name = account.high_alone if account.state.shares.gain < _BELIEVED else account.modes
        if account.signs.are_safe and (modes := name(self.nominal)):
            return modes
        is_close = self._one or account.signs.unexplained < _MOST_UNEXPLAINED
        if gain < _BELIEVED or not is_close or self._confirms(account):
            return self._wary(account.state.shares if by_f else None)
        raise RefusalError(TANGLED)

    def _confirms(self, account: Account) -> bool:
        """Whether the one mode that matched is the account's F, and leads in nearly every cell."""
        if not (one := self._one):
            return False
        gaps_km = np.abs(one.correction.places - account.state.ground.places[1])
        gap_km = coast_weights(one.correction.match.share) @ gaps_km
        mistaken_km = (account.leads[0] * account.gaps_km)[account.balance.usable].mean()
        return bool(gap_km < _SAME_KM and mistaken_km < _MOST_MISTAKEN_KM)

    @property
    def _has_high_ray(self) -> bool:
        """Faint mixed paths can mimic a high ray, but a map of its own settles that."""
        if len(self.clutter_map.modes) > 1 and self._one:
            with suppress(RefusalError):
                return len(self._alone()) > 1
        return False

    def _wary(self, shares: Shares | None) -> list[ModeFix]:
        """The one mode, with a radius that takes in E wherever these shares let it lead."""
        first, *others = self._alone()
        if shares is None or not (doubt := self._chains.leads(shares)[0] > _MAY_LEAD).any():
            return [first, *others]
        assert self._one is not None
        by_e = self.cells.place(self.cells.every, E_HEIGHT_KM - self.cells.base_km, 0.0)
        gaps_km = doubt * (np.abs(by_e - self._one.correction.places) + _E_RADIUS_KM)
        fields = first.fix.fields.copy()
        fields["error95_km"] = np.maximum(fields["error95_km"], gaps_km.reshape(self.cells.grid))
        return [replace(first, fix=replace(first.fix, fields=fields)), *others]

    def _alone(self) -> list[ModeFix]:
        if isinstance(modes := self._one_modes, RefusalError):
            raise modes
        return modes

    @cached_property
    def _one_modes(self) -> list[ModeFix] | RefusalError:
        if isinstance(match := self._match, RefusalError):
            return match
        try:
            return self._with_separated(match.fix(self.nominal))
        except RefusalError as refusal:
            return refusal

    def _with_separated(self, fix: Fix) -> list[ModeFix]:
        return with_separated(fix, self.dwell, self.clutter_map, self.land_mask, self.propagation)

    @cached_property
    def _match(self) -> Matched | RefusalError:
        """Of one hop by one layer, at any height."""
        try:
            return match_one_mode(self.dwell, self.cells, self.clutter_map, self.land_mask, None)
        except RefusalError as refusal:
            return refusal

    @property
    def _one(self) -> Matched | None:
        return self._match if isinstance(self._match, Matched) else None

    @property
    def _height_km(self) -> float:
        return float(self.cells.base_km.mean() + self._one.along_km if self._one else np.inf)

    @property
    def _may_be_by_e(self) -> bool:
        return bool(self.cells.path.radar.range_km.min() < _ONE_HOP_BY_E_KM)

    @property
    def _may_hold_pair(self) -> bool:
        range_km = self.cells.path.radar.range_km
        has_ranges = len(set(range_km.tolist())) == len(range_km) >= _FEWEST_RANGES
        return bool(has_ranges and self.clutter_map.echoes and self._patches.lit.any())

    @cached_property
    def _patches(self) -> Patches:
        known = self._one and self._one.patches
        return known or Patches(self.cells.axes_km, Balance(self.clutter_map))

    @cached_property
    def _chains(self) -> Chains:
        return Chains(E_AND_F, self._patches)
