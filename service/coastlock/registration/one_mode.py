"""The match of a map that is taken to hold one mode."""

from dataclasses import dataclass

import numpy as np

from coastlock.clutter.map import ClutterMap
from coastlock.dwell.types import Doubles, Dwell, Positions
from coastlock.earth.land_mask import LandMask
from coastlock.propagation.paths import TOP_OF_E_KM
from coastlock.registration import verdict
from coastlock.registration.cells import Cells, RadarCells
from coastlock.registration.channel import Channel
from coastlock.registration.evidence import Classes, StrongestPath, clarity, line_powers
from coastlock.registration.field import Field
from coastlock.registration.fix import Correction, Fix
from coastlock.registration.layer_changes import OTHER_LAYER_SIGMA_KM, in_doubt
from coastlock.registration.multipath.balance import Balance
from coastlock.registration.multipath.overlap import overlap_sigma_km
from coastlock.registration.multipath.patches import Patches
from coastlock.registration.prior import prior_of
from coastlock.registration.refine import Match, Matcher, coast_weights
from coastlock.registration.search import search

WIDEST_PUSH_KM = 62.0
SECOND_HOP_KM = 2200.0  # of group range; beyond it, another path may well have made two hops
_SECOND_HOP_SIGMA_KM = 280.0  # they land where one hop off a layer over twice as high would
_EDGE_KM = 10.0  # past the heights in reach
_SURELY_E_KM = 1900.0  # of group range; beyond it, E may have sunk below the horizon
_ROUGH_KM = 2.5  # the last step of a match that is only to be compared and judged
_STALE_LEVELS = 0.13  # a mean change in the coast's land shares
_EVENING = 0.2  # of the odds of waves, since a short coast can look calm in a disturbed hour


@dataclass(frozen=True)
class Matched:
    """A match that fits the map, though it may be too loose for a fix."""

    correction: Correction
    rivals: list[verdict.Rival]
    misfit: float
    along_km: float  # at the coast
    across_km: float

    def fix(self, nominal: Positions) -> Fix:
        """Or a `RefusalError`."""
        return verdict.fix_of(self.correction, self.rivals, self.misfit, nominal)


class MisfitError(verdict.RefusalError):
    """No one mode fits. What was made ready for it serves a fit of several."""

    def __init__(self, reason: str, matcher: Matcher) -> None:
        super().__init__(reason)
        self.matcher = matcher


def match_one_mode(
    dwell: Dwell, cells: Cells, clutter_map: ClutterMap, land_mask: LandMask, mode: str | None
) -> Matched:
    """The best match, or a `RefusalError`. Without a `mode`, it is one hop off any layer."""
    classes, field = StrongestPath(clutter_map, cells.axes_km[0]), Field(cells)
    verdict.check_map(clutter_map, classes)
    channel = Channel.of(clutter_map, classes, cells.axes_km) if clutter_map.echoes else None
    prior = prior_of(dwell, channel, cells, field, mode)
    chart, starts = search(cells, field, prior, classes, land_mask)
    matcher, lit = Matcher(cells, field, chart), clutter_map.usable.ravel()

    matches = [matcher.refine(start, prior.families, [classes], _ROUGH_KM) for start in starts]
    costs = [matcher.cost(match, classes) for match in matches]
    best = matches[int(np.argmin(costs))]
    along_km, across_km = (
        coast_weights(best.share * lit) @ km for km in field.at(cells.every, best.coefficients)
    )
    at_edge = (
        abs(across_km) > WIDEST_PUSH_KM
        or not prior.reach_km[0] - _EDGE_KM < along_km < prior.reach_km[1] + _EDGE_KM
    )
    try:
        misfit = verdict.check_match(best, classes, cells.grid, at_edge=bool(at_edge))
    except verdict.RefusalError as refusal:
        raise MisfitError(str(refusal), matcher) from None
    rivals = [
        verdict.Rival(matcher.separation(best, match), cost - min(costs))
        for cost, match in zip(costs, matches, strict=True)
        if match is not best
    ]
    match = by_line_powers(matcher, best, clutter_map)
    covariance = verdict.inflation(best, classes, misfit) * match.posterior.covariance(_EVENING)
    covariance *= verdict.shallowness(cells) ** 0.5
    balance = Balance(clutter_map) if channel else None
    patches = Patches(cells.axes_km, balance) if balance else None
    doubt = in_doubt(cells, classes, patches, match.share)
    doubt |= (clutter_map.usable & (clutter_map.strongest > 0)).ravel()
    if isinstance(cells, RadarCells) and cells.base_km.mean() + along_km < TOP_OF_E_KM:
        doubt |= cells.range_km > _SURELY_E_KM
    overlap_km = overlap_sigma_km(matcher, match, balance) if balance else 0.0
    is_far = isinstance(cells, RadarCells) and cells.range_km > SECOND_HOP_KM
    other_km = np.where(is_far, _SECOND_HOP_SIGMA_KM, OTHER_LAYER_SIGMA_KM)
    doubt_km = np.maximum(other_km * doubt, overlap_km)
    correction = Correction(matcher, match, covariance, doubt_km, lit)
    along_km = coast_weights(match.share * lit) @ field.at(cells.every, match.coefficients)[0]
    return Matched(correction, rivals, misfit, float(along_km), float(across_km))


def by_line_powers(
    matcher: Matcher,
    match: Match,
    clutter_map: ClutterMap,
    known: tuple[Doubles, Doubles] | None = None,
) -> Match:
    """The match sharpened. If it moves far, the lines' levels are measured again where it ends.

    `known` is as for `Matcher.refine`.
    """
    for _ in range(2):
        last, measurements = match, [Classes(clutter_map), *line_powers(clutter_map, match.share)]
        clear = clarity(measurements[0], last.share, matcher.cells.grid)
        for measurement in measurements:
            measurement.weight = measurement.weight * clear
        match = matcher.refine(last, last.posterior.families, measurements, known=known)
        if known:
            known = known[0], known[1] - known[0] @ (match.coefficients - last.coefficients)
        if coast_weights(match.share) @ np.abs(match.share - last.share) < _STALE_LEVELS:
            break
    return match
