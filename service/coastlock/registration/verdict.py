"""When to trust a match, wholly or in one direction. A refused fix beats a wrong one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from coastlock.clutter.map import ClutterMap
from coastlock.dwell.types import LAND, SEA, UNKNOWN, Doubles, Labels, Mask
from coastlock.registration.correction import Solution
from coastlock.registration.evidence import Classes
from coastlock.registration.refine import Match, is_coast, spread

OK = "the coast fixes both directions"
PARTIAL = "the coast is too straight to fix the offset along it"

_OPEN_SEA = "open sea: the dwell holds no coast to match"
_ALL_LAND = "all land: the dwell holds no coast to match"
_ADVICE = "check the site, the boresight and the virtual height"

_LEAST_USABLE = 0.25  # of the cells
_FEWEST_COAST_CELLS = 20
_MOST_MISFIT = 0.1
_RIVAL_COST = 6.0
_RIVAL_KM = 8.0
_LOOSEST_KM = 2.8  # the standard deviation up to which a direction counts as fixed
_LEAST_BEND = 0.015  # the coast's extent across its main direction, over that along it, squared
_STRAY_SHARE = 0.1  # of the cells may be misread without a coast being there


class RefusalError(Exception):
    """Its text is the fix's reason."""


@dataclass(frozen=True)
class Rival:
    separation_km: complex  # from the best match: away from the radar + i clockwise
    extra_cost: float


def check_map(clutter_map: ClutterMap) -> None:
    if clutter_map.land_line_notched:
        raise RefusalError("a notch covers the land line, so land cannot be told from sea")
    usable = clutter_map.usable
    if usable.mean() < _LEAST_USABLE:
        raise RefusalError(
            f"weak clutter: {usable.mean():.0%} of the cells are usable; "
            f"a match needs {_LEAST_USABLE:.0%}"
        )
    for surface, reason in ((SEA, _OPEN_SEA), (LAND, _ALL_LAND)):
        if (clutter_map.labels[usable] == surface).all():
            raise RefusalError(reason)


def check_chart(readings: Sequence[Mask], labels: Labels) -> None:
    """`readings` are the land within the search's reach, with and without its lakes."""
    if any(land.any() and not land.all() for land in readings):
        return
    surface, name, reason = (
        (LAND, "land", _ALL_LAND) if readings[0].all() else (SEA, "sea", _OPEN_SEA)
    )
    if np.mean(labels[labels != UNKNOWN] != surface) < _STRAY_SHARE:
        raise RefusalError(reason)
    raise RefusalError(f"the coast does not fit: the land mask has only {name} here; {_ADVICE}")


def check_match(match: Match, classes: Classes, grid: tuple[int, int], at_edge: bool) -> None:
    usable, coast = classes.weight > 0, is_coast(match.share)
    seen = np.count_nonzero(coast & usable)
    if seen < _FEWEST_COAST_CELLS:
        raise RefusalError(
            f"too little coast: {seen} usable cells lie on it; a match needs {_FEWEST_COAST_CELLS}"
        )
    expected, _ = classes.expect(np.arange(len(usable)), match.share)
    residual = classes.measured - expected
    if np.mean(residual[spread(coast, grid) & usable] ** 2) > _MOST_MISFIT:
        raise RefusalError(f"the coast does not fit the map; {_ADVICE}")
    if at_edge:
        raise RefusalError(f"the best match lies at the edge of the search; {_ADVICE}")


def loose_direction(solution: Solution, rivals: Sequence[Rival]) -> Doubles | None:
    """The direction that the coast leaves unfixed, if there is one."""
    variances, axes = np.linalg.eigh(solution.covariance_km2)
    if variances[0] > _LOOSEST_KM**2:
        raise RefusalError("too little coast: it fixes neither direction")
    tangent = axes[:, 1]
    is_loose = variances[1] > _LOOSEST_KM**2
    for rival in rivals:
        if rival.extra_cost < _RIVAL_COST and abs(rival.separation_km) > _RIVAL_KM:
            turned = rival.separation_km / complex(*tangent)
            if abs(turned.imag) > 0.2 * abs(turned.real):
                raise RefusalError(
                    f"a rival match {abs(rival.separation_km):.0f} km away fits almost as well"
                )
            is_loose = True
    return tangent if is_loose else None
