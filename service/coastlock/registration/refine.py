"""Sub-cell refinement: robust Gauss-Newton on the field's coefficients, under their prior."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from coastlock.dwell.types import Doubles, Mask
from coastlock.earth.plane import Points
from coastlock.registration.cells import Cells, Indices
from coastlock.registration.chart import Chart
from coastlock.registration.evidence import Measurement
from coastlock.registration.field import Field
from coastlock.registration.filters import spread
from coastlock.registration.mixture import Family, Posterior

_TAIL = 8.0  # degrees of freedom of Student's t, which lets misread cells go
_BIAS_TAIL = 3.0
_MOST_STEPS = 6
_SETTLED_KM = 0.6  # a step this short is the last
_KM_PER_BIAS = 1.5  # by which a unit of bias moves the coast
_MOST_CELLS = 1500
_PATCH_CELLS = 4  # errors are taken as correlated within patches this wide
_CAUTION = 2.6  # on the variance: the fit absorbs part of each patch's error, and so hides it


@dataclass(frozen=True)
class Match:
    coefficients: Doubles
    posterior: Posterior
    share: Doubles  # [cell], by the chart, at the matched places
    gradient: Points  # [cell], of that share, per km


def is_coast(share: Doubles) -> Mask:
    return (share > 0.05) & (share < 0.95)


def coast_weights(share: Doubles) -> Doubles:
    """[cell]: the weights of a mean over the coast."""
    mixed = share * (1 - share) + 1e-12
    return np.asarray(mixed / mixed.sum())


@dataclass(frozen=True)
class Matcher:
    cells: Cells
    field: Field
    chart: Chart

    def look(self, coefficients: Doubles) -> tuple[Doubles, Points]:
        """Every cell's land share and its gradient."""
        every = self.cells.every
        return self.chart.share(every, self.cells.place(every, *self.field.at(every, coefficients)))

    def refine(
        self,
        start: Doubles | Match,
        families: Sequence[Family],
        measurements: Sequence[Measurement],
        settled_km: float = _SETTLED_KM,
        known: tuple[Doubles, Doubles] | None = None,
    ) -> Match:
        """The optimum near `start`. Each measurement has a bias of its own, which is fitted too.

        `known` is the curvature and the slope at `start` of a further log likelihood.
        """
        size = self.field.size
        share = start.share if isinstance(start, Match) else self.look(start)[0]
        start = start.coefficients if isinstance(start, Match) else start
        which = np.flatnonzero(spread(is_coast(share), self.cells.grid))
        which = which[:: len(which) // _MOST_CELLS + 1]
        patch = patches_of(which, self.cells.grid)
        unknowns = np.append(start, np.zeros(len(measurements)))

        for _ in range(_MOST_STEPS):
            information, force = self._linearise(which, patch, unknowns, measurements)
            # The biases are eliminated first. Their priors are Student's t, of unit scale.
            held = (_BIAS_TAIL + 1) / (_BIAS_TAIL + unknowns[size:] ** 2)
            loose = np.linalg.inv(information[size:, size:] + np.diag(held))
            coupling, pull = information[:size, size:], force[size:] - held * unknowns[size:]
            information = information[:size, :size] - coupling @ loose @ coupling.T
            force = force[:size] - coupling @ loose @ pull
            if known:
                information += known[0]
                force += known[1] - known[0] @ (unknowns[:size] - start)
            posterior = Posterior(families, unknowns[:size], information, force)
            families, step = posterior.families, posterior.mean - unknowns[:size]
            moves_km = np.hypot(*self.field.at(which, step))
            moved_km = np.sqrt(moves_km @ moves_km / max(len(which), 1))
            step = np.append(step, loose @ (pull - step @ coupling))
            unknowns = unknowns + step * min(1, 1.5 * self.chart.blur_km / (moved_km + 1e-9))
            if max(moved_km, _KM_PER_BIAS * np.abs(step[size:]).max()) < settled_km:
                break
        return Match(unknowns[:size], posterior, *self.look(unknowns[:size]))

    def _linearise(
        self, which: Indices, patch: Indices, unknowns: Doubles, measurements: Sequence[Measurement]
    ) -> tuple[Doubles, Doubles]:
        """The log likelihood's curvature and slope, by coefficients and then biases."""
        coefficients, biases = unknowns[: self.field.size], unknowns[self.field.size :]
        places, rates = self.cells.rates(which, *self.field.at(which, coefficients))
        share, gradient = self.chart.share(which, places)
        slopes = (rates * gradient.conj()).real
        pulls, stiffness = np.zeros((2, len(which)))
        size, on_grid = self.field.size, np.zeros((2 + len(biases), 2, len(self.cells.nominal)))
        information, force = np.zeros(2 * [len(unknowns)]), np.empty(len(unknowns))
        for k, (measurement, bias) in enumerate(zip(measurements, biases, strict=True)):
            pull, stiff = _likelihood_terms(measurement, which, share, bias)
            leverage = measurement.bias * share * (1 - share)
            pulls, stiffness = pulls + pull, stiffness + stiff
            on_grid[2 + k][:, which] = slopes * (stiff * leverage)
            information[size + k, size + k], force[size + k] = stiff @ leverage**2, pull @ leverage
        on_grid[0][:, which], on_grid[1][:, which] = slopes * np.sqrt(stiffness), slopes * pulls
        totals = self.field.total(on_grid[1:])
        information[:size, :size], force[:size] = self.field.gram(on_grid[0]), totals[0]
        information[size:, :size], information[:size, size:] = totals[1:], totals[1:].T
        excess = dispersion(pulls, stiffness, gradient, patch)
        return information / excess, force / excess

    def cost(self, match: Match, measurement: Measurement) -> float:
        """The negative log posterior over all cells, on one scale for comparing matches."""
        expected, _ = measurement.expect(self.cells.every, match.share)
        squares = ((measurement.measured - expected) / 0.2) ** 2
        misfit = (_TAIL + 1) / 2 * np.log1p(squares / _TAIL) @ measurement.weight
        return float(misfit / 2 + match.posterior.prior_cost)

    def separation(self, best: Match, other: Match) -> complex:
        """From one match to another at the first's coast, in km away + i km clockwise."""
        every = self.cells.every
        here, there = (
            self.cells.place(every, *self.field.at(every, match.coefficients))
            for match in (best, other)
        )
        return complex(coast_weights(best.share) @ self.cells.on_ground(there - here))


def _likelihood_terms(
    measurement: Measurement, which: Indices, share: Doubles, bias: float
) -> tuple[Doubles, Doubles]:
    """The log likelihood's slope and curvature by each cell's share."""
    odds = np.exp(measurement.bias * bias)
    scale = 1 / (1 + (odds - 1) * share)
    expected, slope = measurement.expect(which, share * odds * scale)
    slope = slope * odds * scale**2
    residual, weight = measurement.measured[which] - expected, measurement.weight[which]

    telling = np.abs(residual[is_coast(share) & (weight > 0)])
    noise = max(measurement.least_noise, 1.1 * telling.sum() / max(telling.size, 1))
    weight = weight * (_TAIL + 1) / (_TAIL * noise**2 + residual**2)
    return weight * slope * residual, weight * slope**2


def patches_of(which: Indices, grid: tuple[int, int]) -> Indices:
    """The number of the patch that each cell lies in."""
    row, beam = np.divmod(which, grid[1])
    return np.asarray(row // _PATCH_CELLS * grid[1] + beam // _PATCH_CELLS)


def dispersion(pulls: Doubles, stiffness: Doubles, gradient: Points, patch: Indices) -> float:
    """The variance of the pull on whole patches, over what independent errors would give.

    Neighbouring cells share their errors, and so do the measurements of one cell.
    """
    sums = [np.bincount(patch, pulls * part) for part in (gradient.real, gradient.imag)]
    independent = stiffness @ np.abs(gradient) ** 2
    return _CAUTION * max(1, float(np.square(sums).sum() / (independent + 1e-12)))
