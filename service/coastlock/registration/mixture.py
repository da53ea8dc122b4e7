"""A prior that is a mixture of Gaussians, and its posterior under a Gaussian likelihood."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from coastlock.dwell.types import Doubles

_NEGLIGIBLE_WEIGHT = 5e-4
_NEGLIGIBLE_INFORMATION = 2.5e-3  # as from one reading with an error of 20 km


@dataclass(frozen=True)
class Family:
    """Gaussians with one covariance. Their means lie at `centre`, but for the first few numbers."""

    log_odds: Doubles  # [member]
    means: Doubles  # [member, few]
    covariance: Doubles
    centre: Doubles | float = 0.0

    @cached_property
    def members(self) -> Doubles:
        """[few + 1, member]: each mean, and then 1."""
        return np.vstack([self.means.T, np.ones(len(self.means))])


class Posterior:
    """For a log likelihood of force·δ − δ·information·δ / 2, at `at` + δ.

    That likelihood is rewritten as a few readings z = Hx with unit errors. Each member then takes
    Kalman's update, and is weighted by how well it foretold the readings.
    """

    def __init__(
        self, families: Sequence[Family], at: Doubles, information: Doubles, force: Doubles
    ) -> None:
        from scipy.linalg import lapack

        factor, pivots, rank, _ = lapack.dpstrf(information, _NEGLIGIBLE_INFORMATION)
        design = np.empty((rank, len(at)))
        design[:, pivots - 1] = factor[:rank] * _upper(len(at))[:rank]
        gaps = _solved(factor[:rank, :rank].T, force[pivots[:rank] - 1])
        readings = gaps + design @ at
        updates = [_Update(family, design, readings) for family in families]
        peak = max(update.log_weights.max() for update in updates)
        weights = [np.exp(update.log_weights - peak) for update in updates]
        total = sum(weight.sum() for weight in weights)
        self._parts = [
            (update, weight / total)
            for update, weight in zip(updates, weights, strict=True)
            if weight.sum() > _NEGLIGIBLE_WEIGHT * total
        ]
        self.families = [update.family for update, _ in self._parts]  # those that still count
        self.mean = np.asarray(sum(update.sum(weight) for update, weight in self._parts))
        self.mean /= sum(weight.sum() for _, weight in self._parts)
        left = gaps - design @ (self.mean - at)
        # The likelihood at the mean over the evidence: what the fit cost the prior, in nats.
        self.prior_cost = float(-left @ left / 2 - peak - np.log(total))

    def covariance(self, evening: float = 1.0) -> Doubles:
        """Within the members and between them.

        Within them, each family's weight is raised to the power `evening`.
        """
        shares = np.array([weight.sum() for _, weight in self._parts]) ** evening
        spreads = (
            update.spread(weight, self.mean, share)
            for (update, weight), share in zip(self._parts, shares / shares.sum(), strict=True)
        )
        return np.asarray(sum(spreads))


class _Update:
    """All members of a family share one gain, so a thousand cost little more than one."""

    def __init__(self, family: Family, design: Doubles, readings: Doubles) -> None:
        from scipy.linalg import lapack

        self.family, members, few = family, family.members, family.means.shape[1]
        self._cross = design @ family.covariance
        expected = self._cross @ design.T
        expected.flat[:: len(design) + 1] += 1
        self._root, _ = lapack.dpotrf(expected.T, lower=True, overwrite_a=True)
        # A member's whitened innovation is this matrix times (its mean, 1).
        columns = np.empty((len(design), few + 1), order="F")
        columns[:, :few] = -design[:, :few]
        columns[:, few] = readings - design @ (family.centre + np.zeros(design.shape[1]))
        self._innovation = _solved(self._root, columns)
        form = self._innovation.T @ self._innovation
        squares = np.einsum("fm,fm->m", form @ members, members)
        self.log_weights = family.log_odds - squares / 2 - np.log(self._root.diagonal()).sum()

    def sum(self, weights: Doubles) -> Doubles:
        """Of the members' posterior means."""
        sums = self.family.members @ weights
        total: Doubles = _solved(self._root, self._innovation @ sums, transposed=True) @ self._cross
        total[: len(sums) - 1] += sums[:-1]
        return np.asarray(total + sums[-1] * self.family.centre)

    def spread(self, weights: Doubles, about: Doubles, share: float) -> Doubles:
        """The sum of the members' second moments, with this `share` of their own covariance."""
        gain = _solved(self._root, self._cross).T
        members = self.family.members
        to_gap = gain @ self._innovation + np.column_stack(
            [np.eye(len(about), len(members) - 1), self.family.centre - about]
        )
        between = to_gap @ (members * weights @ members.T) @ to_gap.T
        return np.asarray(share * (self.family.covariance - gain @ gain.T) + between)


@cache
def _upper(size: int) -> Doubles:
    return np.triu(np.ones((size, size)))


def _solved(lower: Doubles, values: Doubles, *, transposed: bool = False) -> Doubles:
    """`solve_triangular`, less its checks, which at these sizes take longer than the solving."""
    from scipy.linalg import blas

    if not values.size:
        return values
    columns = values.reshape(len(lower), -1)
    return np.reshape(blas.dtrsm(1, lower, columns, lower=True, trans_a=transposed), values.shape)
