"""From a classified dwell to a fix."""

from functools import partial

import numpy as np

from coastlock.clutter.map import ClutterMap
from coastlock.dwell.types import CLUTTER_CLASSES, Doubles, Dwell, Positions
from coastlock.earth.land_mask import LandMask
from coastlock.earth.plane import Plane
from coastlock.errors import InputError
from coastlock.propagation.mirror import Mirror, nominal_positions
from coastlock.propagation.paths import PropagationModel
from coastlock.registration import verdict
from coastlock.registration.cells import Cells, cells_of
from coastlock.registration.channel import Channel
from coastlock.registration.curves import Library
from coastlock.registration.evidence import Classes, StrongestPath, clarity, line_powers
from coastlock.registration.field import Field
from coastlock.registration.fix import Correction, Fix
from coastlock.registration.layer_changes import in_doubt
from coastlock.registration.modes import ModeFix, joined
from coastlock.registration.prior import Prior, prior_of
from coastlock.registration.refine import Match, Matcher, coast_weights
from coastlock.registration.search import search
from coastlock.registration.unplaced import register_placed

_WIDEST_PUSH_KM = 62.0
_EDGE_KM = 10.0  # past the heights in reach
_STALE_LEVELS = 0.13  # a mean change in the coast's land shares


def register(
    dwell: Dwell,
    clutter_map: ClutterMap,
    land_mask: LandMask,
    propagation: PropagationModel = Mirror,
    mode: str | None = None,
) -> Fix:
    """Match the map to the coastline. A fix that cannot be trusted is refused, not raised.

    `mode` is one of `propagation.paths.MODES`, for a map of that mode's echo alone. Without it,
    the echo may have come by one hop off any layer. `propagation` is one more hypothesis beside
    the library's curves, at any height in reach.
    """
    if dwell.geometry is None:
        missing = ", ".join(f"`{name}`" for name in dwell.missing_geometry)
        found = f"the geometry lacks {missing}" if missing else "the dwell has no geometry"
        raise InputError(
            f"{found}; registration needs `site_lat`, `site_lon`, `boresight_deg`, `range_km` "
            "and `azimuth_deg`, or `lat` and `lon`"
        )
    if clutter_map.classes != CLUTTER_CLASSES:
        raise InputError(
            f"the model's classes are {', '.join(clutter_map.classes)}; "
            f"registration needs {', '.join(CLUTTER_CLASSES)}"
        )
    if isinstance(dwell.geometry, Positions) and not dwell.geometry.placed.all():
        return register_placed(dwell, clutter_map, partial(register, land_mask=land_mask))
    nominal = nominal_positions(dwell.geometry)
    try:
        correction, tangent = _solve(
            dwell, cells_of(dwell, propagation, mode or "F"), clutter_map, land_mask, mode
        )
    except verdict.RefusalError as refusal:
        return Fix.refused(str(refusal), nominal)
    if tangent is None:
        fix = correction.fix(verdict.OK, nominal)
    else:
        normal = np.array([-tangent[1], tangent[0]])
        fix = correction.unfixed_along(tangent).fix(verdict.PARTIAL, nominal, normal)
    usable = clutter_map.usable
    return joined([ModeFix.alone(fix, usable)], usable) if fix.solution else fix


def warm_up() -> None:
    """Do the first call's loading now: the world's shoreline, the curves, pyproj and scipy."""
    import scipy.linalg
    import scipy.ndimage  # noqa: F401

    Library.load("F")
    LandMask.world().surface(*Plane(0, 0).to_lat_lon([0]))


def _solve(
    dwell: Dwell, cells: Cells, clutter_map: ClutterMap, land_mask: LandMask, mode: str | None
) -> tuple[Correction, Doubles | None]:
    """The best match, and the direction that it leaves unfixed, if there is one."""
    classes, field = StrongestPath(clutter_map, cells.axes_km[0]), Field(cells)
    verdict.check_map(clutter_map, classes)
    channel = Channel(clutter_map, classes, cells.axes_km) if clutter_map.echoes else None
    prior = prior_of(dwell, channel, cells, field, mode)
    chart, starts = search(cells, field, prior, classes, land_mask)
    matcher = Matcher(cells, field, chart)

    matches = [matcher.refine(start, prior.families, [classes]) for start in starts]
    costs = [matcher.cost(match, classes) for match in matches]
    best = matches[int(np.argmin(costs))]
    along_km, across_km = (
        coast_weights(best.share) @ km for km in field.at(cells.every, best.coefficients)
    )
    at_edge = (
        abs(across_km) > _WIDEST_PUSH_KM
        or not prior.reach_km[0] - _EDGE_KM < along_km < prior.reach_km[1] + _EDGE_KM
    )
    misfit = verdict.check_match(best, classes, cells.grid, at_edge=bool(at_edge))
    rivals = [
        verdict.Rival(matcher.separation(best, match), cost - min(costs))
        for cost, match in zip(costs, matches, strict=True)
        if match is not best
    ]
    match = _by_line_powers(matcher, best, prior, clutter_map)
    covariance = verdict.inflation(best, classes, misfit) * match.posterior.covariance()
    correction = Correction(
        matcher, match, covariance, in_doubt(cells, classes, channel, match.share)
    )
    return correction, verdict.loose_direction(correction, rivals, misfit)


def _by_line_powers(matcher: Matcher, match: Match, prior: Prior, clutter_map: ClutterMap) -> Match:
    """The match sharpened. If it moves far, the lines' levels are measured again where it ends."""
    for _ in range(2):
        last, measurements = match, [Classes(clutter_map), *line_powers(clutter_map, match.share)]
        clear = clarity(measurements[0], last.share, matcher.cells.grid)
        for measurement in measurements:
            measurement.weight = measurement.weight * clear
        match = matcher.refine(last.coefficients, prior.families, measurements)
        if coast_weights(match.share) @ np.abs(match.share - last.share) < _STALE_LEVELS:
            break
    return match
