"""When to trust a match, wholly or in one direction. A refused fix beats a wrong one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from coastlock.clutter.map import ClutterMap
from coastlock.dwell.types import Doubles, Positions
from coastlock.registration.cells import Cells
from coastlock.registration.evidence import Classes
from coastlock.registration.filters import spread
from coastlock.registration.fix import Correction, Fix
from coastlock.registration.fix_fields import Registration
from coastlock.registration.refine import Match, is_coast

OK = Registration(status="ok", reason="the coast fixes both directions")
PARTIAL = Registration(
    status="partial", reason="the coast is too straight to fix the offset along it"
)

_ADVICE = "check the site, the boresight and the virtual height"
_NO_FIT = f"the coast does not fit the map; {_ADVICE}, and that the map shows a clear coast"
_BLURRED = f"the coast is smeared in the map, as when two paths arrive together; if not, {_ADVICE}"

_LEAST_USABLE = 0.15  # of all cells
_LEAST_USABLE_COAST = 0.5
_FEWEST_COAST_CELLS = 20
_MOST_STRAYS = 0.1  # the share of cells that may be misread without a coast being there

# Mean squares of the classes (0 to 1) less what the chart expects. Near the coast, true matches
# leave 0.01 to 0.04 and those of a wrong site 0.1 or more.
_USUAL_MISFIT = 0.018
_MOST_COAST_MISFIT, _MOST_STRAIGHT_MISFIT = 0.075, 0.04
_MOST_MISFIT = 0.15  # over the whole dwell
_MOST_UNEXPLAINED = 0.6  # of the map's variance near the coast
_MOST_REVERSED = (
    0.003  # the share of cells read as the other surface, in a map that is only blurred
)
_MOST_PRIOR_COST, _PRIOR_COST_PER_CELL = 28.0, 0.03  # a long coast shows more of the ionosphere

_CALIBRATION = 0.6  # the fit distrusts the map more than the radius needs to
_ROUGH_PRIOR_COST = 25.0

_RIVAL_COST = 6.0  # a log likelihood ratio
_RIVAL_KM = 10.0
_SHALLOW_KM = 60.0, 300.0  # the depths between which a dwell is trusted less
_RIVAL_SLANT = 0.25  # a rival within this slope of the coast's direction has slid along it

# Standard deviations up to which both directions, or one, count as fixed.
_OK_KM, _PARTIAL_KM = 4.8, 4.0
_OK_RADIUS_KM = 16.0  # at this mean radius, the mean error passes 10 km too often
_LEAST_ELONGATION = 1.6  # of the error ellipse, for one direction to be the better
_LEAST_BEND = 0.008  # the mean square of the coast's angle to its main direction


class RefusalError(Exception):
    """Its text is the fix's reason."""


@dataclass(frozen=True)
class Rival:
    separation_km: complex  # from the best match: away from the radar + i clockwise
    extra_cost: float


def check_map(clutter_map: ClutterMap, classes: Classes) -> None:
    if clutter_map.land_line_notched:
        raise RefusalError("a notch covers the land line, so land cannot be told from sea")
    _check_usable(classes.weight, _LEAST_USABLE, "the cells")
    _check_mixed(classes, strays=0)


def no_coast(classes: Classes) -> RefusalError:
    """The chart has no coast here, so either the map has none or the two disagree."""
    _check_mixed(classes, _MOST_STRAYS)
    return _no_fit(classes, _NO_FIT)


def check_match(match: Match, classes: Classes, grid: tuple[int, int], at_edge: bool) -> float:
    """Returns the misfit near the coast."""
    usable, coast = classes.weight > 0, is_coast(match.share)
    near, seen = spread(coast, grid) & usable, np.count_nonzero(coast & usable)
    if not near.any():
        raise no_coast(classes)
    expected, _ = classes.expect(np.arange(len(usable)), match.share)
    squares = (classes.measured - expected) ** 2
    misfit = float(np.average(squares[near], weights=classes.weight[near] ** 2))
    # The shorter a coast, the more easily some ionosphere bends another to its shape.
    most = _MOST_COAST_MISFIT * max(seen / (seen + _FEWEST_COAST_CELLS), 0.5)
    if misfit > most or squares[usable].mean() > _MOST_MISFIT:
        is_blurred = np.mean(squares[usable] > 0.6) < _MOST_REVERSED
        raise _no_fit(classes, _BLURRED if is_blurred else _NO_FIT)
    if misfit > _MOST_UNEXPLAINED * classes.measured[near].var():
        raise no_coast(classes)
    if at_edge:
        raise _no_fit(classes, f"the best match lies at the edge of the search; {_ADVICE}")
    if match.posterior.prior_cost > _MOST_PRIOR_COST + _PRIOR_COST_PER_CELL * seen:
        raise _no_fit(classes, f"only a most unlikely ionosphere would explain the map; {_ADVICE}")
    # A coast in the skip zone is not one that the map has lost.
    lit = spread(spread(usable, grid), grid)
    _check_usable(classes.weight[coast & lit], _LEAST_USABLE_COAST, "the cells on the coast")
    if seen < _FEWEST_COAST_CELLS:
        raise RefusalError(
            f"too little coast: {seen} usable cells lie on it; a match needs {_FEWEST_COAST_CELLS}"
        )
    return misfit


