"""From a classified dwell to a fix."""

from dataclasses import replace

import numpy as np

from coastlock.clutter.map import ClutterMap
from coastlock.dwell.types import CLUTTER_CLASSES, Dwell
from coastlock.earth.land_mask import LandMask
from coastlock.earth.plane import Plane
from coastlock.errors import InputError
from coastlock.propagation.mirror import Mirror, nominal_positions
from coastlock.propagation.paths import PropagationModel
from coastlock.registration import verdict
from coastlock.registration.cells import Cells, cells_of
from coastlock.registration.evidence import Classes, line_powers
from coastlock.registration.field import Field
from coastlock.registration.fix import Correction, Fix
from coastlock.registration.refine import Matcher
from coastlock.registration.search import search

_CONTENDER_COST = 30.0  # an optimum this far behind in the search may still win when refined


def register(
    dwell: Dwell,
    clutter_map: ClutterMap,
    land_mask: LandMask,
    propagation: PropagationModel = Mirror,
) -> Fix:
    """Match the map to the coastline. A fix that cannot be trusted is refused, not raised."""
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
    nominal = nominal_positions(dwell.geometry)
    try:
        correction, rivals = _solve(cells_of(dwell, propagation), clutter_map, land_mask)
        tangent = verdict.loose_direction(correction, rivals)
    except verdict.RefusalError as refusal:
        return Fix.refused(str(refusal), nominal)
    if tangent is None:
        return correction.fix(verdict.OK, nominal)
    normal = np.array([-tangent[1], tangent[0]])
    return correction.unfixed_along(tangent).fix(verdict.PARTIAL, nominal, normal)


def warm_up() -> None:
    """Do the first call's loading now: the world's shoreline, pyproj and scipy."""
    import scipy.ndimage  # noqa: F401

    LandMask.world().surface(*Plane(0, 0).to_lat_lon([0]))


def _solve(
    cells: Cells, clutter_map: ClutterMap, land_mask: LandMask
) -> tuple[Correction, list[verdict.Rival]]:
    grid, classes = clutter_map.usable.shape, Classes(clutter_map)
    verdict.check_map(clutter_map, classes)
    chart, candidates = search(cells, grid, classes, land_mask)
    matcher = Matcher(grid, cells, Field(cells, rippled=False), chart)

    contenders = []
    for candidate in candidates:
        if candidate.cost < candidates[0].cost + _CONTENDER_COST:
            start = matcher.field.uniform(candidate.along_km, candidate.across_km)
            match = matcher.refine(start, [classes])
            contenders.append((matcher.cost(match, classes), match, candidate))
    (best_cost, best, candidate), *others = sorted(contenders, key=lambda entry: entry[0])
    doubt = verdict.check_match(best, classes, grid, at_edge=candidate.at_edge)

    rivals = [
        verdict.Rival(matcher.separation(best, match), cost - best_cost)
        for cost, match, _ in others
    ]
    measurements = [classes, *line_powers(clutter_map, best.share)]
    matcher = replace(matcher, field=Field(cells, rippled=True))
    match = matcher.refine(matcher.field.from_planes(best.coefficients), measurements)
    return Correction(matcher, replace(match, covariance=doubt * match.covariance)), rivals
