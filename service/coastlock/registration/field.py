"""The fields of `along` and `across` over a dwell, as cubics through their values at nodes."""

from functools import cached_property

import numpy as np

from coastlock.dwell.types import Doubles
from coastlock.registration.cells import Cells, Indices
from coastlock.system.compiled import Doubles1, kernel

# The spacing of nodes in km, and the most that there may be.
_CURVE_NODES, _DOWN_NODES, _ACROSS_NODES = (45.0, 24), (170.0, 8), (120.0, 20)
_RIDGE = 0.003  # holds a node that few cells lie near


class Field:
    """Coefficients are one vector: a fine curve of `along` against range, then two coarse grids.

    The first grid adds to `along`, and the second is `across`.
    """

    def __init__(self, cells: Cells) -> None:
        down_km, across_km = cells.axes_km
        self.curve_km, self._curve = interpolation(down_km, *_CURVE_NODES)
        self.down_km, self._down = interpolation(down_km, *_DOWN_NODES)
        self.across_km, self._across = interpolation(across_km, *_ACROSS_NODES)
        self._beams, self._split = len(across_km), len(self.curve_km)
        self._shape = 2, len(self.down_km), len(self.across_km)
        self.size = self._split + int(np.prod(self._shape))

    def of(
        self, curve_km: Doubles | float, along: Doubles | float, across: Doubles | float
    ) -> Doubles:
        """The coefficients with these values at the nodes."""
        coefficients = np.empty(self.size)
        coefficients[: self._split] = curve_km
        grids = coefficients[self._split :].reshape(self._shape)
        grids[0], grids[1] = along, across
        return coefficients

    def smoothed(self, values: Doubles) -> Doubles:
        """The grid that comes nearest to [..., range, azimuth] values."""
        down, across = (
            np.linalg.solve(m.T @ m + _RIDGE * len(m) * np.eye(m.shape[1]) / m.shape[1], m.T)
            for m in (self._down, self._across)
        )
        return np.asarray(down @ values @ across.T)

    def at(self, which: Indices, coefficients: Doubles) -> tuple[Doubles, Doubles]:
        """`along` and `across` in some cells."""
        along, across = (
            self._down @ coefficients[self._split :].reshape(self._shape) @ self._across.T
        )
        along += (self._curve @ coefficients[: self._split])[:, None]
        return along.take(which), across.take(which)

    def ripple_km(self, coefficients: Doubles) -> float:
        """The root mean square of what the grid of `along` adds to a plane."""
        grid = coefficients[self._split :].reshape(self._shape)[0]
        rest = grid - grid.mean()
        for ramp in np.indices(grid.shape):  # on a whole grid, these are orthogonal once centred
            ramp = ramp - ramp.mean()
            rest -= ramp * np.vdot(ramp, rest) / np.vdot(ramp, ramp)
        return float(np.sqrt(np.vdot(rest, rest) / rest.size))

    def jacobian(self, which: Indices, rates: Doubles) -> Doubles:
        """[cell, coefficient]: of what changes by `rates` [2, cell] with the two fields."""
        row, beam = np.divmod(which, self._beams)
        grids = np.einsum(
            "cfi,cj->cfij", rates.T[..., None] * self._down[row, None], self._across[beam]
        )
        curve = self._curve[row] * rates[0, :, None]
        return np.hstack([curve, grids.reshape(len(which), self.size - self._split)])

    def total(self, rates: Doubles) -> Doubles:
        """[..., coefficient]: the `jacobian` of `rates` [..., 2, cell], summed over all cells."""
        by_row = rates.reshape(*rates.shape[:-1], -1, self._beams) @ self._across
        grids = (self._down.T @ by_row).reshape(*rates.shape[:-2], -1)
        return np.concatenate([by_row[..., 0, :, :].sum(axis=-1) @ self._curve, grids], axis=-1)

    def gram(self, rates: Doubles) -> Doubles:
        """JᵀJ, for the `jacobian` J of `rates` [2, cell]. It is summed by beams, then by ranges."""
        split, (_, down, across) = self._split, self._shape
        by_beams, by_ranges, with_curve = self._pairs
        products = (rates[[0, 1, 0]] * rates[[0, 1, 1]]).reshape(3, -1, self._beams)
        blocks = (by_ranges.T @ (products @ by_beams)).reshape(3, down, down, across, across)
        by_row = products[::2] @ self._across
        gram = np.empty((self.size, self.size))
        gram[:split, :split] = self._curve.T * by_row[0].sum(axis=1) @ self._curve
        beside = (with_curve.T @ by_row).reshape(2, split, -1)
        gram[:split, split:] = beside.swapaxes(0, 1).reshape(split, -1)
        gram[split:, :split] = gram[:split, split:].T
        grids = blocks[[[0, 2], [2, 1]], ...].transpose(0, 2, 4, 1, 3, 5)
        gram[split:, split:] = grids.reshape(self.size - split, -1)
        return gram

    def covariances(self, covariance: Doubles) -> Doubles:
        """[3, cell]: the variance of `along`, that of `across`, and their covariance."""
        split, (by_beams, by_ranges, with_curve) = self._split, self._pairs
        blocks = covariance[split:, split:].reshape(2 * self._shape)[[0, 1, 0], :, :, [0, 1, 1]]
        found = by_ranges @ blocks.swapaxes(2, 3).reshape(3, by_ranges.shape[1], -1) @ by_beams.T
        beside = covariance[:split, split:].reshape(split, 2, -1).swapaxes(0, 1)
        along, across = with_curve @ beside.reshape(2, with_curve.shape[1], -1) @ self._across.T
        own = (self._curve @ covariance[:split, :split] * self._curve).sum(axis=1, keepdims=True)
        found[0] += 2 * along + own
        found[2] += across
        return np.asarray(found.reshape(3, -1))

    @cached_property
    def _pairs(self) -> list[Doubles]:
        """The products of two nodes' weights [beam or range, pair]."""
        pairs = (self._across, self._across), (self._down, self._down), (self._curve, self._down)
        return [(a[:, :, None] * b[:, None]).reshape(len(a), -1) for a, b in pairs]


def interpolation(x: Doubles, step_km: float, most: int) -> tuple[Doubles, Doubles]:
    """Even nodes, and the weights [x, node] of the Lagrange cubic through the nearest four."""
    low_km = x.min()
    span_km = max(x.max() - low_km, step_km)
    count = min(int(span_km / step_km) + 2, most)
    step_km = span_km / (count - 1)
    return low_km + step_km * np.arange(count), _lagrange((x - low_km) / step_km, count)


@kernel
def _lagrange(places: Doubles1, count: int) -> Doubles:
    weights, order = np.zeros((len(places), count)), min(4, count)
    for i, place in enumerate(places):
        first = min(max(int(place) - 1, 0), count - order)
        for node in range(first, first + order):
            weights[i, node] = 1
            for other in range(first, first + order):
                if other != node:
                    weights[i, node] *= (place - other) / (node - other)
    return weights
