"""The fields of `along` and `across` over a dwell, as cubics through their values at nodes."""

import numpy as np

from coastlock.dwell.types import Doubles
from coastlock.registration.cells import Cells, Indices

# The spacing of nodes in km, and the most that there may be.
_CURVE_NODES, _DOWN_NODES, _ACROSS_NODES = (30.0, 32), (130.0, 10), (90.0, 26)


class Field:
    """Coefficients are one vector: a fine curve of `along` against range, then two coarse grids.

    The first grid adds to `along`, and the second is `across`.
    """

    def __init__(self, cells: Cells) -> None:
        down_km, across_km = cells.axes_km
        self.curve_km, self._curve = _interpolation(down_km, *_CURVE_NODES)
        self.down_km, self._down = _interpolation(down_km, *_DOWN_NODES)
        self.across_km, self._across = _interpolation(across_km, *_ACROSS_NODES)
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
        """The grid that comes nearest to [range, azimuth] values."""
        down, across = (np.linalg.pinv(m, 0.05) for m in (self._down, self._across))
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
        plane = np.column_stack([np.ones(grid.size), *np.indices(grid.shape).reshape(2, -1)])
        return float(np.std(grid.ravel() - plane @ np.linalg.lstsq(plane, grid.ravel())[0]))

    def jacobian(self, which: Indices, rates: Doubles) -> Doubles:
        """[cell, coefficient]: of what changes by `rates` [2, cell] with the two fields."""
        row, beam = np.divmod(which, self._beams)
        grids = np.einsum(
            "cfi,cj->cfij", rates.T[..., None] * self._down[row, None], self._across[beam]
        )
        curve = self._curve[row] * rates[0, :, None]
        return np.hstack([curve, grids.reshape(len(which), self.size - self._split)])

    def total(self, rates: Doubles) -> Doubles:
        """[coefficient]: the `jacobian` summed over all cells."""
        rates = rates.reshape(2, -1, self._beams)
        return np.append(rates[0].sum(axis=1) @ self._curve, self._down.T @ rates @ self._across)

    def covariances(self, covariance: Doubles) -> Doubles:
        """[3, cell]: the variance of `along`, that of `across`, and their covariance."""
        split, (_, down, across), rows = self._split, self._shape, len(self._down)
        # First to each range's nodes, on one side and then on the other; then to the beams.
        by_grid = covariance[split:].reshape(2, down, -1)
        left = (self._down @ by_grid).reshape(2, rows, across, self.size)
        left[0] += (self._curve @ covariance[:split])[:, None]
        found = []
        for i, j in ((0, 0), (1, 1), (1, 0)):
            grid = left[i, ..., split:].reshape(rows, across, 2, down, across)[:, :, j]
            nodes = np.einsum("radb,rd->rab", grid, self._down)
            if j == 0:
                nodes += left[i, ..., :split] @ self._curve[..., None]
            found.append(np.einsum("rca,ca->rc", self._across @ nodes, self._across).ravel())
        return np.array(found)


def _interpolation(x: Doubles, step_km: float, most: int) -> tuple[Doubles, Doubles]:
    """Even nodes, and the weights [x, node] of the Lagrange cubic through the nearest four."""
    span_km = max(float(np.ptp(x)), step_km)
    count = min(int(span_km / step_km) + 2, most)
    order, place = min(4, count), (x - x.min()) / span_km * (count - 1)
    first = (place.astype(int) - 1).clip(0, count - order)
    weights = np.zeros((len(x), count))
    for k in range(order):
        factors = [(place - first - other) / (k - other) for other in range(order) if other != k]
        weights[np.arange(len(x)), first + k] = np.prod(factors, axis=0)
    return x.min() + np.linspace(0, span_km, count), weights
