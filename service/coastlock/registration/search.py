"""The global search: every uniform `along` and `across` within reach, on a coarse grid."""

from dataclasses import dataclass

import numpy as np

from coastlock.dwell.types import LAND, SEA, Floats, Mask
from coastlock.earth.land_mask import LAKE, LandMask
from coastlock.registration import verdict
from coastlock.registration.cells import Cells, Indices
from coastlock.registration.chart import Chart, search_window
from coastlock.registration.evidence import Classes
from coastlock.registration.refine import spread

_LARGE_LAKE_KM2 = 3000.0  # of lake in reach, in all; about twenty cells
_STEP_KM = 5.0
_COAST_CELLS, _OTHER_CELLS = 600, 300  # at most, so the search costs the same for any dwell
_MOST_CANDIDATES = 4
_COST_PER_SQUARE = 3.0  # puts squared disagreement on the scale of the prior's log density


@dataclass(frozen=True)
class Candidate:
    along_km: float
    across_km: float
    cost: float
    at_edge: bool


def search(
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
    results = [(chart, _optima(cells, chart, classes, near_coast)) for chart in charts]
    return min(results, key=lambda result: result[1][0].cost)


def _near_coast(grid: tuple[int, int], classes: Classes) -> Mask:
    usable = classes.weight > 0
    some_land = spread(usable & (classes.measured > 0.25), grid)
    some_sea = spread(usable & (classes.measured < 0.75), grid)
    return spread(some_land & some_sea, grid)


def _optima(cells: Cells, chart: Chart, classes: Classes, near_coast: Mask) -> list[Candidate]:
    """The best local optima, best first."""
    from scipy.ndimage import minimum_filter

    which, weight = _sample(classes.weight > 0, near_coast)
    along, across = (
        np.linspace(-prior.reach_km, prior.reach_km, 2 * round(prior.reach_km / _STEP_KM) + 1)
        for prior in cells.priors
    )
    centres = cells.place(which, along[:, None], 0.0)
    sideways = (cells.place(which, 0.0, 1.0) - cells.nominal[which]) * across[:, None]
    measured = classes.measured[which].astype(np.float32)
    squares = [np.square(share - measured) @ weight for share in chart.sweep(centres, sideways)]
    along_sigma, across_sigma = (prior.offset_km for prior in cells.priors)
    surprise = ((along[:, None] / along_sigma) ** 2 + (across / across_sigma) ** 2) / 2
    cost = _COST_PER_SQUARE * np.array(squares) + surprise

    optima = np.argwhere(cost == minimum_filter(cost, size=3, mode="nearest"))
    candidates = [
        Candidate(
            along[i], across[j], cost[i, j], i in (0, len(along) - 1) or j in (0, len(across) - 1)
        )
        for i, j in optima
    ]
    return sorted(candidates, key=lambda candidate: candidate.cost)[:_MOST_CANDIDATES]


def _sample(usable: Mask, near_coast: Mask) -> tuple[Indices, Floats]:
    """Cells, mostly near the coast in the map, and how many each one stands for."""
    rng = np.random.default_rng(0)  # every nth cell would fall into step with the beams
    chosen, weights = [], []
    for among, most in ((near_coast, _COAST_CELLS), (~near_coast, _OTHER_CELLS)):
        cells = np.flatnonzero(among & usable)
        kept = np.sort(rng.permutation(cells)[:most])
        chosen.append(kept)
        weights.append(np.full(len(kept), len(cells) / max(len(kept), 1)))
    return np.concatenate(chosen), np.concatenate(weights, dtype=np.float32)
