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
from coastlock.registration.modes import ModeFix
from coastlock.registration.multipath.accounts import Survey, by_e_and_f, by_hops, glance
from coastlock.registration.multipath.balance import Balance
from coastlock.registration.multipath.pairs import E_AND_F, ONE_AND_TWO_HOPS
from coastlock.registration.multipath.patches import Patches
from coastlock.registration.multipath.separated import with_separated
from coastlock.registration.multipath.shares import Chains, Shares
from coastlock.registration.multipath.verdict import Account
from coastlock.registration.one_mode import SECOND_HOP_KM, Matched, MisfitError, match_one_mode
from coastlock.registration.refine import coast_weights
from coastlock.registration.verdict import RefusalError, check_map

TANGLED = (
    "the echo comes by both the E and the F layer, and the coast does not show well enough which "
    "is the stronger in each cell, or where it lands"
)
HOPPED = (
    "the echo seems to come by two hops, and the coast does not show well enough where they land"
)
ONE_OR_TWO = "the coast does not show well enough whether the echo comes by one hop or by two"

_TWO_HOPS_KM = 2000.0  # the shortest mean group range at which they are tried
# One hop off a layer this high, or so far above the hint, lands about where two usual ones do.
_HIGH_KM, _ABOVE_HINT_KM = 420.0, 90.0
_POOR_MISFIT = 0.035
_ONE_HOP_BY_E_KM = 2200.0  # the longest
_FEWEST_RANGES = 12  # fewer cannot hold the coast of both ways
# The log odds for two layers over one: to be worth a fit, and after it to be believed.
_WORTH_A_FIT, _BELIEVED = 0.0, 10.0
_MAY_LEAD, _FEW_CELLS = 0.25, 0.02
_E_RADIUS_KM, _F_RADIUS_KM = 15.0, 60.0  # of a layer that no coast has fixed
_MOST_UNEXPLAINED = 0.2  # by an account, for a refusal to name its modes
_SAME_KM, _BELOW_HINT_KM = 8.0, 45.0
_MOST_RISK_TO_STAND = 0.4
# The mean error to expect from the other layer's cells, for one mode to stand: where two layers
# are believed and that mode is F, and elsewhere.
_MOST_MISTAKEN_KM = 3.0, 15.0


