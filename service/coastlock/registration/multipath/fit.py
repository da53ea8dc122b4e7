"""Both layers and the modes' shares, fitted together by robust Gauss-Newton."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from coastlock.dwell.types import Doubles
from coastlock.earth.plane import Points
from coastlock.registration.cells import Indices
from coastlock.registration.chart import Chart
from coastlock.registration.filters import spread
from coastlock.registration.mixture import Family, Posterior
from coastlock.registration.multipath.balance import NOISE, TAIL, Balance, misfit_cost
from coastlock.registration.multipath.layers import Ground, Layers
from coastlock.registration.multipath.shares import Shares, mode_shares
from coastlock.registration.refine import dispersion, patches_of

_MOST_CELLS = 1500
_PURE_STRIDE = 7  # every so many cells away from any coast keep the lines' leaks in hand
_SETTLED_KM, _SETTLED_ODDS = 0.6, 0.15
_CELLS_PER_READING = 3.0  # neighbours share their errors


@dataclass(frozen=True)
class Fit:
    coefficients: Doubles  # of F's field
    unknowns: Doubles  # E's, and then those of the `Shares`
    posterior: Posterior  # of the coefficients
    loose: Doubles  # the unknowns' covariance, were the coefficients known
    gain: Doubles  # [coefficient, unknown]: how they would give way to the coefficients
    ground: Ground
    land: Doubles  # [mode, cell]: the chart's share at each mode's place
    gradient: Points  # [mode, cell]: of that, per km
    fields: Doubles  # those of the `Shares`
    residuals: Doubles  # [cell]; 0 where it is not usable
    cost: float  # the negative log posterior


@dataclass(frozen=True)
class Fitter:
    layers: Layers
    shares: Shares
    balance: Balance
    chart: Chart

    def refine(
        self, coefficients: Doubles, unknowns: Doubles, families: Sequence[Family], steps: int
    ) -> Fit:
        """The optimum near a start, or so many steps towards it."""
        layers, size, split = self.layers, len(coefficients), self.layers.e_patterns.shape[1]
        every, usable = layers.f.every, self.balance.usable
        ground, fields = self._state(coefficients, unknowns)
        land, _ = self._look(ground, every)
        is_near = spread((land.max(axis=0) > 0.02) & (land.min(axis=0) < 0.98), layers.f.grid)
        which = np.flatnonzero(usable & (is_near | (usable.cumsum() % _PURE_STRIDE == 1)))
        if len(which) > _MOST_CELLS:
            which = np.sort(np.random.default_rng(0).choice(which, _MOST_CELLS, replace=False))

        for _ in range(steps):
            information, force, pull_on_f = self._linearise(which, ground, fields, unknowns[split:])
            # The unknowns have Gaussian priors, and are eliminated first.
            prior = np.append(np.ones(split), self.shares.precisions(unknowns[split:]))
            loose: Doubles = np.asarray(
                np.linalg.inv(information[size:, size:] + np.diag(prior)), float
            )
            coupling, pull = information[:size, size:], force[size:] - prior * unknowns
            gain = coupling @ loose
            information = information[:size, :size] - gain @ coupling.T
            posterior = Posterior(families, coefficients, information, force[:size] - gain @ pull)
            families, step = posterior.families, posterior.mean - coefficients
            change = loose @ pull - step @ gain
            moved_km = np.sqrt(
                np.average(np.hypot(*layers.field.at(which, step)) ** 2, 0, pull_on_f)
            )
            part = min(
                1, 1.5 * self.chart.blur_km / (moved_km + 1e-9), 2.4 / np.abs(change).max(initial=1)
            )
            coefficients, unknowns = coefficients + part * step, unknowns + part * change
            last_odds, (ground, fields) = fields[0], self._state(coefficients, unknowns)
            if moved_km < _SETTLED_KM and np.std(fields[0] - last_odds) < _SETTLED_ODDS:
                break

        land, gradient = self._look(ground, every)
        residuals = self.residuals((mode_shares(*fields[:2]) * land).sum(axis=0), fields)
        cost = self.cost(residuals) + posterior.prior_cost + np.square(unknowns[:split]).sum() / 2
        cost += self.shares.prior_cost(unknowns[split:])
        return Fit(
            coefficients,
            unknowns,
            posterior,
            loose,
            gain,
            ground,
            land,
            gradient,
            fields,
            residuals,
            cost,
        )

    def residuals(self, land: Doubles, fields: Doubles) -> Doubles:
        """[cell]: of the balance, if the modes together see this share of land."""
        expected, _ = self._expect(self.layers.f.every, land, fields)
        return (self.balance.measured - expected) * self.balance.usable

    @staticmethod
    def cost(residuals: Doubles) -> float:
        """In nats."""
        return float(misfit_cost(residuals)) / _CELLS_PER_READING

    def _state(self, coefficients: Doubles, unknowns: Doubles) -> tuple[Ground, Doubles]:
        of_e, of_shares = np.split(unknowns, [self.layers.e_patterns.shape[1]])
        return self.layers.ground(coefficients, of_e), self.shares.fields(of_shares)

    def _look(self, ground: Ground, which: Indices) -> tuple[Doubles, Points]:
        looks = [self.chart.share(which, places[which]) for places in ground.places]
        return np.array([land for land, _ in looks]), np.array([gradient for _, gradient in looks])

    def _expect(self, which: Indices, land: Doubles, fields: Doubles) -> tuple[Doubles, Doubles]:
        """The balance, and its rates [4, cell] with the land share, the gain and each leak."""
        gain, into_land, into_sea = np.exp(fields[2:, which].clip(-20, 5))
        total = gain * land + 1 - land
        part = gain * land / total
        leaks = np.array([into_land * (1 - part), into_sea * part])
        lines = np.array([part, 1 - part]) + leaks + self.balance.floors[:, which]
        slope = (1 - into_land) / lines[0] + (1 - into_sea) / lines[1]
        leaks /= lines
        rates = slope * gain / total**2, slope * part * (1 - part), leaks[0], -leaks[1]
        return np.log(lines[0] / lines[1]), np.array(rates)

    def _linearise(
        self, which: Indices, ground: Ground, fields: Doubles, of_shares: Doubles
    ) -> tuple[Doubles, Doubles, Doubles]:
        """The log likelihood's curvature and slope, and how much each cell says of F."""
        own, gradients = self._look(ground, which)
        weights = mode_shares(*fields[:2, which])
        land = (weights * own).sum(axis=0)
        expected, (slope, *rates) = self._expect(which, land, fields)
        residuals = self.balance.measured[which] - expected
        trust = (TAIL + 1) / (TAIL * NOISE**2 + residuals**2)
        gradients *= weights * slope
        e, f, ef, fe = slope * weights * (own - land)
        root = np.sqrt(trust)
        design = np.hstack(
            [
                self.layers.jacobian(ground, which, root * gradients),
                self.shares.jacobian(which, of_shares, root * np.array([e - f, ef + fe, *rates])),
                (root * residuals)[:, None],
            ],
            dtype=np.float32,
        )
        design[np.abs(design) < 1e-7] = 0  # whose products would be denormal, and slow
        patch = patches_of(which, self.layers.f.grid)
        sums = (design.T @ design).astype(float)
        sums /= dispersion(trust * residuals, trust, gradients.sum(axis=0), patch)
        return sums[:-1, :-1], sums[-1, :-1], np.abs(gradients[1:].sum(axis=0)) ** 2 + 1e-12
