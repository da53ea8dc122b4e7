"""How the echo divides among a pair's modes, given the land that each of them sees.

Each sector's blend is a hidden Markov chain along range. It drifts, and at a mode's edge it leaps,
mostly with a step in the power or the shift. A coast tells the blend only where the modes see
different surfaces, and the chain carries that to the rest, as far as it can be carried.
"""

from dataclasses import dataclass

import numpy as np

from coastlock.dwell.types import Doubles
from coastlock.registration.filters import smoothed
from coastlock.registration.multipath.balance import SHARE_STEPS, costs
from coastlock.registration.multipath.changes import odds_of_change
from coastlock.registration.multipath.pairs import HIGH, LOW, Pair
from coastlock.registration.multipath.patches import Patches
from coastlock.system.compiled import (
    Doubles1,
    Doubles2,
    Doubles3,
    Floats2,
    Floats3,
    Indices1,
    inner,
    kernel,
)

_TRUST, _MOST_READINGS = 0.2, 3.0  # neighbouring cells share their errors; the most in one patch
_MURKY, _MURKY_SPLIT = 0.3, 0.7  # the chance that a patch is; where the shifts differ
_FOREIGN, _FOREIGN_COST = 0.03, 0.25  # that it shows ground of no known mode; for each reading


@dataclass(frozen=True)
class Shares:
    """Arrays are [patch]."""

    blend: Doubles  # [patch, blend]: the chance of each
    murky: Doubles  # the chance that the lines hold only part of the weaker modes
    foreign: Doubles  # the chance that no blend accounts for the patch
    cost: float  # the negative log likelihood, over that of a perfect account
    gain: float  # how much less that is than for the high way alone


class Chains:
    """What is known of the blends before any coast is matched."""

    def __init__(self, pair: Pair, patches: Patches) -> None:
        self.pair, self.patches, balance = pair, patches, patches.balance
        self._which = np.flatnonzero(balance.usable)
        self._patch, self._reading = patches.of_cell[self._which], balance.reading[self._which]
        self._is_lit = patches.count.ravel() > 0
        count = patches.count.clip(1)
        self._trust = np.minimum(_TRUST, _MOST_READINGS / count).ravel()
        split = patches.split.repeat(patches.shape[1])
        self._murky = (_MURKY + (_MURKY_SPLIT - _MURKY) * split).ravel()
        # A perfect account expects of each cell about what it and its neighbours show.
        land, seen = smoothed(
            np.reshape([balance.land * balance.usable, balance.usable], (2, *balance.grid)),
            np.ones(3),
        ).reshape(2, -1)
        near = (balance.land + 2 * land / seen.clip(0.1)) / 3
        own = costs()[0, balance.reading, (near.clip(0, 1) * SHARE_STEPS).astype(int)]
        self._perfect = patches.sums(own * balance.usable).ravel()
        self._foreign = _FOREIGN * np.exp(-_FOREIGN_COST * self._trust * count.ravel())
        self._rates, self._survival = odds_of_change(pair, patches)

    def shares(self, land: Doubles, bias: float = 0.0) -> Shares:
        """From the land shares [3, cell] of the low way, the mixed paths and the high way."""
        pair, shape = self.pair, self.patches.shape
        clear, murky = _likelihoods(
            land.take(self._which, axis=1),
            self._patch,
            self._reading,
            costs(bias),
            pair.blends.astype(np.float32),
            self._perfect,
            self._trust,
        )
        # Some dwells are murky throughout, as their patches' best blends show.
        chance, best = self._murky, murky.max(axis=1) / (clear.max(axis=1) + 1e-30)
        seen = np.mean(chance * best / (chance * best + 1 - chance), where=self._is_lit)
        chance = (chance + seen - chance.mean()).clip(0.03, 0.95)[:, None]
        murky *= chance
        total = clear * (1 - chance) + murky + self._foreign[:, None]
        blend, log_evidence = _smooth(
            total.reshape(*shape, -1),
            pair.chances,
            pair.changes,
            pair.across,
            self._rates,
            self._survival,
        )
        blend = blend.reshape(total.shape)
        odds = blend / total
        return Shares(
            blend,
            np.einsum("pb,pb->p", odds, murky),
            odds.sum(axis=1) * self._foreign,
            -log_evidence,
            log_evidence - float(np.log(total[:, 0]).sum()),
        )

    def mean(self, shares: Shares) -> Doubles:
        """[way, cell]: the expected shares of the echo."""
        return np.asarray(self.pair.blends @ shares.blend.T).take(self.patches.of_cell, axis=1)

    def leads(self, shares: Shares, least: float = 0.0) -> Doubles:
        """[low or high, cell]: the chance that it is the stronger, with at least this share."""
        low, high = self.pair.blends[[LOW, HIGH]]
        leads = (np.sign([low - high, high - low]) + 1) / 2 * ([low, high] >= np.array(least))
        return np.asarray(leads @ shares.blend.T).take(self.patches.of_cell, axis=1)


