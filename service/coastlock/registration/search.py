"""The global search. Each tile of cells scores every `along` and `across` on a coarse grid.

Summed along the prior's typical curves, the scores give a few candidates. Expectation propagation
then bends each candidate to suit every tile, which brings it within reach of the refinement.
"""

from functools import lru_cache
from math import exp

import numpy as np

from coastlock.dwell.types import LAND, SEA, Doubles, Floats, Mask
from coastlock.earth.land_mask import LAKE, LandMask
from coastlock.earth.plane import Points
from coastlock.registration import verdict
from coastlock.registration.cells import Cells, Indices
from coastlock.registration.chart import Chart, search_window
from coastlock.registration.evidence import Classes
from coastlock.registration.field import Field, interpolation
from coastlock.registration.filters import spread
from coastlock.registration.prior import Prior
from coastlock.system.compiled import Doubles2, Doubles3, Floats3, Indices1, Indices2, kernel

_LARGE_LAKE_KM2 = 3000.0  # of lake in reach, in all; about twenty cells
STEP_KM = 6.0
ACROSS_KM = np.linspace(-13 * STEP_KM, 13 * STEP_KM, 27)
_ACROSS_SIGMA_KM = 18.0
_TILE_KM, _MOST_TILES = (70.0, 130.0), (16, 20)
_COAST_CELLS, _OTHER_CELLS = 9, 2  # at most, in each tile
_USUAL_TILES = 40  # with coast; where there are fewer, each gives more cells
_MOST_CANDIDATES = 4
_COST_PER_SQUARE = 3.0  # puts squared disagreement on the scale of the prior's log density
_CONTENDER_COST = 25.0  # an optimum this far behind may still win when refined
_COFACTOR_SIGNS = np.array([[1.0, -1], [-1, 1]])
_REACH = 5  # steps around a tile's expected place
_ROUNDS = 2
_TILE_TRUST, _MOST_TILE_COST = 0.5, 6.0
_SAME_KM = 5.0
_NODE_KM = 50.0  # of `along`, between the places that are worked out exactly


def search(
    cells: Cells, field: Field, prior: Prior, classes: Classes, land_mask: LandMask
) -> tuple[Chart, list[Doubles]]:
    """The chart, and the coefficients of the best matches.

    A lake echoes like sea when open and rough, and like land when frozen or calm: both are tried.
    """
    low_km, high_km = prior.reach_km
    along_km = np.arange(low_km - 2 * STEP_KM, high_km + 3 * STEP_KM, STEP_KM, dtype=float)
    window = search_window(cells, along_km[[0, -1]], ACROSS_KM[[0, -1]])
    surface = window.surface(cells.plane, land_mask)
    readings = [surface != SEA]
    if np.count_nonzero(surface == LAKE) * window.pixel_km**2 > _LARGE_LAKE_KM2:
        readings.append(surface == LAND)
    charts = [Chart(cells, window, land) for land in readings if land.any() and not land.all()]
    if not charts:
        raise verdict.no_coast(classes)
    tiles = Tiles(cells, classes.measured[None], classes.weight > 0, along_km)
    scored = [(chart, tiles.costs(chart, classes.measured)) for chart in charts]
    results = [(candidates(tiles, costs, field, prior), chart, costs) for chart, costs in scored]
    optima, chart, costs = min(results, key=lambda result: result[0][0][0])
    return chart, starts_of(tiles, costs, field, prior, optima)


def starts_of(
    tiles: "Tiles", costs: Floats, field: Field, prior: Prior, optima: list[tuple[float, Doubles]]
) -> list[Doubles]:
    """Those of the optima that may still win, bent to suit the tiles, and each only once."""
    starts: list[Doubles] = []
    margin = _CONTENDER_COST + 0.3 * (optima[0][0] - costs.min(axis=(1, 2)).sum())
    coast = tiles.centres[tiles.has_coast]

    def is_new(start: Doubles, least_km: float) -> bool:
        gaps_km = (np.hypot(*field.at(coast, start - other)) for other in starts)
        return all(gap_km.sum() > least_km * len(coast) for gap_km in gaps_km)

    for cost, start in optima:
        if cost < optima[0][0] + margin and is_new(start, 3 * _SAME_KM):
            start = _follow(tiles, costs, field, prior, start)
            if is_new(start, _SAME_KM):
                starts.append(start)
    return starts


