"""Signs that a matched dwell holds other ground than its one mode's."""

import numpy as np

from coastlock.propagation.paths import E_HEIGHT_KM
from coastlock.registration.cells import RadarCells
from coastlock.registration.filters import spread
from coastlock.registration.fix import Correction
from coastlock.registration.multipath.balance import Balance, misfit_cost
from coastlock.registration.refine import Match, Matcher, is_coast

_MOST_CELLS = 200
_OFFSETS_KM = np.arange(-60.0, 61, 5)  # of `along`
_GAPS = 3, 4, 6, 8, 11  # between two paths, in steps of those offsets
_WEAKER_SHARES = 0.5, 0.2, 0.06  # the last is too weak to move the match, or to need covering
_GAINS = np.array([-1.0, 0, 1])
_SURE_COST = 0.03, 2.5  # by which two paths must beat one: as a share of its cost, and at least
_STRAY_BALANCE, _MOST_STRAYS = 2.5, 0.15  # the latter over the cells on the coast
_E_BALANCE, _FEWEST_E_CELLS = 4.0, 4  # as where E is the stronger
_MIXED_BALANCE = 1.5  # as from a mixed path with a twentieth of the echo


def shows_other_layer(correction: Correction, balance: Balance) -> bool:
    """Whether cells away from F's coast hold the other surface: much of it anywhere, or a little
    just where E or a mixed path would see it."""
    from scipy.ndimage import uniform_filter

    matcher, match, places = correction.matcher, correction.match, correction.places
    cells, share, coast = matcher.cells, match.share, is_coast(match.share)
    assert isinstance(cells, RadarCells)
    pure = balance.usable & ~spread(coast, balance.grid)
    other = (balance.measured - balance.expect(cells.every, share, balance.gain)) * (1 - 2 * share)
    for surface in (pure & (share < 0.5), pure & (share > 0.5)):  # each line leaks a little
        other[surface] -= np.quantile(other[surface], 0.3) if surface.any() else 0
    strays = uniform_filter((other * pure).reshape(balance.grid), 3) > _STRAY_BALANCE
    by_e = cells.place(cells.every, E_HEIGHT_KM - cells.base_km, 0.0)
    e_differs, differs = (
        np.abs(matcher.chart.share(cells.every, ground)[0] - share) > 0.7
        for ground in (by_e, (places + by_e) / 2)
    )
    differs &= pure
    as_by_e = np.count_nonzero(e_differs & balance.usable & (other > _E_BALANCE))
    return bool(
        strays.sum() > _MOST_STRAYS * coast.sum()
        or as_by_e > _FEWEST_E_CELLS + 0.02 * e_differs.sum()
        or other[differs].sum() > _MIXED_BALANCE * (differs.sum() + 10)
    )


def overlap_sigma_km(matcher: Matcher, match: Match, balance: Balance) -> float:
    """What `along` needs to cover two paths that lie too close to part; 0 if there is only one.

    They show as a coast that is wider along range than the footprint makes it.
    """
    which = np.flatnonzero(spread(is_coast(match.share), balance.grid) & balance.usable)
    which = np.random.default_rng(0).permutation(which)[:_MOST_CELLS]
    places, (rates, _) = matcher.cells.rates(which, *matcher.field.at(which, match.coefficients))
    moved = places + _OFFSETS_KM[:, None] * rates
    land = matcher.chart.share(np.tile(which, len(moved)), moved.ravel())[0].reshape(moved.shape)

    middle = len(_OFFSETS_KM) // 2
    pairs = [(middle + move, middle + move, 0.0) for move in (-1, 0, 1)]
    for gap in (*_GAPS, *(-gap for gap in _GAPS)):
        for weaker in _WEAKER_SHARES[gap < 0 : 2 + (abs(gap) > 4)]:
            first = middle - round(weaker * gap)
            pairs += [(first + move, first + move + gap, weaker) for move in (-1, 0, 1)]
    one, other, weaker_shares = map(np.array, zip(*pairs, strict=True))
    mixed = land[one] + weaker_shares[:, None] * (land[other] - land[one])
    expected = balance.expect(which, mixed, balance.gain + _GAINS[:, None, None])
    costs = misfit_cost(balance.measured[which] - expected).min(axis=0)
    best, alone = int(costs.argmin()), costs[:3].min()
    is_faint = weaker_shares[best] == _WEAKER_SHARES[-1]
    if is_faint or alone - costs[best] < max(_SURE_COST[0] * alone, _SURE_COST[1]):
        return 0.0
    return float(np.abs(_OFFSETS_KM[[one[best], other[best]]]).max() / 1.5)
