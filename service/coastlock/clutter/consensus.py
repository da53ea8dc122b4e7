"""What the answers for all cells say of each one, once the network has given them.

The network learns the three classes as equally common, and so takes a noisy cell for a boundary
too readily. A boundary lies between sea and land, and either surface mostly lies amid its like.
"""

from dataclasses import replace

import numpy as np

from coastlock.clutter.lanes import exp, log, single
from coastlock.clutter.map import ClutterMap, Prepared
from coastlock.clutter.neighbours import box_mean
from coastlock.dwell.types import BOUNDARY, LAND, SEA, Floats, Mask
from coastlock.system.compiled import Floats2, Mask1, inner, kernel

_ROUNDS = 2
_FEWEST_CELLS = 3  # along each axis
_LEAST_ODDS = single(0.02)  # so that a cell that is sure, such as an islet, keeps its class
_WIDE_BOUNDARY = single(0.4)  # the support of boundary cells for each other
_OVERLAP = single(0.75)  # the neighbours' answers rest in part on the cell's own spectrum

_STRONG = 30.0  # clutter over noise
_FEWEST_TO_JUDGE = 100  # cells
_UNDERSTOOD = 0.87  # the mean confidence of a map
_MISTAKES = 0.02  # the share of a garbled map that is expected to be wrong once it is thinned


def agreed(probabilities: Floats, usable: Mask) -> Floats:
    """Probabilities [cell, class], weighed by those of the 3 × 3 cells around each."""
    if min(usable.shape) < _FEWEST_CELLS:
        return probabilities
    own = np.ascontiguousarray(probabilities.T)
    found = own * (counted := usable.ravel())
    for _ in range(_ROUNDS):
        found = _weighed(own, box_mean(found.reshape(3, *usable.shape)).reshape(3, -1), counted)
    return np.ascontiguousarray(found.T)


def without_guesses(found: ClutterMap, prepared: Prepared) -> ClutterMap:
    """With only its sure cells, if the map is unsure although its clutter is strong.

    Then the channel splits or spreads the lines in a way that the network does not understand, and
    its mistakes are alike over wide areas. Those from noise and interference are mostly scattered,
    and their low confidence says enough. Clean lines are unsure only where land and sea do mix.
    An unsure map also confirms a doubt of the Bragg spacing, or that the cells are neighbours.
    """
    assert found.echoes is not None
    confidence = found.confidence[found.usable]
    if not len(confidence) or confidence.mean() > _UNDERSTOOD:
        return found
    if prepared.in_doubt:
        return _surer_than(found, np.inf)
    if len(confidence) < _FEWEST_TO_JUDGE:
        return found
    is_strong = found.echoes.above_noise(_STRONG)
    if not prepared.smeared or is_strong[found.usable].mean() < 0.4:
        return found
    confidence = np.sort(confidence)[::-1]
    kept = np.searchsorted(np.cumsum(1 - confidence), _MISTAKES * len(confidence))
    return _surer_than(found, confidence[kept])


def _surer_than(found: ClutterMap, least: float) -> ClutterMap:
    usable = found.confidence > least
    return replace(
        found,
        probabilities=np.where(usable[..., None], found.probabilities, single(1 / 3)),
        usable=usable,
        separated=tuple(_surer_than(mode, least) for mode in found.separated),
        separation=found.separation and found.separation.within(usable),
        garbled=True,
    )


@kernel
def _weighed(own: Floats2, around: Floats2, usable: Mask1) -> Floats2:
    """All [class, cell]."""
    weighed = np.empty(own.shape, single)
    for cell in range(len(usable)):
        sea, land = around[SEA, cell], around[LAND, cell]
        boundary = _WIDE_BOUNDARY * around[BOUNDARY, cell] + np.sqrt(sea * land)
        sea = _odds(own[SEA, cell], sea)
        land, boundary = _odds(own[LAND, cell], land), _odds(own[BOUNDARY, cell], boundary)
        scale = single(usable[cell]) / (sea + land + boundary)
        weighed[SEA, cell], weighed[LAND, cell] = sea * scale, land * scale
        weighed[BOUNDARY, cell] = boundary * scale
    return weighed


@inner
def _odds(own: np.float32, support: np.float32) -> np.float32:
    return exp(_OVERLAP * log(own * (support + _LEAST_ODDS) + single(1e-30)))
