"""How the echo divides among E, F and the mixed paths, and what else shapes the lines.

Each leg goes by E with some odds, and else by F. So the shares of E, F, EF and FE stand as
odds : 1 / odds : 1 : 1, and one field over the dwell gives them all.
"""

import numpy as np

from coastlock.dwell.types import Doubles
from coastlock.registration.cells import Indices, RadarCells
from coastlock.registration.multipath.balance import Balance

_HORIZON_KM, _HORIZON_WIDTH_KM = 2170.0, 110.0  # the group range at which E's rays graze the ground
_NEAREST_HORIZON_KM = 1750.0  # for an antenna that is deaf below 4°
_SKIP_KM = 450.0  # F's skip edge lies no farther into a dwell
_EDGE_ROWS, _EDGE_LEVEL = 3, 0.85  # a step of the power's logarithm that marks a mode's edge
_USUAL_LEAK = -6.0  # the logarithm of the share of one line that falls in the other's band
_LEAK_SIGMAS = 1.2, 0.8  # of that logarithm: over the dwell, and in patches
_STEP_ODDS, _PATCH_ODDS = 0.3, 0.8  # the usual changes in the log odds of E
_MOST_NODES = 128, 32
_ABSENT = 10.0  # log odds


class Shares:
    """Fields that are linear in unknowns with standard normal priors.

    They are the log odds of E, the excess of the mixed paths, the land's gain, and each line's
    leak into the other. The last unknown moves E's horizon.
    """

    def __init__(self, cells: RadarCells, balance: Balance) -> None:
        from scipy.special import expit

        # The bases are kept at a sample of the cells, so that they do not grow with the dwell.
        (rows, row), (columns, column) = map(_sample, cells.grid, _MOST_NODES)
        self._node = (row[:, None] * len(columns) + column).ravel()
        range_km, across_km, beams = cells.axes_km[0][rows], cells.axes_km[1][columns], len(columns)
        one, far = np.ones((len(rows) * beams, 1)), (range_km - range_km.mean()).repeat(beams)
        # A layer takes over at some range, so the odds may step.
        knots_km = np.arange(range_km.min() + 25, range_km.max(), max(50, np.ptp(range_km) / 24))
        steps = expit((range_km[:, None] - knots_km) / 12)
        edges, edge_odds = _edges(cells.axes_km[0], balance)
        steps = np.hstack([_STEP_ODDS * (steps - steps.mean(axis=0)), 2 * edges[rows]])
        fine = np.kron(bumps(range_km, 200, 7), bumps(across_km, 300, 5))
        broad = np.kron(bumps(range_km, 300, 7), bumps(across_km, 400, 5))
        self._bases = [
            np.hstack([steps.repeat(beams, 0), 2 * one, far[:, None] / 700, _PATCH_ODDS * fine]),
            np.hstack([0.4 * one, 0.35 * bumps(range_km, 200, 6).repeat(beams, 0)]),
            np.hstack([1.2 * one, 0.6 * broad]),
            *2 * [np.hstack([_LEAK_SIGMAS[0] * one, _LEAK_SIGMAS[1] * broad])],
        ]
        ends = np.cumsum([0, *(basis.shape[1] for basis in self._bases)])
        self._parts, self.size = list(map(slice, ends, ends[1:])), int(ends[-1]) + 1
        self._heavy_tailed = np.append(np.arange(len(knots_km)), ends[1])
        self._edge_odds = (edges @ edge_odds).repeat(cells.grid[1])
        self._means = np.array([0, 0, balance.gain, _USUAL_LEAK, _USUAL_LEAK])[:, None]
        self._horizon = np.exp(((cells.range_km - _HORIZON_KM) / _HORIZON_WIDTH_KM).clip(-20, 3))

    def fields(self, unknowns: Doubles) -> Doubles:
        """[5, cell]."""
        nodes = [b @ unknowns[part] for b, part in zip(self._bases, self._parts, strict=True)]
        fields = np.take(nodes, self._node, axis=1)
        fields[0] += self._edge_odds - self._beyond_horizon(unknowns)
        return np.asarray(fields + self._means)

    def jacobian(self, which: Indices, unknowns: Doubles, rates: Doubles) -> Doubles:
        """[cell, unknown]: of what changes by `rates` [5, cell] with the fields."""
        beyond = self._beyond_horizon(unknowns)[which]
        nodes = self._node[which]
        parts = (b[nodes] * rate[:, None] for b, rate in zip(self._bases, rates, strict=True))
        return np.column_stack([*parts, -0.8 * rates[0] * beyond * (beyond < _ABSENT)])

    def precisions(self, unknowns: Doubles) -> Doubles:
        """Of the priors near these values. A step, or a lack of mixed paths, may be large."""
        precisions = np.ones(self.size)
        precisions[self._heavy_tailed] = 2 / (1 + unknowns[self._heavy_tailed] ** 2)
        return precisions

    def prior_cost(self, unknowns: Doubles) -> float:
        """In nats."""
        costs = unknowns**2 / 2
        costs[self._heavy_tailed] = np.log1p(unknowns[self._heavy_tailed] ** 2)
        return float(costs.sum())

    def through(self, which: Indices, log_odds: Doubles, precision: Doubles) -> Doubles:
        """The unknowns whose log odds in some cells exceed the expected by about so much."""
        unknowns, part = np.zeros(self.size), self._parts[0]
        design = self._bases[0][self._node[which]]
        information, force = design.T * precision @ design, design.T @ (precision * log_odds)
        for _ in range(3):
            prior = np.diag(self.precisions(unknowns)[part])
            unknowns[part] = np.linalg.solve(information + prior, force)
        return unknowns

    def odds_sigma(self, unknowns: Doubles, covariance: Doubles) -> Doubles:
        """[cell]: the standard deviation of the log odds."""
        basis, part = self._bases[0], self._parts[0]
        own = np.einsum("nu,nu->n", basis @ covariance[part, part], basis)[self._node]
        shared = (basis @ covariance[part, -1])[self._node]
        rate = -0.8 * self._beyond_horizon(unknowns).clip(0, 3)
        return np.asarray(np.sqrt(own + 2 * rate * shared + rate**2 * covariance[-1, -1]))

    def _beyond_horizon(self, unknowns: Doubles) -> Doubles:
        return np.asarray(np.minimum(self._horizon * np.exp(0.8 * unknowns[-1]), _ABSENT))


