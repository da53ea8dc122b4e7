"""Which modes a dwell holds. The simplest account is tried first, and most dwells need no other."""

from contextlib import suppress

import numpy as np

from coastlock.clutter.map import ClutterMap
from coastlock.dwell.types import Dwell, Positions, RadarGeometry
from coastlock.earth.land_mask import LandMask
from coastlock.propagation.mirror import Mirror
from coastlock.propagation.paths import TOP_OF_E_KM
from coastlock.registration import verdict
from coastlock.registration.cells import RadarCells
from coastlock.registration.channel import Channel
from coastlock.registration.evidence import Classes
from coastlock.registration.modes import ModeFix
from coastlock.registration.multipath.balance import Balance
from coastlock.registration.multipath.fit import Fit, Fitter
from coastlock.registration.multipath.overlap import shows_other_layer
from coastlock.registration.multipath.search import search
from coastlock.registration.multipath.separated import with_separated
from coastlock.registration.multipath.shares import mode_shares
from coastlock.registration.multipath.two_hops import with_one_hop
from coastlock.registration.multipath.verdict import TANGLED, explains, mode_fixes
from coastlock.registration.one_mode import Matched, match_one_mode
from coastlock.registration.refine import coast_weights

_TWO_HOPS_KM = 2000.0  # the shortest mean group range at which they are tried
_HIGH_KM = 420.0  # one hop off a layer this high lands about where two usual ones do
_ONE_HOP_BY_E_KM = 2200.0  # the longest
_FEWEST_RANGES = 12  # fewer cannot hold the coast of both layers
_FAINT_E, _WEAK_E, _STRONG_E = 0.02, 0.15, 0.25  # mean shares of the echo
_SAME_KM = 15.0
_SURE_COST = 10.0  # by which two layers must beat one


def find_modes(
    dwell: Dwell,
    cells: RadarCells,
    clutter_map: ClutterMap,
    land_mask: LandMask,
    nominal: Positions,
) -> list[ModeFix]:
    """Those of a dwell with a radar's own geometry, or a `RefusalError`."""
    verdict.check_map(clutter_map, classes := Classes(clutter_map))
    radar = cells.path.radar
    one, height_km, misfit = None, np.inf, verdict.RefusalError()
    try:
        one = match_one_mode(dwell, cells, clutter_map, land_mask, None)
        height_km = cells.base_km.mean() + one.along_km
    except verdict.RefusalError as refusal:
        misfit = refusal

    if radar.range_km.mean() > _TWO_HOPS_KM and height_km > _HIGH_KM:
        with suppress(verdict.RefusalError):
            hops = RadarCells(Mirror(radar, mode="2F"))
            two = match_one_mode(dwell, hops, clutter_map, land_mask, "2F")
            if (one is None or two.cost < one.cost) and (fix := two.fix(nominal)).status == "ok":
                apart = with_separated(fix, dwell, clutter_map, land_mask)
                if len(apart) > 1 or clutter_map.echoes is None:
                    return apart
                return with_one_hop(apart[0], radar, Balance(clutter_map))

    layered: list[ModeFix] = []
    if clutter_map.echoes and _may_hold_both_layers(radar):
        balance, by_f = Balance(clutter_map), one if height_km > TOP_OF_E_KM else None
        if not by_f or by_f.overlaps or shows_other_layer(by_f.correction, balance):
            start = by_f.correction.match.coefficients if by_f else None
            channel = Channel(clutter_map, classes, cells.axes_km)
            found = search(dwell, cells, balance, channel, land_mask, start)
            layered = _two_layers(*found, by_f, nominal) if found else []
    if layered and (one is None or any(mode.name == "E" for mode in layered)):
        return layered
    if one is None:
        raise misfit
    try:
        apart = with_separated(one.fix(nominal), dwell, clutter_map, land_mask)
    except verdict.RefusalError:
        if not layered:
            raise
        return layered
    # Faint mixed paths can mimic a high ray, but a map of its own settles that.
    return apart if len(apart) > 1 or not layered else layered


def _may_hold_both_layers(radar: RadarGeometry) -> bool:
    ranges = len(np.unique(radar.range_km))
    is_near = radar.range_km.min() < _ONE_HOP_BY_E_KM
    return bool(is_near and ranges == len(radar.range_km) >= _FEWEST_RANGES)


def _hint_favours(by_f: Matched, fitter: Fitter, fit: Fit) -> bool:
    """Whether the hint lies nearer to the height of F alone than to that of the fit's F.

    Beside a weak E, F's coast and a high ray's can pass for a mixed path's and a higher F's.
    """
    cells, match = fitter.layers.f, by_f.correction.match
    alone_km, together_km = (
        coast_weights(match.share) @ (cells.base_km + fitter.layers.field.at(cells.every, one)[0])
        for one in (match.coefficients, fit.coefficients)
    )
    hint_km = cells.path.radar.virtual_height_km
    return bool(hint_km and abs(alone_km - hint_km) < abs(together_km - hint_km))


def _two_layers(
    fitter: Fitter, fits: list[Fit], by_f: Matched | None, nominal: Positions
) -> list[ModeFix]:
    """The modes of the best fit; none if it is no better an account than the match of F alone.

    Where it shows that match to be wrong, and cannot be trusted itself, the dwell is refused.
    """
    fit, is_explained, agrees = fits[0], explains(fitter, fits[0]), False
    by_e = mode_shares(*fit.fields[:2])[0, fitter.balance.usable].mean()
    if by_f:
        match = by_f.correction.match
        cost = fitter.cost(fitter.residuals(match.share, fit.fields)) + match.posterior.prior_cost
        if cost - fit.cost < _SURE_COST:
            return []
        gap_km = coast_weights(match.share) @ np.abs(by_f.correction.places - fit.ground.places[1])
        if gap_km > _SAME_KM and by_e < _FAINT_E:  # the other ground is a second F path's
            return []
        if not is_explained and (by_e > _STRONG_E or gap_km > _SAME_KM):
            raise verdict.RefusalError(TANGLED)
        agrees = gap_km < _SAME_KM and by_e < _WEAK_E
        if not agrees and by_e < _WEAK_E and _hint_favours(by_f, fitter, fit):
            return []
    try:
        return mode_fixes(fitter, fits, nominal) if is_explained else []
    except verdict.RefusalError:
        if agrees:
            return []
        raise
