"""What each cell says about its share of land.

A measurement has one value per cell, and an expected value at any share.
"""

from abc import ABC, abstractmethod

import numpy as np

from coastlock.clutter.map import ClutterMap
from coastlock.dwell.types import BOUNDARY, LAND, Doubles, Floats, Mask
from coastlock.registration.cells import Indices

_CLASS_ODDS = 9.0  # a classifier turns from sea to boundary near a share of 1 in 10
_STEEPNESS = 1.3  # of that turn, against the log odds of land
_UNCLEAR = 0.02  # the mean square misfit of pure cells at which the coast near them counts half
_PURE = 0.01  # a share this near to 0 or 1 shows a surface's own level
_FEWEST_PURE_CELLS = 8
_LEVEL_SCALES = ((2.0, 1.0), (5.0, 0.05))  # in cells, and the weight of each
_FLOOR = 0.004  # of a line's full level; the footprint's skirts are not known below this


class Measurement(ABC):
    measured: Doubles  # [cell]
    weight: Doubles  # [cell]; 0 where the cell says nothing
    least_noise: float
    bias: float  # how far the odds of land may be off throughout the dwell, as a logarithm

    @abstractmethod
    def expect(self, which: Indices, share: Doubles) -> tuple[Doubles, Doubles]:
        """The expected measurement, and its derivative by the share."""


class Classes(Measurement):
    """The network's probabilities, as one number: 0 for sea, ½ for boundary and 1 for land."""

    least_noise = 0.2
    bias = 0.6

    def __init__(self, clutter_map: ClutterMap) -> None:
        chances = clutter_map.probabilities.reshape(clutter_map.usable.size, -1).astype(float)
        self.measured = chances[:, LAND] + chances[:, BOUNDARY] / 2
        self.weight = clutter_map.usable.ravel().astype(float)

    def expect(self, which: Indices, share: Doubles) -> tuple[Doubles, Doubles]:
        share = share.clip(1e-4, 1 - 1e-4)
        odds, k = (share / (1 - share)) ** _STEEPNESS, _CLASS_ODDS**_STEEPNESS
        not_sea, land = odds * k / (1 + odds * k), odds / (k + odds)
        slope = _STEEPNESS * (not_sea * (1 - not_sea) + land * (1 - land)) / (share * (1 - share))
        return (not_sea + land) / 2, slope / 2


class Line(Measurement):
    """The log power of the land line, or of the Bragg lines.

    Power mixes linearly between its levels over pure land and pure sea nearby. Measuring both
    levels takes out the bias from one surface echoing more strongly than the other.
    """

    least_noise = 0.3
    bias = 0.2

    def __init__(self, power: Floats, usable: Mask, land: Mask, sea: Mask) -> None:
        usable = usable & (power > 0) & np.isfinite(power)
        logs = np.log(np.where(usable, power, 1), dtype=float)
        on_land, on_sea = (np.exp(_local_mean(logs, usable & pure)) for pure in (land, sea))
        full = np.maximum(on_land, on_sea)
        self._land, self._sea = on_land / full + _FLOOR, on_sea / full + _FLOOR
        self.measured = np.log(np.exp(logs.ravel()) / full + _FLOOR)
        self.weight = usable.ravel().astype(float)

    def expect(self, which: Indices, share: Doubles) -> tuple[Doubles, Doubles]:
        contrast = self._land[which] - self._sea[which]
        power = self._sea[which] + share * contrast
        return np.log(power), contrast / power


def clarity(classes: Classes, share: Doubles, grid: tuple[int, int]) -> Doubles:
    """[cell]: 1 where the map is as pure as the chart nearby, and less where it is not.

    A second path from other ground, or a poor map, shifts the apparent coast by several km.
    """
    from scipy.ndimage import gaussian_filter, maximum_filter, minimum_filter

    share = share.reshape(grid)
    is_pure = (maximum_filter(share, 3) < 0.2) | (minimum_filter(share, 3) > 0.8)
    weight = is_pure * classes.weight.reshape(grid)
    squares = (classes.measured.reshape(grid) - share) ** 2
    total, count = gaussian_filter(
        np.stack([squares * weight, weight]), (0, 2.5, 2.5), truncate=2.5
    )
    return np.asarray(1 / (1 + total / (count + 0.1) / _UNCLEAR)).ravel()


def line_powers(clutter_map: ClutterMap, share: Doubles) -> list[Measurement]:
    """Both spectral lines, if they were measured and the matched dwell shows each surface pure."""
    echoes, usable = clutter_map.echoes, clutter_map.usable
    share = share.reshape(usable.shape)
    land, sea = usable & (share > 1 - _PURE), usable & (share < _PURE)
    if echoes is None or min(land.sum(), sea.sum()) < _FEWEST_PURE_CELLS:
        return []
    return [Line(power, usable, land, sea) for power in (echoes.land, echoes.sea)]


def _local_mean(values: Doubles, among: Mask) -> Doubles:
    """[cell]: the mean of the chosen cells nearby, widening where they are scarce."""
    from scipy.ndimage import gaussian_filter

    chosen = np.stack([values * among, among])
    sums = 1e-3 * chosen.mean(axis=(1, 2), keepdims=True)
    for sigma, weight in _LEVEL_SCALES:
        sums = sums + weight * gaussian_filter(chosen, (0, sigma, sigma), truncate=3)
    return np.asarray(sums[0] / np.maximum(sums[1], 1e-12)).ravel()
