"""A bicubic spline through a table. scipy's is the same, but costs a service 13 MB to load."""

import numpy as np

from coastlock.dwell.types import Doubles
from coastlock.system.compiled import Doubles1, Doubles3, inner, kernel


class Spline:
    """Through `table` [row, column, quantity]. Beyond the knots, the edge's values stand."""

    def __init__(self, rows: Doubles, columns: Doubles, table: Doubles) -> None:
        self._rows, table = _with_slopes(rows, table)
        self._columns, table = _with_slopes(columns, table.swapaxes(0, 1))
        self._table = np.ascontiguousarray(table.swapaxes(0, 1))

    def __call__(self, row: Doubles, column: Doubles) -> Doubles:
        """[..., quantity]"""
        row, column = np.broadcast_arrays(row, column)
        values = _evaluate(self._rows, self._columns, self._table, row.ravel(), column.ravel())
        return values.reshape(*row.shape, self._table.shape[-1])


def _with_slopes(knots: Doubles, table: Doubles) -> tuple[Doubles, Doubles]:
    """The distinct knots, and along the first axis each one's values and then its slopes."""
    knots, first = np.unique(knots, return_index=True)
    if len(knots) == 1:
        knots, first = knots + np.arange(2), first.repeat(2)
    each, width = np.eye(len(knots)), np.diff(knots)[:, None]
    # Each is [piece, knot], and gives a quantity of the pieces from the knots' slopes or values.
    start, end, rise = each[:-1], each[1:], np.diff(each, axis=0) / width
    bend = ((start + 2 * end) / width)[:-1] + ((2 * start + end) / width)[1:]
    rises = 3 * (rise / width)[:-1] + 3 * (rise / width)[1:]
    # The two pieces at each end are one cubic. Three knots give a parabola, and two a line.
    ends = [(start + end) / width**2, 2 * rise / width**2]
    if len(knots) > 3:
        ends = [np.diff(cubic, axis=0)[[0, -1]] for cubic in ends]
    elif len(knots) == 2:
        ends = [each, rise.repeat(2, axis=0)]
    slopes = np.linalg.solve(np.vstack([bend, ends[0]]), np.vstack([rises, ends[1]]))
    both = np.stack([each, slopes], axis=1).reshape(-1, len(knots))
    return knots, np.tensordot(both, table[first], 1)


@kernel
def _evaluate(
    rows: Doubles1, columns: Doubles1, table: Doubles3, row: Doubles1, column: Doubles1
) -> Doubles:
    values = np.zeros((len(row), table.shape[2]))
    for point in range(len(row)):
        top, down = _weights(rows, row[point])
        left, across = _weights(columns, column[point])
        for i in range(4):
            for j in range(4):
                for k in range(table.shape[2]):
                    values[point, k] += down[i] * across[j] * table[top + i, left + j, k]
    return values


@inner
def _weights(knots: Doubles, x: float) -> tuple[int, tuple[float, float, float, float]]:
    """Where a piece's first value is, and Hermite's weights for it and the next three entries."""
    low, high = 0, len(knots) - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if x < knots[middle] else (middle, high)
    width = knots[high] - knots[low]
    t = (x - knots[low]) / width
    t = 0.0 if t < 0 else 1.0 if t > 1 else t  # NaN stays
    late = t * t * (3 - 2 * t)
    return 2 * low, (1 - late, width * t * (1 - t) ** 2, late, width * t * t * (t - 1))
