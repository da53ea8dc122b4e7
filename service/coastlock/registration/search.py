"""The global search. Each tile of cells scores every `along` and `across` on a coarse grid.

Summed along the prior's typical curves, the scores give a few candidates. Expectation propagation
then bends each candidate to suit every tile, which brings it within reach of the refinement.
"""

import numpy as np

from coastlock.dwell.types import LAND, SEA, Doubles, Floats, Mask
from coastlock.earth.land_mask import LAKE, LandMask
from coastlock.registration import verdict
from coastlock.registration.cells import Cells, Indices
from coastlock.registration.chart import Chart, search_window
from coastlock.registration.evidence import Classes
from coastlock.registration.field import Field
from coastlock.registration.prior import Prior
from coastlock.registration.refine import spread

_LARGE_LAKE_KM2 = 3000.0  # of lake in reach, in all; about twenty cells
STEP_KM = 6.0
ACROSS_KM = np.linspace(-13 * STEP_KM, 13 * STEP_KM, 27)
_ACROSS_SIGMA_KM = 18.0
_TILE_KM, _MOST_TILES = (70.0, 130.0), (16, 20)
_COAST_CELLS, _OTHER_CELLS = 14, 4  # at most, in each tile
_MOST_CANDIDATES = 4
_COST_PER_SQUARE = 3.0  # puts squared disagreement on the scale of the prior's log density
_CONTENDER_COST = 25.0  # an optimum this far behind may still win when refined
_WINDOW = np.arange(-5, 6)  # steps around a tile's expected place
_ROUNDS = 4
_TILE_TRUST, _MOST_TILE_COST = 0.5, 6.0
_SAME_KM = 5.0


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
    tiles = Tiles(cells, classes.measured, classes.weight > 0, along_km)
    scored = [(chart, tiles.costs(chart)) for chart in charts]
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

    def __init__(self, cells: Cells, measured: Doubles, usable: Mask, along_km: Doubles) -> None:
        some_land = spread(usable & (measured > 0.25), cells.grid)
        some_sea = spread(usable & (measured < 0.75), cells.grid)
        near_coast: Mask = spread(some_land & some_sea, cells.grid)
        band, sector = (
            ((x - x.min()) / max(size_km, np.ptp(x) / most * 1.001)).astype(int)
            for x, size_km, most in zip(cells.axes_km, _TILE_KM, _MOST_TILES, strict=True)
        )
        tile = (band[:, None] * _MOST_TILES[1] + sector).ravel()
        # Shuffled, since every nth cell would fall into step with the beams.
        which = np.random.default_rng(0).permutation(np.flatnonzero(usable))
        group = 2 * tile[which] + near_coast[which]
        order = np.argsort(group, kind="stable")
        which, group = which[order], group[order]
        rank, size = np.arange(len(group)) - group.searchsorted(group), np.bincount(group)[group]
        most = np.where(near_coast[which], _COAST_CELLS, _OTHER_CELLS)
        weight = (size / np.minimum(size, most))[rank < most]
        which = self.which = which[rank < most]

        self.along_km, self.weight = along_km, (_COST_PER_SQUARE * weight).astype(np.float32)
        self._measured = measured[which].astype(np.float32)
        self.places = cells.place(which[:, None], along_km, 0.0)
        push = np.diff(cells.place(which[:, None], 0.0, np.arange(2)))
        self.moves = push * ACROSS_KM
        numbers, starts, member = np.unique(tile[which], True, True)
        self.parts = list(map(slice, starts, [*starts[1:], None]))
        self.band = numbers // _MOST_TILES[1]
        coast = near_coast[which] + 1e-3
        self.has_coast = np.bincount(member, coast) > 3
        row, beam = (
            np.rint(np.bincount(member, index * coast) / np.bincount(member, coast)).astype(int)
            for index in np.divmod(which, cells.grid[1])
        )
        self.centres: Indices = row * cells.grid[1] + beam
        self.down_km = cells.axes_km[0][row]

    def costs(self, chart: Chart) -> Floats:
        """[tile, along, across]."""
        parts, costs = self.parts, []
        for part, shares in zip(parts, chart.sweep(self.places, self.moves, parts), strict=True):
            shares -= self._measured[part, None, None]
            costs.append(self.weight[part] @ np.square(shares, out=shares).reshape(len(shares), -1))
        return np.reshape(costs, (len(parts), len(self.along_km), -1))


