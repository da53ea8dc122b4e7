"""Both ways fitted together: the shares are inferred, then Gauss-Newton moves the grounds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from coastlock.dwell.types import Doubles
from coastlock.earth.plane import Points
from coastlock.propagation.paths import TOP_OF_E_KM
from coastlock.registration.chart import Chart
from coastlock.registration.mixture import Family, Posterior
from coastlock.registration.multipath.balance import FLOOR, TAIL, log_odds, noise_of
from coastlock.registration.multipath.layers import Ground, Layers
from coastlock.registration.multipath.shares import Chains, Shares
from coastlock.registration.refine import dispersion, patches_of

_BIAS = 0.7  # the standard deviation of what the balance is off by throughout
_NOISE, _MURKY_FLOOR = 1.2, 0.08
_HINT_KM, _HINT_COST = 70.0, 10.0
_SETTLED_KM = 0.8
_LONGEST_STEP = 2.0  # in units of the chart's blur, and in standard deviations of the unknowns
_OVERSTEP = 1.3  # the shares take up part of each error, so plain steps fall short


@dataclass(frozen=True)
class State:
    """Where the modes land, and what that says of their shares."""

    coefficients: Doubles  # of the high way's field
    unknowns: Doubles  # of the low way, and last the balance's bias; each is standard normal
    ground: Ground
    land: Doubles  # [mode, cell]: the chart's share at each mode's place
    gradient: Points  # [mode, cell]: of that, per km
    shares: Shares
    weights: Doubles  # [mode, cell]: the expected shares of the echo

    @property
    def expected(self) -> Doubles:
        """[cell]: the land share of the whole echo."""
        return np.asarray(np.einsum("mc,mc->c", self.weights, self.land).clip(0, 1))


@dataclass(frozen=True)
class Fit:
    state: State
    posterior: Posterior  # of the coefficients
    loose: Doubles  # the unknowns' covariance, were the coefficients known
    gain: Doubles  # [coefficient, unknown]: how they would give way to the coefficients
    hint_cost: float

    @property
    def cost(self) -> float:
        """The negative log posterior."""
        state = self.state
        prior_cost = self.posterior.prior_cost + state.unknowns @ state.unknowns / 2
        return float(state.shares.cost + prior_cost + self.hint_cost)


@dataclass(frozen=True)
class Fitter:
    layers: Layers
    chains: Chains
    chart: Chart

    def look(self, coefficients: Doubles, unknowns: Doubles | None = None) -> State:
        if unknowns is None:
            unknowns = np.zeros(len(self.layers.in_cells) + 1)
        ground = self.layers.ground(coefficients, unknowns[:-1])
        looks = [self.chart.share(self.layers.high.every, places) for places in ground.places]
        land, gradient = (np.array(part) for part in zip(*looks, strict=True))
        mixed = (land[2] + land[3]) / 2 if self.layers.pair.mixes else land[1]
        shares = self.chains.shares(np.array([land[0], mixed, land[1]]), _BIAS * unknowns[-1])
        low, both, high = self.chains.mean(shares)
        weights = np.array([low, high, both / 2, both / 2][: len(land)])
        return State(coefficients, unknowns, ground, land, gradient, shares, weights)

    def refine(self, state: State, families: Sequence[Family], steps: int) -> Fit:
        """The optimum near a start, or so many steps towards it."""
        for _ in range(steps):
            own, coupling, of_rest, force, pull = self._linearise(state)
            # The unknowns have Gaussian priors, and are eliminated first.
            loose: Doubles = np.linalg.inv(of_rest + np.eye(len(pull))).astype(float)
            gain, pull = coupling @ loose, pull - state.unknowns
            information = own - gain @ coupling.T
            posterior = Posterior(families, state.coefficients, information, force - gain @ pull)
            families, step = posterior.families, posterior.mean - state.coefficients
            change = loose @ pull - step @ gain
            # The mean move where the coast speaks, over each km of it that the coast would see.
            level = self.layers.field.of(1, 0, 1)
            moved_km = np.sqrt(
                abs(step @ own @ step) / (np.abs(level) @ np.abs(own) @ level + 1e-3)
            )
            part = min(
                _OVERSTEP if moved_km > _SETTLED_KM else 1,
                _LONGEST_STEP * self.chart.blur_km / (moved_km + 1e-9),
                _LONGEST_STEP / np.abs(change).max(initial=1e-9),
            )
            state = self.look(state.coefficients + part * step, state.unknowns + part * change)
            if moved_km < _SETTLED_KM and np.abs(change[:2]).max() < 0.3:
                break
        along_km = self.layers.field.at(self.layers.high.every, state.coefficients)[0].mean()
        return Fit(state, posterior, loose, gain, float(self.hint_cost(along_km)))

    def hint_cost(self, along_km: Doubles) -> Doubles:
        """More than the prior's: F's coast and a mixed path's often differ in little else."""
        hint_km = self.layers.high.path.radar.virtual_height_km or 0
        miss = (self.layers.high.base_km.mean() + along_km - hint_km) / _HINT_KM
        return np.asarray(_HINT_COST * np.log1p(miss**2) * (hint_km > TOP_OF_E_KM))

    def _linearise(self, state: State) -> tuple[Doubles, Doubles, Doubles, Doubles, Doubles]:
        """The log likelihood's curvature, by the coefficients, by both, and by the unknowns; and
        its slope by each."""
        layers, balance, shares = self.layers, self.chains.patches.balance, state.shares
        land = state.expected
        which = np.flatnonzero(balance.usable & (np.abs(land - 0.5) < 0.496))
        patch, land = self.chains.patches.of_cell[which], land[which]
        murky = shares.murky[patch]
        floor = FLOOR + (_MURKY_FLOOR - FLOOR) * murky
        odds = np.exp(_BIAS * state.unknowns[-1])
        scale = 1 / (1 + (odds - 1) * land)
        seen = land * odds * scale
        residuals = log_odds(balance.land[which], floor) - log_odds(seen, floor)
        slope = 1 / (seen + floor) + 1 / (1 - seen + floor)
        trust = (TAIL + 1) / (TAIL * (_NOISE * noise_of(land)) ** 2 + residuals**2)
        trust *= (1 - shares.foreign[patch]).clip(0)
        gradients = state.gradient[:, which] * (state.weights[:, which] * slope * odds * scale**2)
        squares = patches_of(which, balance.grid)
        trust /= dispersion(trust * residuals, trust, gradients.sum(axis=0), squares)

        root = np.sqrt(trust)
        of_low, of_high = layers.rates(state.ground, which, gradients) * root
        rest = np.vstack(
            [
                np.einsum("fc,ufc->uc", of_low, layers.in_cells[..., which]),
                _BIAS * root * slope * seen * (1 - seen),
                root * residuals,
            ]
        )
        on_grid = np.zeros((len(rest) + 1, 2, len(balance.usable)))
        on_grid[0][:, which], on_grid[1:, :, which] = of_high, of_high * rest[:, None]
        totals, sums = layers.field.total(on_grid[1:]), rest @ rest.T
        return (
            layers.field.gram(on_grid[0]),
            totals[:-1].T,
            sums[:-1, :-1],
            totals[-1],
            sums[-1, :-1],
        )
