"""The global search for the high way beside the low, whose height is known well enough to stay."""

import numpy as np

from coastlock.dwell.types import Doubles, Floats
from coastlock.registration.mixture import Family
from coastlock.registration.multipath.balance import SHARE_STEPS, costs
from coastlock.registration.multipath.fit import Fit, Fitter
from coastlock.registration.multipath.layers import F_PART
from coastlock.registration.prior import Prior
from coastlock.registration.search import ACROSS_KM, Tiles, candidates, starts_of
from coastlock.system.compiled import Floats1, Floats2, Floats3, Indices1, kernel

_BY_LOW = np.array([0, 0.15, 0.35, 0.6, 0.85])  # the chances of a leg that a tile may choose from
_STRAY_COST = 2.0  # of a tile whose chance is far from the dwell's
_PUSHES = slice(5, -5, 2)  # those that are tried
_PURE_BALANCE = 3.2
_TRUST = 0.1  # of the balance's costs, on the scale of the classes' squares
_MOST_STARTS = 3
_TRIAL_STEPS, _MOST_STEPS = 1, 4
_SAME_KM = 12.0
_HOPELESS_COST, _CONTENDER_COST = 40.0, 15.0  # behind the best: at the start, and after a trial


def search(fitter: Fitter, prior: Prior, along_km: Doubles, alone: Doubles | None) -> list[Fit]:
    """The best fits, best first. `alone` is the field that matched the high way by itself."""
    field, balance = fitter.layers.field, fitter.chains.patches.balance
    surface = np.where(np.abs(balance.measured) > _PURE_BALANCE, balance.measured > 0, 0.5)
    tiles = Tiles(fitter.layers.high, surface, balance.usable, along_km)
    scores = _costs(fitter, tiles)
    scores += (fitter.hint_cost(along_km)[:, None] / len(scores)).astype(np.float32)
    optima = candidates(tiles, scores, field, prior)[:_MOST_STARTS]
    starts = starts_of(tiles, scores, field, prior, optima)
    if alone is not None:
        coast = tiles.centres[tiles.has_coast]
        gaps_km = [np.hypot(*field.at(coast, start - alone)).sum() for start in starts]
        if min(gaps_km) > _SAME_KM * len(coast):
            starts.append(alone)
    states = sorted(map(fitter.look, starts), key=lambda state: state.shares.cost)
    trials = []
    for state in states:
        if state.shares.cost < states[0].shares.cost + _HOPELESS_COST:
            curve_km = state.coefficients[None, : len(field.curve_km)]
            near = Family(prior.log_odds(curve_km.mean(axis=1)), curve_km, prior.broad)
            trials.append(fitter.refine(state, [near], _TRIAL_STEPS))
    trials.sort(key=lambda fit: fit.cost)
    fits = [
        fitter.refine(trial.state, prior.families, _MOST_STEPS)
        for trial in trials[:2]
        if trial.cost < trials[0].cost + _CONTENDER_COST
    ]
    return sorted(fits, key=lambda fit: fit.cost)


def _costs(fitter: Fitter, tiles: Tiles) -> Floats:
    """[tile, along, across]. Each tile takes the blend that suits it."""
    chart, layers, which, moves = fitter.chart, fitter.layers, tiles.which, tiles.moves[:, _PUSHES]
    by_low = layers.level[which]
    high = chart.sweep(tiles.places, moves)
    mixed, blends = high, np.array([_BY_LOW, 0 * _BY_LOW, 1 - _BY_LOW])
    if layers.pair.mixes:
        between = by_low[:, None] + F_PART * (tiles.places - by_low[:, None])
        mixed = chart.sweep(between, moves / 2)
        blends = np.array([_BY_LOW**2, 2 * _BY_LOW * (1 - _BY_LOW), (1 - _BY_LOW) ** 2])
    by_blend = _summed(
        chart.share(which, by_low)[0].astype(np.float32),
        mixed.reshape(len(which), -1),
        high.reshape(len(which), -1),
        blends.astype(np.float32),
        costs().mean(axis=0)[fitter.chains.patches.balance.reading[which]],
        _TRUST * tiles.weight,
        tiles.bounds,
    )
    # The dwell's own blend is the one that suits it best at each height and push.
    least = by_blend.min(axis=1, keepdims=True)
    usual = np.minimum(by_blend, least + _STRAY_COST)
    chosen = usual.sum(axis=0).argmin(axis=0)
    tried = np.take_along_axis(usual, chosen[None, None], 1).reshape(len(least), *high.shape[1:])
    scores = np.tile(tried.max(axis=(1, 2), keepdims=True), (1, high.shape[1], len(ACROSS_KM)))
    scores[..., _PUSHES] = tried
    scores[..., _PUSHES.start + 1 : _PUSHES.stop : 2] = (tried[..., 1:] + tried[..., :-1]) / 2
    return scores


@kernel
def _summed(
    low: Floats1,
    mixed: Floats2,
    high: Floats2,
    blends: Floats2,
    table: Floats2,
    weight: Floats1,
    firsts: Indices1,
) -> Floats3:
    """[tile, blend, trial], from land shares [cell, trial] and each cell's costs by land share."""
    sums = np.zeros((len(firsts) - 1, blends.shape[1], high.shape[1]), np.float32)
    for tile in range(len(sums)):
        for cell in range(firsts[tile], firsts[tile + 1]):
            own, trust, between, far = table[cell], weight[cell], mixed[cell], high[cell]
            for k in range(blends.shape[1]):
                base = np.float32(blends[0, k] * low[cell] * SHARE_STEPS + 0.5)
                a, b = (
                    np.float32(blends[1, k] * SHARE_STEPS),
                    np.float32(blends[2, k] * SHARE_STEPS),
                )
                total = sums[tile, k]
                for i in range(len(far)):
                    total[i] += trust * own[np.uint32(base + a * between[i] + b * far[i])]
    return sums
