"""Two paths too close to part. They make the coast wider along range than the footprint does."""

import numpy as np

from coastlock.registration.filters import spread
from coastlock.registration.multipath.balance import SHARE_STEPS, Balance, costs, reading_of
from coastlock.registration.refine import Match, Matcher, is_coast

_MOST_CELLS = 200
_OFFSETS_KM = np.arange(-60.0, 61, 5)  # of `along`
_GAPS = 3, 4, 6, 8, 11  # between two paths, in steps of those offsets
_WEAKER_SHARES = 0.5, 0.2, 0.06  # the last is too weak to move the match, or to need covering
_BIASES = -0.6, 0.0, 0.6
_SURE_COST = 3.0  # by which two paths must beat one
_SIGMA_PER_GAP = 0.6

# Each trial's two offsets, and the share of the second. The first three have one path.
_FIRST, _SECOND, _WEAKER = map(
    np.array,
    zip(
        *(
            (first, first + gap, weaker)
            for gap in (0, *_GAPS, *(-gap for gap in _GAPS))
            for weaker in (_WEAKER_SHARES[gap < 0 : 2 + (abs(gap) > 4)] if gap else [0.0])
            for first in len(_OFFSETS_KM) // 2 - round(weaker * gap) + np.arange(-1, 2)
        ),
        strict=True,
    ),
)


def overlap_sigma_km(matcher: Matcher, match: Match, balance: Balance) -> float:
    """What `along` needs to cover both paths; 0 if there is only one."""
    which = np.flatnonzero(spread(is_coast(match.share), balance.grid) & balance.usable)
    which = which[np.linspace(0, len(which) - 1, min(len(which), _MOST_CELLS)).astype(int)]
    places, (rates, _) = matcher.cells.rates(which, *matcher.field.at(which, match.coefficients))
    moved = places + _OFFSETS_KM[:, None] * rates
    land = matcher.chart.share(np.tile(which, len(moved)), moved.ravel())[0].reshape(moved.shape)
    land = (land * SHARE_STEPS + 0.5).astype(np.float32)
    both = land[_FIRST] + _WEAKER[:, None].astype(np.float32) * (land[_SECOND] - land[_FIRST])
    entries = both.astype(np.intp) + reading_of(balance.sharp[which]) * (SHARE_STEPS + 1)
    totals = np.min([costs(bias).take(entries).sum(axis=1) for bias in _BIASES], axis=0)
    best, alone = int(totals.argmin()), totals[:3].min()
    if _WEAKER[best] == _WEAKER_SHARES[-1] or alone - totals[best] < _SURE_COST:
        return 0.0
    return float(_SIGMA_PER_GAP * abs(_OFFSETS_KM[_FIRST[best]] - _OFFSETS_KM[_SECOND[best]]))
