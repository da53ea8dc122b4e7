"""Which ways are fitted, and from which starts."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from coastlock.dwell.types import Doubles
from coastlock.registration.multipath.fit import Fit
from coastlock.registration.multipath.search import FirstSight
from coastlock.registration.multipath.unmixer import MIXED, TWO_HOPS, E, F
from coastlock.registration.multipath.verdict import Account
from coastlock.registration.multipath.ways import Way, beneath
from coastlock.registration.refine import Matcher

_MOST_STARTS, _MOST_STEPS = 2, 3
_FEW_CELLS, _SAME_KM = 0.003, 12.0
_LIKELY = 0.2  # the part of the cells for which either number of hops is searched in its own right
_TWO_HOPS_KM = 1900.0  # the shortest group range at which they are tried
_FIRST_BY = 0.02  # the doubt that the search's own order outweighs


def account_of(
    first: FirstSight,
    by_f: Matcher,
    by_hops: Callable[[], Matcher],
    alone: Doubles | None,
    *,
    suspect_hops: bool,
) -> Account:
    """`by_hops` is called only if two hops are heard, or suspected for some other reason. `alone`
    is the field that matched F by itself, if one did."""
    found, usable = first.comparison, first.clutter_map.usable.ravel()
    leads, share = found.leads[:, usable].mean(axis=1), found.share[:, usable].mean(axis=1)
    has_f = max(leads[F], share[F] + share[MIXED]) > _FEW_CELLS
    hops = []
    is_far = first.by_e.cells.range_km.max() > _TWO_HOPS_KM
    if is_far and (suspect_hops or leads[TWO_HOPS] > 3 * _FEW_CELLS):
        hops = first.search(TWO_HOPS, by_hops())[:_MOST_STARTS]
    starts: list[dict[int, Way]] = []
    if not has_f or (
        (suspect_hops or leads[TWO_HOPS] > _LIKELY) and leads[E] + leads[MIXED] < _LIKELY
    ):
        starts += [{TWO_HOPS: way, F: beneath(way, by_f)} for way in hops]
    if has_f and (not starts or leads[F] > _LIKELY):
        beside = {TWO_HOPS: hops[0]} if hops else {}
        likeliest, *others = first.search(F, by_f)
        if alone is not None:
            matched = replace(likeliest, coefficients=alone)
            if np.abs(matched.places - likeliest.places).mean() > _SAME_KM:
                others.insert(0, matched)
        starts += [{F: way, **beside} for way in (likeliest, *others)[:_MOST_STARTS]]
    fits = [
        Fit({E: first.by_e, **ways}).settled(first.reading, _MOST_STEPS) for ways in starts or [{}]
    ]
    best = fits.pop(int(np.argmin([fit.doubt + _FIRST_BY * k for k, fit in enumerate(fits)])))
    return Account(first, best.sharpened(first.reading, first.clutter_map), fits)