def mode_shares(log_odds: Doubles, mixed: Doubles) -> Doubles:
    """[mode, cell] for E, F, EF and FE."""
    weights = np.exp(np.array([log_odds, -log_odds, mixed, mixed]).clip(-20, 20))
    return np.asarray(weights / weights.sum(axis=0))


def bumps(x_km: Doubles, scale_km: float, most: int) -> Doubles:
    """[x, bump]: a basis for a smooth random function of unit variance."""
    scale_km = max(scale_km, np.ptp(x_km) / most)
    count = int(np.ptp(x_km) / scale_km) + 2
    centres_km = (x_km.min() + x_km.max()) / 2 + (np.arange(count) - (count - 1) / 2) * scale_km
    basis = np.exp(-(((x_km[:, None] - centres_km) / scale_km) ** 2))
    return np.asarray(basis / np.linalg.norm(basis, axis=1, keepdims=True))


def _sample(count: int, most: int) -> tuple[Indices, Indices]:
    """At most so many of an axis's indices, and the place among them that stands for each."""
    stride = -(-count // most)
    return np.arange(0, count, stride), np.arange(count) // stride


def _edges(range_km: Doubles, balance: Balance) -> tuple[Doubles, Doubles]:
    """The sides [range, edge] of the steps in power, and the log odds of E that each adds there.

    Power sets in at F's skip edge, before which there is only E, and ends at E's horizon.
    """
    order, n = np.argsort(range_km), _EDGE_ROWS
    usable = balance.usable.reshape(balance.grid)[order]
    lit = usable.sum(axis=1) > usable.shape[1] / 3
    if lit.sum() < 4 * n:
        return np.zeros((len(range_km), 0)), np.zeros(0)
    usable, rows = usable[lit], order[lit]
    count, rising_km = usable.sum(axis=1), range_km[rows]

    def changes(values: Doubles) -> Doubles:
        """Across each row, from the few before it to the few after."""
        means = (values.reshape(balance.grid)[rows] * usable).sum(axis=1) / count
        means = np.convolve(np.pad(means, n, "edge"), np.ones(n) / n, "valid")
        return np.asarray(means[n + 1 :] - means[: -n - 1])

    rise = changes(balance.level)
    rise -= np.median(rise)
    # A step is believed beyond the speckle, and beyond what a wrong gain makes of a coast.
    excess = np.abs(rise) - _EDGE_LEVEL * np.sqrt(0.6 + 8 / count) - np.abs(changes(balance.land))
    sides, log_odds = list[Doubles](), []
    while excess[row := int(excess.argmax())] > 0 and len(sides) < 6:
        excess[max(row - n - 1, 0) : row + n + 2] = 0
        is_skip = rise[row] > 0 and rising_km[row] < range_km.min() + _SKIP_KM
        is_horizon = rise[row] < 0 and rising_km[row] > _NEAREST_HORIZON_KM
        before = np.sign(rising_km[row] - range_km) / 2 + 0.5
        sides.append(before if is_skip else 1 - before if is_horizon else before - before.mean())
        log_odds.append((2 + abs(rise[row])) * (int(is_skip) - int(is_horizon)))
    return np.reshape(sides, (-1, len(range_km))).T, np.array(log_odds)
