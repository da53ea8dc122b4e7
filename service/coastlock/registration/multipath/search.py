"""The global search for F beside E. E's height is known well enough to stay as it is."""

from itertools import compress

import numpy as np

from coastlock.dwell.types import SEA, Doubles, Dwell, Floats
from coastlock.earth.land_mask import LandMask
from coastlock.propagation.mirror import LOWEST_KM
from coastlock.registration.cells import RadarCells
from coastlock.registration.channel import Channel
from coastlock.registration.chart import Chart, search_window
from coastlock.registration.mixture import Family
from coastlock.registration.multipath.balance import Balance
from coastlock.registration.multipath.fit import Fit, Fitter
from coastlock.registration.multipath.layers import F_PART, Layers
from coastlock.registration.multipath.shares import Shares, mode_shares
from coastlock.registration.prior import prior_of
from coastlock.registration.search import ACROSS_KM, STEP_KM, Tiles, candidates, starts_of

_LOWEST_F_KM = 170.0
_LOG_ODDS = np.array([-4, -1.3, 0, 1.3, 3.5])  # of E; each tile takes the one that suits it
_PUSHES = slice(5, -5, 2)  # those that are tried
_PURE_BALANCE = 3.2
_COST_PER_SQUARE = 0.04  # of the balance, where that of the classes is 1
_MOST_STARTS = 3
_TRIAL_STEPS, _MOST_STEPS = 2, 6
_LEAST_E, _LEAST_F = 0.004, 0.05  # mean shares: to be fitted at all, and to have rivals
_SAME_KM = 12.0
_CONTENDER_COST = 12.0


def search(
    dwell: Dwell,
    cells: RadarCells,
    balance: Balance,
    channel: Channel,
    land_mask: LandMask,
    by_f: Doubles | None,
) -> tuple[Fitter, list[Fit]] | None:
    """The best fits, best first; None where no coast is in reach, or E has no share worth a fit.

    `by_f` is the field that matched the dwell as F alone, if one did.
    """
    layers, base_km = Layers(cells), cells.base_km.mean()
    field = layers.field
    prior = prior_of(dwell, channel, cells, field, "F")
    along_km = np.arange(_LOWEST_F_KM - base_km, prior.reach_km[1] + 2 * STEP_KM, STEP_KM)
    reach_km = np.array([LOWEST_KM - base_km, along_km[-1]])
    window = search_window(cells, reach_km, ACROSS_KM[[0, -1]])
    land = window.surface(cells.plane, land_mask) != SEA
    if land.all() or not land.any():
        return None
    fitter = Fitter(layers, Shares(cells, balance), balance, Chart(cells, window, land))
    is_pure = np.abs(balance.measured) > _PURE_BALANCE
    surface = np.where(is_pure, balance.measured > 0, 0.5)
    tiles = Tiles(cells, surface, balance.usable, along_km)
    by_odds = _costs(fitter, tiles)
    tried = by_odds.min(axis=1)
    costs = np.tile(tried.max(axis=(1, 2), keepdims=True), (1, len(along_km), len(ACROSS_KM)))
    costs[..., _PUSHES] = tried
    costs[..., _PUSHES.start + 1 : _PUSHES.stop : 2] = (tried[..., 1:] + tried[..., :-1]) / 2

    starts = starts_of(
        tiles, costs, field, prior, candidates(tiles, costs, field, prior)[:_MOST_STARTS]
    )
    if by_f is not None:
        coast = tiles.centres[tiles.has_coast]
        gaps_km = [np.hypot(*field.at(coast, start - by_f)).sum() for start in starts]
        starts = [by_f, *compress(starts, np.greater(gaps_km, _SAME_KM * len(coast)))]
    trials = []
    for start in starts:
        unknowns = _first_unknowns(fitter, tiles, by_odds, start)
        near = Family(np.zeros(1), start[None, : len(field.curve_km)], prior.broad)
        trials.append(fitter.refine(start, unknowns, [near], _TRIAL_STEPS))
    trials.sort(key=lambda fit: fit.cost)
    by_e, by_f_share = mode_shares(*trials[0].fields[:2])[:2, balance.usable]
    if by_e.max() < 0.5 and by_e.mean() < _LEAST_E:
        return None
    fits = [
        fitter.refine(trial.coefficients, trial.unknowns, prior.families, _MOST_STEPS)
        for trial in trials[: 1 + (by_f_share.mean() > _LEAST_F)]
        if trial.cost < trials[0].cost + _CONTENDER_COST
    ]
    return fitter, sorted(fits, key=lambda fit: fit.cost)


def _costs(fitter: Fitter, tiles: Tiles) -> Floats:
    """[tile, odds, along, across]."""
    from scipy.special import expit

    chart, which, parts, moves = fitter.chart, tiles.which, tiles.parts, tiles.moves[:, _PUSHES]
    by_e = fitter.layers.e.place(which, 0.0, 0.0)
    e = chart.share(which, by_e)[0].astype(np.float32)[:, None]
    expected = fitter.shares.fields(np.zeros(fitter.shares.size))[0, which]
    chances = expit(_LOG_ODDS[:, None] + expected).astype(np.float32)[..., None]
    between = by_e[:, None] + F_PART * (tiles.places - by_e[:, None])
    sweeps = chart.sweep(tiles.places, moves, parts), chart.sweep(between, moves / 2, parts)
    costs = []
    for part, f, mixed in zip(parts, *sweeps, strict=True):
        f, mixed = f.reshape(len(f), -1), mixed.reshape(len(f), -1)
        for p in chances[:, part]:
            land = (1 - p) ** 2 * f + 2 * p * (1 - p) * mixed + p**2 * e[part]
            costs.append(tiles.weight[part] @ fitter.balance.squares(which[part], land))
    shape = len(parts), len(_LOG_ODDS), len(tiles.along_km), -1
    return np.reshape(costs, shape) * np.float32(_COST_PER_SQUARE)


def _first_unknowns(fitter: Fitter, tiles: Tiles, by_odds: Floats, start: Doubles) -> Doubles:
    """With the odds that the tiles prefer when F is at `start`."""
    field = fitter.layers.field
    along, across = (
        np.abs(km[:, None] - tried_km).argmin(axis=1)
        for km, tried_km in zip(
            field.at(tiles.centres, start), (tiles.along_km, ACROSS_KM[_PUSHES]), strict=True
        )
    )
    costs = by_odds[np.arange(len(along)), :, along, across]
    chances = np.exp(-1.5 * (costs - costs.min(axis=1, keepdims=True)))
    chances /= chances.sum(axis=1, keepdims=True)
    mean = chances @ _LOG_ODDS
    precision = (1 / (chances @ _LOG_ODDS**2 - mean**2 + 0.5) - 1 / _LOG_ODDS.var()).clip(0)
    of_shares = fitter.shares.through(tiles.centres, mean, precision)
    return np.append(np.zeros(fitter.layers.e_patterns.shape[1]), of_shares)