def candidates(
    tiles: Tiles, costs: Floats, field: Field, prior: Prior
) -> list[tuple[float, Doubles]]:
    """The costs and coefficients of the best local optima, best first."""
    from scipy.ndimage import minimum_filter

    _, first, count = np.unique(tiles.band, return_index=True, return_counts=True)
    bands = np.add.reduceat(costs, first)
    # No curve is exact, so each band may lie a step higher or lower, at a price.
    padded = np.pad(bands, ((0, 0), (1, 1), (0, 0)), "edge")
    bands = np.minimum(bands, np.minimum(padded[:, 2:], padded[:, :-2]) + 1)
    down_km = np.add.reduceat(tiles.down_km, first) / count
    steps = np.rint([np.interp(down_km, field.curve_km, shape) / STEP_KM for shape in prior.shapes])
    rows = (steps[..., None].astype(int) + np.arange(len(tiles.along_km))).clip(
        0, len(tiles.along_km) - 1
    )
    by_shape = bands[np.arange(len(bands))[:, None], rows].sum(axis=1)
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


def _follow(tiles: Tiles, costs: Floats, field: Field, prior: Prior, start: Doubles) -> Doubles:
    """Each tile's scores become the Gaussian that acts as they do, given all the other tiles."""
    centres, costs = tiles.centres[tiles.has_coast], costs[tiles.has_coast]
    count, origin = len(centres), np.array([tiles.along_km[0], ACROSS_KM[0]])
    if not count:
        return start
    design = field.jacobian(centres.repeat(2), np.tile(np.eye(2), count))
    to_field = prior.broad @ design.T
    covariance, first = design @ to_field, (design @ start).reshape(count, 2)
    precision, force = np.zeros((count, 2, 2)), np.zeros((count, 2, 1))  # about `first`
    tile, blocks = np.arange(count), covariance.reshape(count, 2, -1)
    # The first round looks near the candidate only.
    mean, cavity = np.zeros((count, 2, 1)), np.broadcast_to(np.eye(2) / 12.0**2, (count, 2, 2))
    for turn in range(_ROUNDS):
        nearest = np.rint((first + mean[..., 0] - origin) / STEP_KM).astype(int)
        i, j = (nearest[:, k, None] + _WINDOW for k in (0, 1))
        cost = costs[
            tile[:, None, None],
            i.clip(0, costs.shape[1] - 1)[..., None],
            j.clip(0, costs.shape[2] - 1)[:, None],
        ]
        cost = (_TILE_TRUST * (cost - cost.min(axis=(1, 2), keepdims=True))).clip(
            max=_MOST_TILE_COST
        )
        places = np.stack(np.broadcast_arrays(i[..., None], j[:, None]), 1).reshape(count, 2, -1)
        gaps = places * STEP_KM + (origin - first)[..., None] - mean
        log_weight = -cost.reshape(count, -1) - ((cavity @ gaps) * gaps).sum(axis=1) / 2
        weight = np.exp(log_weight - log_weight.max(axis=1, keepdims=True))[:, None]
        weight /= weight.sum(axis=2, keepdims=True)
        moved = (gaps * weight).sum(axis=2, keepdims=True)
        tilted = ((gaps - moved) * weight) @ (gaps - moved).mT + np.eye(2) * STEP_KM**2 / 8
        values, vectors = np.linalg.eigh(np.linalg.inv(tilted) - cavity)
        precision = vectors * values.clip(0)[:, None] @ vectors.mT
        force = precision @ (mean + moved) + cavity @ moved
        system = np.eye(2 * count) + (precision @ blocks).reshape(2 * count, -1)
        if turn == _ROUNDS - 1:
            break
        posterior = np.linalg.solve(system.T, covariance)
        own = posterior.reshape(count, 2, count, 2)[tile, :, tile]
        both = np.linalg.inv(own)
        pull = both @ (posterior @ force.ravel()).reshape(count, 2, 1) - force
        mean = np.linalg.solve(both - precision, pull)
        # Widened, so that the grid resolves it.
        widened = np.linalg.inv(both - precision) + np.eye(2) * STEP_KM**2 / 3
        cavity = np.linalg.inv(widened).astype(float)
    return np.asarray(start + to_field @ np.linalg.solve(system, force.ravel()))
