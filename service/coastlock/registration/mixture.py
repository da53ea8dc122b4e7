"""A prior that is a mixture of Gaussians, and its posterior under a Gaussian likelihood."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from coastlock.dwell.types import Doubles

_NEGLIGIBLE = 1e-3
_MEDIAN_STEPS = 2
_NEAR = 2.0


@dataclass(frozen=True)
class Family:
    """Gaussians with one covariance. Their means are zero but for the first few coefficients."""

    log_odds: Doubles  # [member]
    means: Doubles  # [member, few]
    covariance: Doubles


class Posterior:
    """For a log likelihood of force·δ − δ·information·δ / 2, at `at` + δ.

    With K a family's covariance, Λ the information and G = (I + KΛ)⁻¹, a member with mean m has the
    posterior mean `at` + G(m − `at` + K force), and covariance GK. All share the one G.
    """

    def __init__(
        self,
        families: Sequence[Family],
        at: Doubles,
        information: Doubles,
        force: Doubles,
        probe: Doubles,
    ) -> None:
        self._probe = probe
        parts = [_Updated(family, at, information, force) for family in families]
        peak = max(part.log_weights.max() for part in parts)
        weights = [np.exp(part.log_weights - peak) for part in parts]
        total = sum(weight.sum() for weight in weights)
        self.log_evidence = float(peak + np.log(total))
        self._parts = [
            (part, weight / total)
            for part, weight in zip(parts, weights, strict=True)
            if weight.sum() > _NEGLIGIBLE * total
        ]
        self.families = [part.family for part, _ in self._parts]  # those that still count
        self._weights = [weight for _, weight in self._parts]
        self.centre = self._mean(self._weights)
        if len(self._parts[0][1]) > 1:
            for _ in range(_MEDIAN_STEPS):
                self.centre = self._mean(
                    [w / gap for w, gap in zip(self._weights, self._gaps(), strict=True)]
                )

    def covariance(self) -> Doubles:
        """About the centre, within the members and between them."""
        total = np.asarray(sum(part.spread(weight, self.centre) for part, weight in self._parts))
        return np.asarray((total + total.T) / 2)

    def _mean(self, weights: Sequence[Doubles]) -> Doubles:
        pairs = zip(self._parts, weights, strict=True)
        return np.asarray(
            sum(part.sum(w) for (part, _), w in pairs) / sum(w.sum() for w in weights)
        )

    def _gaps(self) -> list[Doubles]:
        return [part.gaps(self._probe, self.centre) + _NEAR for part, _ in self._parts]


class _Updated:
    def __init__(self, family: Family, at: Doubles, information: Doubles, force: Doubles) -> None:
        from scipy.linalg import lu_factor, lu_solve

        self.family, means, few = family, family.means, family.means.shape[1]
        identity = np.eye(len(at))
        self._factors = lu_factor(identity + family.covariance @ information, check_finite=False)
        columns = np.column_stack([identity[:, :few], at, family.covariance @ force])
        solved = lu_solve(self._factors, columns, check_finite=False)
        self._gain, from_at, step = solved[:, :few], solved[:, few], solved[:, few + 1]
        self._base = at - from_at + step
        slope, stiff_at = force - information @ step, information @ from_at
        shared = force @ step / 2 - at @ (slope + stiff_at / 2)
        shared -= np.log(np.abs(self._factors[0].diagonal())).sum() / 2
        each = (slope + stiff_at)[:few] - means @ (information[:few] @ self._gain) / 2
        self.log_weights = family.log_odds + shared + np.einsum("mf,mf->m", means, each)

    def sum(self, weights: Doubles) -> Doubles:
        return np.asarray(weights.sum() * self._base + self._gain @ (weights @ self.family.means))

    def gaps(self, probe: Doubles, about: Doubles) -> Doubles:
        seen = self.family.means @ (probe @ self._gain).T + probe @ (self._base - about)
        return np.asarray(np.abs(seen).mean(axis=1))

    def spread(self, weights: Doubles, about: Doubles) -> Doubles:
        from scipy.linalg import lu_solve

        within = lu_solve(self._factors, self.family.covariance, check_finite=False)
        members = np.column_stack([self.family.means, np.ones(len(weights))])
        to_gap = np.column_stack([self._gain, self._base - about])
        return np.asarray(
            weights.sum() * within + to_gap @ (members.T * weights @ members) @ to_gap.T
        )
