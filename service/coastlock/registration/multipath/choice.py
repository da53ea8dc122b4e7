"""Which modes a dwell holds. One mode is matched first, and most dwells need no more."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from coastlock.clutter.map import ClutterMap
from coastlock.dwell.types import Dwell, Positions
from coastlock.earth.land_mask import LandMask
from coastlock.propagation.paths import TOP_OF_E_KM, PropagationModel
from coastlock.registration.cells import RadarCells, cells_of
from coastlock.registration.evidence import Classes
from coastlock.registration.field import Field
from coastlock.registration.modes import ModeFix
from coastlock.registration.multipath.accounts import account_of
from coastlock.registration.multipath.plain import POOR_MISFIT, is_plain
from coastlock.registration.multipath.search import FirstSight, chart_of
from coastlock.registration.multipath.separated import with_separated
from coastlock.registration.multipath.unmixer import MIXED, TWO_HOPS, Comparison, E, F, Reading
from coastlock.registration.multipath.verdict import CONTENDS, UNFITTED_KM, Account
from coastlock.registration.multipath.ways import by_e
from coastlock.registration.one_mode import SECOND_HOP_KM, Matched, MisfitError, match_one_mode
from coastlock.registration.refine import Matcher, coast_weights
from coastlock.registration.verdict import RefusalError, check_map

TANGLED = (
    "the echo comes by both the E and the F layer, and the coast does not show well enough which "
    "is the stronger in each cell, or where it lands"
)
HOPPED = (
    "the echo seems to come by two hops, and the coast does not show well enough where they land"
)
RIVALLED = "a rival match fits almost as well"
ONE_OR_TWO = "the coast does not show well enough whether the echo comes by one hop or by two"

_FEWEST_RANGES, _NEAREST_KM = 12, 700.0  # that the unmixer can read
_LOWEST_F_KM = 160.0
_HIGH_KM, _ABOVE_HINT_KM = 380.0, 50.0  # one hop off such a layer lands about where two would
# F counts as alone if the other ways have less of the echo, and dominate fewer of the cells.
_FAINT, _FEW_CELLS = 0.1, 0.03
_SAME_KM, _E_RADIUS_KM, _LIKELIER_KM = 8.0, 15.0, 20.0
_NO_FIT = 0.45  # a fit's doubt, from which it says nothing of the modes


@dataclass
class ModeFinder:
    """For a dwell with a radar's own geometry. Nothing is worked out until it is asked for."""

    dwell: Dwell
    cells: RadarCells
    clutter_map: ClutterMap
    land_mask: LandMask
    propagation: PropagationModel
    nominal: Positions

    def modes(self) -> list[ModeFix]:
        """Or a `RefusalError`."""
        check_map(self.clutter_map, Classes(self.clutter_map))
        range_km = self.cells.axes_km[0]
        if (
            not (self.dwell.axis and self.clutter_map.echoes)
            or len(set(range_km)) < _FEWEST_RANGES
            or range_km.min() < _NEAREST_KM
        ):
            return self._from_the_map_alone()
        if self._is_plain:
            return self._alone()
        return self._unmixed()

    def _unmixed(self) -> list[ModeFix]:
        """The match of one mode is the finer, so it stands if the unmixer hears no other."""
        has_fix = not isinstance(self._one_modes, str) and self._height_km > TOP_OF_E_KM
        if has_fix and self._is_f_alone(first := self._first_sight.comparison):
            return self._wary(first)
        account = self.account
        found, share = account.found, account.shares
        is_f_alone = self._is_f_alone(found) or (not account.shows_e and share[TWO_HOPS] < _FAINT)
        if has_fix and is_f_alone and self._agrees(account, F):
            return self._wary(found)
        if has_fix and self._is_likelier_than_two_hops(account):
            return self._alone()
        if account.signs.are_safe and (modes := account.modes(self.nominal)):
            return modes
        if isinstance(self._one_modes, str) and (is_f_alone or account.fit.doubt > _NO_FIT):
            raise RefusalError(self._one_modes)
        if is_f_alone:
            raise RefusalError(RIVALLED)
        if share[TWO_HOPS] > share[E] + share[MIXED]:
            raise RefusalError(HOPPED if share[TWO_HOPS] > share[F] else ONE_OR_TWO)
        raise RefusalError(TANGLED)

    def _is_f_alone(self, found: Comparison) -> bool:
        usable = self.clutter_map.usable.ravel()
        share, leads = (
            values[[E, MIXED, TWO_HOPS]] @ usable for values in (found.share, found.dominates)
        )
        return bool(share.sum() < _FAINT * usable.sum() and leads.sum() < _FEW_CELLS * usable.sum())

    def _agrees(self, account: Account, way: int) -> bool:
        """Whether the match of one mode has its coast where the account puts this way's."""
        if not self._one or way not in account.fit.ways:
            return False
        gaps_km = np.abs(self._one.correction.places - account.fit.ways[way].places)
        return bool(coast_weights(self._one.correction.match.share) @ gaps_km < _SAME_KM)

    def _is_likelier_than_two_hops(self, account: Account) -> bool:
        """One hop lands where two would off a much lower layer. If the unmixer hears nothing else,
        only the heights can tell which it was."""
        if account.shares[TWO_HOPS] < 1 - _FAINT or not self._agrees(account, TWO_HOPS):
            return False
        hops, hint_km = account.fit.ways[TWO_HOPS], self.cells.path.radar.nominal_height_km
        return abs(self._height_km - hint_km) < abs(hops.height_km - hint_km) - _LIKELIER_KM

    def _wary(self, found: Comparison) -> list[ModeFix]:
        """The one mode. Its radius takes in E and two hops, wherever they may be the strongest."""
        (first, *others), one = self._alone(), self._one
        assert one is not None
        by_e_km = np.abs(self._first_sight.by_e.places - one.correction.places) + _E_RADIUS_KM
        by_e, by_hops = found.leads[[E, TWO_HOPS]] > CONTENDS
        least_km = np.maximum(by_e * by_e_km, by_hops * UNFITTED_KM[TWO_HOPS]).reshape(
            self.cells.grid
        )
        return [replace(first, fix=first.fix.widened(least_km)), *others]

    @cached_property
    def account(self) -> Account:
        """Of every way that the unmixer hears."""

        def by_hops() -> Matcher:
            cells = cells_of(self.dwell, self.propagation, "2F")
            assert isinstance(cells, RadarCells)
            return Matcher(cells, self._matcher.field, chart_of(cells, self.land_mask))

        by_f = self._one if self._height_km > TOP_OF_E_KM else None
        alone = by_f.correction.match.coefficients if by_f else None
        first, suspect = self._first_sight, self._may_be_two_hops
        return account_of(first, self._matcher, by_hops, alone, suspect_hops=suspect)

    @cached_property
    def _first_sight(self) -> FirstSight:
        reading = Reading(self.dwell, self.clutter_map, self.cells)
        # E has no search of its own, but an error in the boresight shows in a match of E alone.
        push_km = self._one.across_km if self._one and self._height_km < TOP_OF_E_KM else 0.0
        return FirstSight(self.dwell, self.clutter_map, reading, by_e(self._matcher, push_km))

    def _from_the_map_alone(self) -> list[ModeFix]:
        """One mode, by one hop or by two."""
        is_far = self.cells.range_km.min() > SECOND_HOP_KM
        is_poor = is_far and self._one is not None and self._one.misfit > POOR_MISFIT
        if self._may_be_two_hops or is_poor:
            cells = cells_of(self.dwell, self.propagation, "2F")
            with suppress(RefusalError):
                two = match_one_mode(self.dwell, cells, self.clutter_map, self.land_mask, "2F")
                if (fix := two.fix(self.nominal)).status == "ok":
                    return [ModeFix.alone(fix, self.clutter_map.usable)]
        if is_poor:
            raise RefusalError(ONE_OR_TWO)
        return self._alone()

    @property
    def _is_plain(self) -> bool:
        if not self._one or self._height_km < _LOWEST_F_KM or self._may_be_two_hops:
            return False
        return is_plain(self._one, self.cells, self.clutter_map)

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
    def _match(self) -> tuple[Matched | str, Matcher | None]:
        """Of one hop by one layer, at any height; and its matcher, if it came so far."""
        try:
            one = match_one_mode(self.dwell, self.cells, self.clutter_map, self.land_mask, None)
        except MisfitError as misfit:
            return str(misfit), misfit.matcher
        except RefusalError as refusal:
            return str(refusal), None
        return one, one.correction.matcher

    @cached_property
    def _matcher(self) -> Matcher:
        cells = self.cells
        return self._match[1] or Matcher(cells, Field(cells), chart_of(cells, self.land_mask))

    @property
    def _one(self) -> Matched | None:
        return None if isinstance(match := self._match[0], str) else match

    @property
    def _height_km(self) -> float:
        return float(self.cells.base_km.mean() + self._one.along_km if self._one else np.inf)

    @property
    def _may_be_two_hops(self) -> bool:
        hint_km = self.cells.path.radar.virtual_height_km
        high_km = max(hint_km, 280) + _ABOVE_HINT_KM if hint_km else _HIGH_KM
        return bool(self.cells.range_km.mean() > 2000 and self._height_km > high_km)