@kernel
def _likelihoods(
    land: Doubles2,
    patch: Indices1,
    reading: Indices1,
    table: Floats3,
    blends: Floats2,
    perfect: Doubles1,
    trust: Doubles1,
) -> Doubles3:
    """[clear or murky, patch, blend], over that of a perfect account."""
    count = blends.shape[1]
    sums, common = np.zeros((2, len(trust), count), np.float32), np.zeros((2, len(trust)))
    for cell in range(len(patch)):
        at, clear, murky = patch[cell], table[0, reading[cell]], table[1, reading[cell]]
        low = np.float32(land[0, cell] * SHARE_STEPS)
        mixed = np.float32(land[1, cell] * SHARE_STEPS)
        high = np.float32(land[2, cell] * SHARE_STEPS)
        if abs(low - high) + abs(mixed - high) < 1:
            common[0, at] += clear[int(high + 0.5)]
            common[1, at] += murky[int(high + 0.5)]
            continue
        for k in range(count):
            step = np.uint32(blends[0, k] * low + blends[1, k] * mixed + blends[2, k] * high + 0.5)
            sums[0, at, k] += clear[step]
            sums[1, at, k] += murky[step]
    found = np.empty(sums.shape)
    for kind in range(2):
        for at in range(len(trust)):
            rest = common[kind, at] - perfect[at]
            for k in range(count):
                if k and sums[kind, at, k] == sums[kind, at, k - 1]:
                    found[kind, at, k] = found[kind, at, k - 1]
                else:
                    found[kind, at, k] = np.exp(-trust[at] * (sums[kind, at, k] + rest))
    return found


@inner
def _add(total: Doubles1, matrix: Doubles2, vector: Doubles1, weight: float) -> None:
    """Of `weight` times vector @ matrix."""
    for i in range(len(vector)):
        part = weight * vector[i]
        for j in range(len(total)):
            total[j] += part * matrix[i, j]


@inner
def _weigh(chances: Doubles1, likelihood: Doubles1) -> float:
    """Bayes' rule, in place. Returns the evidence."""
    total = 1e-300
    for k in range(len(chances)):
        chances[k] *= likelihood[k]
        total += chances[k]
    for k in range(len(chances)):
        chances[k] /= total
    return total


@kernel
def _smooth(
    likelihood: Doubles3,
    first: Doubles1,
    changes: Doubles3,
    across: Doubles2,
    rates: Doubles3,
    survival: Doubles2,
) -> tuple[Doubles3, float]:
    """The chances [band, sector, blend], and the log evidence of the sectors as separate chains.

    For its chances, each sector's chain also hears the rest of every band from its two neighbours.
    """
    bands, sectors, count = likelihood.shape
    heard, back_across = likelihood.copy(), across.T.copy()
    message, spare = np.empty(count), np.empty(count)
    for band in range(bands):
        for side in (1, -1):
            message[:] = 1.0
            for step in range(sectors - 1):
                sector = step if side == 1 else sectors - 1 - step
                _weigh(message, likelihood[band, sector])
                spare[:] = 0.0
                _add(spare, back_across, message, 1.0)
                message, spare = spare, message
                _weigh(heard[band, sector + side], message)

    chances, log_evidence = np.empty((bands, sectors, count)), 0.0
    moves, alone = np.empty((bands, count, count)), np.empty(count)
    for sector in range(sectors):
        for band in range(bands):
            move, here = moves[band], chances[band, sector]
            a, b, c, d = rates[band, sector]
            for i in range(count):
                for j in range(count):
                    move[i, j] = (
                        survival[band, i]
                        * (a * changes[0, i, j] + b * changes[1, i, j] + d * changes[3, i, j])
                        + min(c, 4.0) * changes[2, i, j]
                    )
                move[i, i] = max(move[i, i] + survival[band, i], 0.0)
            here[:], spare[:] = 0.0, 0.0
            if band:
                _add(here, move, chances[band - 1, sector], 1.0)
                _add(spare, move, alone, 1.0)
            else:
                for k in range(count):
                    here[k] = spare[k] = first[k]
                _weigh(here, survival[0])
                _weigh(spare, survival[0])
            alone, spare = spare, alone
            _weigh(here, heard[band, sector])
            log_evidence += np.log(_weigh(alone, likelihood[band, sector]))
        message[:] = 1.0
        for band in range(bands - 1, 0, -1):
            _weigh(message, heard[band, sector])
            for i in range(count):
                total = 0.0
                for j in range(count):
                    total += moves[band, i, j] * message[j]
                spare[i] = total
            message, spare = spare, message
            _weigh(chances[band - 1, sector], message)
    return chances, log_evidence
