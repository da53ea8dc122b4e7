"""What each cell says about its share of land.

A measurement has one value per cell, and an expected value at any share.
"""

from abc import ABC, abstractmethod

import numpy as np

from coastlock.clutter.map import ClutterMap
from coastlock.dwell.types import BOUNDARY, LAND, SEA, Doubles, Floats, Mask
from coastlock.registration.cells import Indices
from coastlock.registration.filters import bell, smoothed, spread

_CLASS_ODDS = 18.0  # a classifier turns from sea to boundary near a share of 1 in 20
_STEEPNESS = 1.3  # of that turn, against the log odds of land
_UNCLEAR = 0.02  # the mean square misfit of pure cells at which the coast near them counts half
_BAND_WEIGHT = 0.4
_NEARER_LOG_ODDS = 2.0
_PURE = 0.01  # a share this near to 0 or 1 shows a surface's own level
_FEWEST_PURE_CELLS = 8
_BESIDE_COAST = 0.15
_LEVEL_SCALES = ((7, 1.0), (17, 0.05))  # widths in cells, and the weight of each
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

    least_noise = 0.22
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


class StrongestPath(Classes):
    """The classes as they would be if only the strongest path arrived.

    A weaker path from other ground turns a wide band beside the coast into boundary. In such a
    band, the lines' powers tell which surface the strongest path sees. The weaker path is mostly
    the lower, which lands farther out, so the surface on the radar's side is the likelier.
    """

    def __init__(self, clutter_map: ClutterMap, range_km: Doubles) -> None:
        super().__init__(clutter_map)
        echoes, labels = clutter_map.echoes, clutter_map.labels
        band = spread(~spread(labels != BOUNDARY, labels.shape), labels.shape).reshape(labels.shape)
        land, sea = labels == LAND, labels == SEA
        self._in_band = np.zeros(band.size, bool)
        if echoes and min(band.sum(), land.sum(), sea.sum()) >= _FEWEST_PURE_CELLS:
            odds = np.zeros(band.shape)
            for sign, power, pure in ((1, echoes.land, land), (-1, echoes.sea, sea)):
                logs = np.log(np.where((power > 0) & np.isfinite(power), power, 1))
                odds += sign * (logs - _local_means(logs[None], pure)[0])
            total, count = smoothed([odds * band, band], np.ones(3))
            odds = total / count.clip(0.1).astype(float)
            odds += _NEARER_LOG_ODDS * _nearer_surface(land.astype(int) - sea, range_km)
            self._in_band = band.ravel()
            self.weight[self._in_band] *= _BAND_WEIGHT
            self.measured[self._in_band] = (1 + np.tanh(odds[band] / 2)) / 2

    def expect(self, which: Indices, share: Doubles) -> tuple[Doubles, Doubles]:
        expected, slope = super().expect(which, share)
        in_band = self._in_band[which]
        return np.where(in_band, share, expected), np.where(in_band, 1, slope)


class Line(Measurement):
    """The log power of the land line, or of the Bragg lines.

    Power mixes linearly between its levels over pure land and pure sea nearby. Measuring both
    levels takes out the bias from one surface echoing more strongly than the other.
    """

    least_noise = 0.3
    bias = 0.2

    def __init__(self, power: Floats, usable: Mask, on_land: Floats, on_sea: Floats) -> None:
        full = np.maximum(on_land, on_sea)
        self._land, self._sea, level = (
            (values / full + _FLOOR).ravel() for values in (on_land, on_sea, power)
        )
        self.measured, self.weight = np.log(level).astype(float), usable.ravel().astype(float)

    def expect(self, which: Indices, share: Doubles) -> tuple[Doubles, Doubles]:
        contrast = self._land[which] - self._sea[which]
        power = self._sea[which] + share * contrast
        return np.log(power), contrast / power


def clarity(classes: Measurement, share: Doubles, grid: tuple[int, int]) -> Doubles:
    """[cell]: 1 where the map is as pure as the chart nearby, and less where it is not.

    A second path from other ground, or a poor map, shifts the apparent coast by several km.
    """
    share = share.reshape(grid)
    weight = _is_inside(share) * classes.weight.reshape(grid)
    squares = (classes.measured.reshape(grid) - share) ** 2
    total, count = smoothed([squares * weight, weight], bell(2.5, reach=2.5))
    return np.asarray(1 / (1 + total / (count + 0.1) / _UNCLEAR)).ravel()


def line_powers(clutter_map: ClutterMap, share: Doubles) -> list[Measurement]:
    """Both spectral lines, if they were measured and the matched dwell shows each surface pure."""
    echoes, usable = clutter_map.echoes, clutter_map.usable
    if echoes is None:
        return []
    share, powers = share.reshape(usable.shape), np.array([echoes.land, echoes.sea])
    usable = usable & ((powers > 0) & np.isfinite(powers)).all(axis=0)
    land, sea = usable & (share > 1 - _PURE), usable & (share < _PURE)
    if min(np.count_nonzero(land), np.count_nonzero(sea)) < _FEWEST_PURE_CELLS:
        return []
    # A cell beside the coast is pure only if the match is exact, so it counts for little.
    trust = np.where(_is_inside(share), np.float32(1), np.float32(_BESIDE_COAST))
    logs = np.log(powers := np.where(usable, powers, 1))
    on_land, on_sea = (np.exp(_local_means(logs, trust * pure)) for pure in (land, sea))
    return [Line(powers[line], usable, on_land[line], on_sea[line]) for line in (0, 1)]


def _is_inside(share: Doubles) -> Mask:
    """The cells [range, azimuth] that neither lie on a coast nor touch one."""
    near_land, near_sea = (spread(marked, share.shape) for marked in (share >= 0.2, share <= 0.8))
    return np.reshape(~(near_land & near_sea), share.shape)


def _nearer_surface(side: Indices, range_km: Doubles) -> Doubles:
    """Of each cell in a band, where `side` is 1 on land, -1 at sea and 0 between."""
    outwards = slice(None, None, 1 if range_km[0] <= range_km[-1] else -1)
    side, row = side[outwards], np.arange(len(side))[:, None]
    before = np.maximum.accumulate(np.where(side, row, 0))
    after = np.minimum.accumulate(np.where(side, row, len(side) - 1)[::-1])[::-1]
    nearer, farther = (np.take_along_axis(side, rows, 0) for rows in (before, after))
    # The band's last cell is the coast itself.
    return np.asarray(np.where(nearer, nearer, -farther) * (after - row > 1))[outwards]


def _local_means(values: Floats, among: Mask | Floats) -> Floats:
    """[kind, range, azimuth]: means of the chosen or weighted cells nearby, wider where scarce."""
    chosen = np.concatenate([values * among, among[None]])
    sums = 1e-3 * chosen.mean(axis=(1, 2), keepdims=True)
    for width, weight in _LEVEL_SCALES:
        chosen = smoothed(chosen, width - np.abs(np.arange(1.0 - width, width)))
        sums = sums + weight * chosen
    return np.asarray(sums[:-1] / np.maximum(sums[-1], 1e-12))
