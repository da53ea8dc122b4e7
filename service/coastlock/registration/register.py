"""From a classified dwell to a fix."""

from dataclasses import replace

import numpy as np

from coastlock.clutter.map import ClutterMap
from coastlock.dwell.types import CLUTTER_CLASSES, LAND, SEA, Dwell, Mask
from coastlock.earth.land_mask import LAKE, LandMask
from coastlock.earth.plane import Plane
from coastlock.errors import InputError
from coastlock.propagation.mirror import nominal_positions
from coastlock.registration import verdict
from coastlock.registration.cells import Cells, cells_of
from coastlock.registration.chart import Chart, search_window
from coastlock.registration.correction import Solution
from coastlock.registration.evidence import Classes, line_witnesses
from coastlock.registration.field import Field
from coastlock.registration.fix import Fix
from coastlock.registration.refine import Matcher, spread
from coastlock.registration.search import Candidate, search

_LARGE_LAKE_KM2 = 3000.0  # of lake in reach, in all; about twenty cells
_CONTENDER_COST = 30.0  # an optimum this far behind in the search may still win when refined


def register(dwell: Dwell, clutter_map: ClutterMap, land_mask: LandMask) -> Fix:
    """Match the map to the coastline. A fix that cannot be trusted is refused, not raised."""
    geometry = dwell.geometry
    if geometry is None:
        missing = ", ".join(f"`{name}`" for name in dwell.missing_geometry)
        found = f"the geometry lacks {missing}" if missing else "the dwell has no geometry"
        raise InputError(
            f"{found}; registration needs `site_lat`, `site_lon`, `boresight_deg`, `range_km`, "
            "`azimuth_deg` and `virtual_height_km`, or `lat` and `lon`"
        )
    if clutter_map.classes != CLUTTER_CLASSES:
        raise InputError(
            f"the model's classes are {', '.join(clutter_map.classes)}; "
            f"registration needs {', '.join(CLUTTER_CLASSES)}"
        )
    nominal = nominal_positions(geometry)
    try:
        solution, rivals = _solve(cells_of(geometry), clutter_map, land_mask)
        tangent = verdict.loose_direction(solution, rivals)
    except verdict.RefusalError as refusal:
        return Fix.refused(str(refusal), nominal)
    if tangent is None:
        return solution.fix(verdict.OK, geometry, nominal)
    normal = np.array([-tangent[1], tangent[0]])
    return solution.unfixed_along(tangent).fix(verdict.PARTIAL, geometry, nominal, normal)


def warm_up() -> None:
    """Do the first call's loading now: the world's shoreline, pyproj and scipy."""
    import scipy.ndimage  # noqa: F401

    LandMask.world().surface(*Plane(0, 0).to_lat_lon([0]))


def _solve(
    cells: Cells, clutter_map: ClutterMap, land_mask: LandMask
) -> tuple[Solution, list[verdict.Rival]]:
    grid, classes = clutter_map.usable.shape, Classes(clutter_map)
    verdict.check_map(clutter_map, classes)
    chart, candidates = _search(cells, grid, classes, land_mask)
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
    witnesses = [classes, *line_witnesses(clutter_map, best.share)]
    matcher = replace(matcher, field=Field(cells, rippled=True))
    match = matcher.refine(matcher.field.from_planes(best.coefficients), witnesses)
    return Solution(matcher, replace(match, covariance=doubt * match.covariance)), rivals


def _search(
    cells: Cells, grid: tuple[int, int], classes: Classes, land_mask: LandMask
) -> tuple[Chart, list[Candidate]]:
    """A lake echoes like sea when open and rough, and like land when frozen or calm: try both."""
    window = search_window(cells)
    surface = window.surface(cells.plane, land_mask)
    readings = [surface != SEA]
    if np.count_nonzero(surface == LAKE) * window.pixel_km**2 > _LARGE_LAKE_KM2:
        readings.append(surface == LAND)
    charts = [Chart(cells, window, land) for land in readings if land.any() and not land.all()]
    if not charts:
        raise verdict.no_coast(classes)
    near_coast = _near_coast(grid, classes)
    results = [(chart, search(cells, chart, classes, near_coast)) for chart in charts]
    return min(results, key=lambda result: result[1][0].cost)


def _near_coast(grid: tuple[int, int], classes: Classes) -> Mask:
    usable = classes.weight > 0
    some_land = spread(usable & (classes.measured > 0.25), grid)
    some_sea = spread(usable & (classes.measured < 0.75), grid)
    return spread(some_land & some_sea, grid)