def inflation(match: Match, classes: Classes, misfit: float) -> float:
    """What the fit's variance is multiplied by, as calibrated on traced dwells.

    A poor map, a second path and a rough ionosphere each leave errors that the fit cannot see.
    """
    trust = classes.weight[is_coast(match.share) & (classes.weight > 0)].mean()
    roughness = 1 + (match.posterior.prior_cost / _ROUGH_PRIOR_COST) ** 2
    return float(_CALIBRATION * max(1, misfit / _USUAL_MISFIT) * roughness / trust**1.5)


def shallowness(cells: Cells) -> float:
    """From 1 up. The shallower a dwell, the more easily an ionosphere bends a wrong coast to it."""
    return _SHALLOW_KM[1] / float(np.clip(np.ptp(cells.axes_km[0]), *_SHALLOW_KM))


def _loose_direction(
    correction: Correction, rivals: Sequence[Rival], misfit: float
) -> Doubles | None:
    """The direction that the coast leaves unfixed, if there is one."""
    variances, axes = np.linalg.eigh(correction.covariance_km2)
    (narrow_km, wide_km), tangent = np.sqrt(variances), axes[:, 1]
    is_loose = wide_km > _OK_KM or _bend(correction.match) < _LEAST_BEND
    margin = _RIVAL_COST * shallowness(correction.matcher.cells)
    for rival in rivals:
        if rival.extra_cost < margin and abs(rival.separation_km) > _RIVAL_KM:
            slide = rival.separation_km / complex(*tangent)
            if abs(slide.imag) > _RIVAL_SLANT * abs(slide.real):
                raise RefusalError(f"a rival match {abs(slide):.0f} km away fits almost as well")
            is_loose = True
    if not is_loose:
        if (radius_km := correction.mean_radius_km) > _OK_RADIUS_KM:
            raise RefusalError(
                f"the coast pins too little of the dwell: the cells' mean error radius would be "
                f"{radius_km:.0f} km; a fix needs {_OK_RADIUS_KM:.0f} km or less"
            )
        return None
    if narrow_km > _PARTIAL_KM or wide_km < _LEAST_ELONGATION * narrow_km:
        raise RefusalError("the coast is too short or too blurred to fix either direction")
    if misfit > _MOST_STRAIGHT_MISFIT:  # one straight coast is much like another
        raise RefusalError(_NO_FIT)
    return tangent


def fix_of(
    correction: Correction, rivals: Sequence[Rival], misfit: float, nominal: Positions
) -> Fix:
    """`ok`, or `partial` if there is a direction that the coast leaves unfixed."""
    if (tangent := _loose_direction(correction, rivals, misfit)) is None:
        return correction.fix(OK, nominal)
    normal = np.array([-tangent[1], tangent[0]])
    return correction.unfixed_along(tangent).fix(PARTIAL, nominal, normal)


def _no_fit(classes: Classes, reason: str) -> RefusalError:
    """A map that is mostly holes fits nothing, and says nothing against the geometry."""
    if (share := np.mean(classes.weight > 0)) < _LEAST_USABLE_COAST:
        reason = f"weak clutter: only {share:.0%} of the cells are usable, and they match no coast"
    return RefusalError(reason)


def _bend(match: Match) -> float:
    """Judged on the chart, since a noisy map makes any coast look rugged."""
    gradient = np.stack([match.gradient.real, match.gradient.imag])
    least, most = np.linalg.eigvalsh(gradient @ gradient.T)
    return float(least / most) if most else 0.0


def _check_usable(weight: Doubles, least: float, cells: str) -> None:
    if (share := np.mean(weight > 0)) < least:
        raise RefusalError(
            f"weak clutter: {share:.0%} of {cells} are usable; a match needs {least:.0%}"
        )


def _check_mixed(classes: Classes, strays: float) -> None:
    measured = classes.measured[classes.weight > 0]
    for name, others in (("open sea", measured > 0.25), ("all land", measured < 0.75)):
        if others.mean() <= strays:
            raise RefusalError(f"{name}: the dwell holds no coast to match")