class Tiles:
    """A sample of each tile's cells, most of them near the coast in the map."""

    def __init__(self, cells: Cells, maps: Doubles, usable: Mask, along_km: Doubles) -> None:
        """`maps` [map, cell] are land shares, or NaN."""
        near_coast = np.zeros_like(usable)
        for measured in maps:
            some_land = spread(usable & (measured > 0.25), cells.grid)
            some_sea = spread(usable & (measured < 0.75), cells.grid)
            near_coast |= spread(some_land & some_sea, cells.grid)
        band, sector = (
            ((x - x.min()) / max(size_km, np.ptp(x) / most * 1.001)).astype(int)
            for x, size_km, most in zip(cells.axes_km, _TILE_KM, _MOST_TILES, strict=True)
        )
        tile = (band[:, None] * _MOST_TILES[1] + sector).ravel()
        # Shuffled, since every nth cell would fall into step with the beams.
        shuffled = _shuffled(len(usable))
        which = shuffled[usable[shuffled]]
        group = 2 * tile[which] + near_coast[which]
        order = np.argsort(group.astype(np.int16), kind="stable")
        which, group = which[order], group[order]
        sizes = np.bincount(group)
        rank, size = np.arange(len(group)) - (sizes.cumsum() - sizes)[group], sizes[group]
        more = max(1, _USUAL_TILES // max(int(np.count_nonzero(sizes[1::2])), 1))
        most = more * np.where(near_coast[which], _COAST_CELLS, _OTHER_CELLS)
        weight = (size / np.minimum(size, most))[rank < most]
        which = self.which = which[rank < most]

        self.along_km, self.weight = along_km, (_COST_PER_SQUARE * weight).astype(np.float32)
        nodes_km, between = interpolation(along_km, _NODE_KM, len(along_km))
        self.places = cells.place(which[:, None], nodes_km, 0.0) @ between.T
        push = np.diff(cells.place(which[:, None], 0.0, np.arange(2)))
        self.moves = push * ACROSS_KM
        numbers, starts, member = np.unique(tile[which], True, True)
        self.bounds = np.append(starts, len(which))  # of each tile's run of `which`
        self._member, self.band = member, numbers // _MOST_TILES[1]
        coast = near_coast[which] + 1e-3
        self.has_coast = np.bincount(member, coast) > 3
        row, beam = (
            np.rint(np.bincount(member, index * coast) / np.bincount(member, coast)).astype(int)
            for index in np.divmod(which, cells.grid[1])
        )
        self.centres: Indices = row * cells.grid[1] + beam
        self.down_km = cells.axes_km[0][row]

    def costs(
        self,
        chart: Chart,
        measured: Doubles,
        trust: Doubles | None = None,
        origin: Points | None = None,
        part: float = 1.0,
    ) -> Floats:
        """[tile, along, across]. With an `origin`, cells land only `part` of the way from it."""
        which, places = self.which, self.places
        if origin is not None:
            places = places + (1 - part) * (origin[which, None] - places)
        weight = self.weight if trust is None else self.weight * trust[which]
        return chart.misfits(places, part * self.moves, measured[which], weight, self._member)


@lru_cache(maxsize=8)
def _shuffled(count: int) -> Indices:
    return np.random.default_rng(0).permutation(count)


def candidates(
    tiles: Tiles, costs: Floats, field: Field, prior: Prior
) -> list[tuple[float, Doubles]]:
    """The costs and coefficients of the best local optima, best first."""
    from scipy.ndimage import minimum_filter

    _, band, count = np.unique(tiles.band, return_inverse=True, return_counts=True)
    down_km = np.bincount(band, tiles.down_km) / count
    steps = np.rint([np.interp(down_km, field.curve_km, shape) / STEP_KM for shape in prior.shapes])
    by_shape = _along_shapes(costs, band, steps)
    cost = by_shape.min(axis=0) + (ACROSS_KM / _ACROSS_SIGMA_KM) ** 2 / 2
    cost -= prior.log_odds(tiles.along_km)[:, None]
    optima = np.argwhere(cost == minimum_filter(cost, size=3, mode="nearest"))
    return [
        (
            cost[i, j],
            field.of(prior.shapes[by_shape[:, i, j].argmin()] + tiles.along_km[i], 0, ACROSS_KM[j]),
        )
        for i, j in optima[np.argsort(cost[*optima.T])[:_MOST_CANDIDATES]]
    ]


@kernel
def _along_shapes(costs: Floats3, band: Indices1, steps: Indices2) -> Floats:
    """[shape, along, across]: the tiles' costs summed, each band lifted by its `steps`."""
    _, heights, pushes = costs.shape
    bands = np.zeros((steps.shape[1], heights * pushes), np.float32)
    for tile in range(len(costs)):
        total, own = bands[band[tile]], costs[tile].ravel()
        for i in range(len(own)):
            total[i] += own[i]
    sums = np.zeros((len(steps), heights * pushes), np.float32)
    margin = np.abs(steps).max()
    eased = np.empty((heights + 2 * margin) * pushes, np.float32)
    for index, total in enumerate(bands):
        for row in range(heights + 2 * margin):
            here = min(max(row - margin, 0), heights - 1)
            below, above = max(here - 1, 0) * pushes, min(here + 1, heights - 1) * pushes
            for push in range(pushes):
                # No curve is exact, so each band may lie a step higher or lower, at a price.
                beside = min(total[below + push], total[above + push]) + 1
                eased[row * pushes + push] = min(total[here * pushes + push], beside)
        for shape in range(len(steps)):
            lifted, own = eased[(margin + steps[shape, index]) * pushes :], sums[shape]
            for i in range(len(own)):
                own[i] += lifted[i]
    return sums.reshape(len(steps), heights, pushes)


def _follow(tiles: Tiles, costs: Floats, field: Field, prior: Prior, start: Doubles) -> Doubles:
    """Each tile's scores become the Gaussian that acts as they do, given all the other tiles."""
    centres, costs = tiles.centres[tiles.has_coast], costs[tiles.has_coast]
    count, origin = len(centres), np.array([tiles.along_km[0], ACROSS_KM[0]])
    if not count:
        return start
    design = field.jacobian(centres.repeat(2), np.tile(np.eye(2), count))
    to_field = prior.broad @ design.T
    covariance, first = design @ to_field, (design @ start).reshape(count, 2)
    tile, blocks = np.arange(count), covariance.reshape(count, 2, -1)
    # The first round looks near the candidate only. Means and forces count from `first`.
    mean, cavity = np.zeros((count, 2, 1)), np.tile(np.eye(2) / 12.0**2, (count, 1, 1))
    for turn in range(_ROUNDS):
        moved, tilted = _moments(costs, first + mean[..., 0] - origin, cavity)
        precision = _positive_part(_inverse(tilted + np.eye(2) * STEP_KM**2 / 8) - cavity)
        force = precision @ (mean + moved) + cavity @ moved
        system = np.eye(2 * count) + (precision @ blocks).reshape(2 * count, -1)
        if turn == _ROUNDS - 1:
            break
        posterior = np.asarray(np.linalg.solve(system.T, covariance))
        both = _inverse(posterior.reshape(count, 2, count, 2)[tile, :, tile])
        others = _inverse(both - precision)
        mean = others @ (both @ (posterior @ force.ravel()).reshape(count, 2, 1) - force)
        cavity = _inverse(others + np.eye(2) * STEP_KM**2 / 3)  # so wide that the grid resolves it
    return np.asarray(start + to_field @ np.linalg.solve(system, force.ravel()))


@kernel
def _moments(costs: Floats3, expected_km: Doubles2, cavity: Doubles3) -> tuple[Doubles, Doubles]:
    """Each tile's mean move [2, 1] from where it is expected, and its covariance [2, 2].

    `expected_km` counts from the grid's first point, and `cavity` is its precision.
    """
    means, spreads = np.empty((len(costs), 2, 1)), np.empty((len(costs), 2, 2))
    window = np.empty((2 * _REACH + 1, 2 * _REACH + 1))
    for tile, (down_km, across_km) in enumerate(expected_km):
        top, left = round(down_km / STEP_KM) - _REACH, round(across_km / STEP_KM) - _REACH
        least = np.inf
        for i, j in np.ndindex(window.shape):
            row = min(max(top + i, 0), costs.shape[1] - 1)
            window[i, j] = costs[tile, row, min(max(left + j, 0), costs.shape[2] - 1)]
            least = min(least, float(window[i, j]))
        total = x1 = y1 = xx = xy = yy = 0.0
        for i, j in np.ndindex(window.shape):
            x, y = (top + i) * STEP_KM - down_km, (left + j) * STEP_KM - across_km
            cost = min(_TILE_TRUST * (window[i, j] - least), _MOST_TILE_COST)
            cost += (cavity[tile, 0, 0] * x * x + cavity[tile, 1, 1] * y * y) / 2
            w = exp(-min(cost + cavity[tile, 0, 1] * x * y, 50.0))
            total, x1, y1 = total + w, x1 + w * x, y1 + w * y
            xx, xy, yy = xx + w * x * x, xy + w * x * y, yy + w * y * y
        x1, y1 = x1 / total, y1 / total
        means[tile, 0, 0], means[tile, 1, 0] = x1, y1
        spreads[tile, 0, 0], spreads[tile, 1, 1] = xx / total - x1 * x1, yy / total - y1 * y1
        spreads[tile, 0, 1] = spreads[tile, 1, 0] = xy / total - x1 * y1
    return means, spreads


def _inverse(matrices: Doubles) -> Doubles:
    """Of symmetric [tile, 2, 2]."""
    (a, b), (_, d) = matrices.T
    return np.asarray(matrices[:, ::-1, ::-1] * _COFACTOR_SIGNS / (a * d - b * b)[:, None, None])


def _positive_part(matrices: Doubles) -> Doubles:
    """Of symmetric [tile, 2, 2]: the same, but that no eigenvalue is negative."""
    (a, b), (_, d) = matrices.T
    mean, swing = (a + d) / 2, np.hypot((a - d) / 2, b) + 1e-12
    high, low = np.maximum(mean + swing, 0), np.maximum(mean - swing, 0)
    gain, lift = (high - low) / (2 * swing), (high + low) / 2
    return np.asarray(
        gain[:, None, None] * matrices + (lift - gain * mean)[:, None, None] * np.eye(2)
    )