@dataclass
class ModeFinder:
    """For a dwell with a radar's own geometry. Each account is made only when it is asked for."""

    dwell: Dwell
    cells: RadarCells
    clutter_map: ClutterMap
    land_mask: LandMask
    propagation: PropagationModel
    nominal: Positions

    def modes(self) -> list[ModeFix]:
        """Or a `RefusalError`."""
        check_map(self.clutter_map, Classes(self.clutter_map))
        if self._may_be_two_hops and (modes := self._by_two_hops()):
            return modes
        if self._is_poor_and_far:
            raise RefusalError(ONE_OR_TWO)
        if self._may_hold_pair and self._may_be_by_e:
            return self._by_either_layer()
        return self._alone()

    @cached_property
    def hops(self) -> Account | None:
        """None where no coast is in reach."""
        cells = cells_of(self.dwell, self.propagation, "2F")
        assert isinstance(cells, RadarCells)
        survey = Survey.of(self.dwell, cells, self.clutter_map, self.land_mask)
        return by_hops(survey, Chains(ONE_AND_TWO_HOPS, self._patches)) if survey else None

    @cached_property
    def layers(self) -> Account | None:
        """None where no coast is in reach, or the ranges are too short for the F layer."""
        _, survey = self._match
        return by_e_and_f(survey, self._chains, self._by_f) if survey and survey.reaches_f else None

    def _by_two_hops(self) -> list[ModeFix]:
        """They are taken only as an `ok` fix."""
        if not self._may_hold_pair:
            return self._two_hops_alone()
        # Two low hops beside one land much as F does beside E.
        hops, layers = self.hops, self.layers if self._may_be_by_e else None
        if not hops or (layers and layers.fits[0].cost < hops.fits[0].cost):
            return []
        modes = hops.modes(self.nominal) if hops.signs.are_safe else []
        if any((mode.name, mode.fix.status) == ("2F", "ok") for mode in modes):
            return modes
        if hops.leads[0].mean() < _FEW_CELLS and (modes := self._two_hops_alone()):
            return modes
        if hops.signs.unexplained < _MOST_UNEXPLAINED and not layers:
            raise RefusalError(HOPPED)
        return []

    def _two_hops_alone(self) -> list[ModeFix]:
        cells = cells_of(self.dwell, self.propagation, "2F")
        with suppress(RefusalError):
            two = match_one_mode(self.dwell, cells, self.clutter_map, self.land_mask, "2F")
            if (fix := two.fix(self.nominal)).status == "ok":
                return [ModeFix.alone(fix, self.clutter_map.usable)]
        return []

    def _by_either_layer(self) -> list[ModeFix]:
        first_look = self._by_f and glance(self._by_f, self._chains)
        # A mixed path's coast passes for that of a low F, and then leaves E nothing to explain.
        is_low = self._height_km < (self.cells.path.radar.virtual_height_km or 0) - _BELOW_HINT_KM
        if first_look and first_look.gain < _WORTH_A_FIT and not is_low:
            with suppress(RefusalError):
                return self._wary(first_look)
        if not (account := self.layers):
            return self._alone()
        shares, lead = account.state.shares, np.inf
        if self._by_f and first_look:
            lead = first_look.cost + first_look.gain - account.fits[0].cost
            lead += self._by_f.correction.match.posterior.prior_cost
            lead += float(account.fitter.hint_cost(np.array(self._by_f.along_km)))
        has_low = shares.gain > _BELIEVED
        is_believed = has_low and lead > (_BELIEVED if self._agrees(account) else 0)
        may_stand = self._may_stand(account, is_believed=is_believed)
        if may_stand and not is_believed:
            with suppress(RefusalError):
                return self._wary(shares)
        if may_stand and self._has_high_ray:
            return self._wary(shares)
        name = account.modes if has_low else account.high_alone
        if account.signs.are_safe and (modes := name(self.nominal)):
            return modes
        is_close = is_believed and account.signs.unexplained < _MOST_UNEXPLAINED
        if may_stand or not (self._one or is_close):
            return self._wary(shares)
        raise RefusalError(TANGLED)

    def _may_stand(self, account: Account, *, is_believed: bool) -> bool:
        """Whether the account leaves the match of one mode standing."""
        other = account.leads[0 if self._by_f else 1]
        mistaken_km = (other * account.gaps_km)[account.balance.usable].mean()
        if not is_believed:
            return bool(self._one and mistaken_km < _MOST_MISTAKEN_KM[1])
        if not self._by_f:  # E's coast is no other mode's, so only the cells' modes are in doubt
            return bool(self._agrees(account) and mistaken_km < _MOST_MISTAKEN_KM[1])
        is_likely = account.signs.risk < _MOST_RISK_TO_STAND
        return bool(is_likely and self._agrees(account) and mistaken_km < _MOST_MISTAKEN_KM[0])

    def _agrees(self, account: Account) -> bool:
        """Whether the one mode that matched has its coast where the account puts that mode's."""
        if not (one := self._one):
            return False
        gaps_km = np.abs(
            one.correction.places - account.state.ground.places[1 if self._by_f else 0]
        )
        return bool(coast_weights(one.correction.match.share) @ gaps_km < _SAME_KM)

    @property
    def _has_high_ray(self) -> bool:
        """Faint mixed paths can mimic a high ray, but a map of its own settles that."""
        modes = self._one_modes if len(self.clutter_map.modes) > 1 else []
        return isinstance(modes, list) and len(modes) > 1

    def _wary(self, shares: Shares) -> list[ModeFix]:
        """The one mode. Its radius takes in the other layer wherever these shares let that lead."""
        (first, *others), cells = self._alone(), self.cells
        doubt = self._chains.leads(shares)[0 if self._by_f else 1] > _MAY_LEAD
        if self._one and doubt.any():
            other, radius_km = cells.nominal, _F_RADIUS_KM
            if self._by_f:
                other = cells.place(cells.every, E_HEIGHT_KM - cells.base_km, 0.0)
                radius_km = _E_RADIUS_KM
            gaps_km = doubt * (np.abs(other - self._one.correction.places) + radius_km)
            fields = first.fix.fields.copy()
            fields["error95_km"] = np.maximum(
                fields["error95_km"], gaps_km.reshape(self.cells.grid)
            )
            first = replace(first, fix=replace(first.fix, fields=fields))
        return [first, *others]

    def _alone(self) -> list[ModeFix]:
        if isinstance(modes := self._one_modes, str):
            raise RefusalError(modes)
        return modes

    # These two keep a refusal as its reason, for its traceback would keep the dwell alive.
    @cached_property
    def _one_modes(self) -> list[ModeFix] | str:
        if isinstance(match := self._match[0], str):
            return match
        try:
            fix = match.fix(self.nominal)
        except RefusalError as refusal:
            return str(refusal)
        return with_separated(fix, self.dwell, self.clutter_map, self.land_mask, self.propagation)

    @cached_property
    def _match(self) -> tuple[Matched | str, Survey | None]:
        """Of one hop by one layer, at any height; and what it made ready."""
        try:
            one = match_one_mode(self.dwell, self.cells, self.clutter_map, self.land_mask, None)
        except MisfitError as misfit:
            matcher = misfit.matcher
            return str(misfit), Survey(self.cells, matcher.field, misfit.prior, matcher.chart)
        except RefusalError as refusal:
            return str(refusal), None
        matcher = one.correction.matcher
        return one, Survey(self.cells, matcher.field, one.prior, matcher.chart)

    @property
    def _one(self) -> Matched | None:
        return None if isinstance(match := self._match[0], str) else match

    @property
    def _height_km(self) -> float:
        return float(self.cells.base_km.mean() + self._one.along_km if self._one else np.inf)

    @property
    def _by_f(self) -> Matched | None:
        return self._one if self._height_km > TOP_OF_E_KM else None

    @property
    def _may_be_two_hops(self) -> bool:
        radar = self.cells.path.radar
        hint_km = radar.virtual_height_km
        high_km = max(hint_km, 280) + _ABOVE_HINT_KM if hint_km else _HIGH_KM
        is_high = radar.range_km.mean() > _TWO_HOPS_KM and self._height_km > high_km
        return bool(is_high or self._is_poor_and_far)

    @property
    def _is_poor_and_far(self) -> bool:
        """So far out, one hop that fits poorly may have found a coast that resembles the map's."""
        is_far = self.cells.path.radar.range_km.min() > SECOND_HOP_KM
        return bool(is_far and self._one and self._one.misfit > _POOR_MISFIT)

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
