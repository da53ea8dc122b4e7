"""The smooth shift that suits the scores of all blocks: a hidden Markov model along each axis."""

import numpy as np

from coastlock.clutter.lanes import clip, exp, log, single
from coastlock.dwell.types import Floats
from coastlock.system.compiled import Floats1, Floats2, Floats3, kernel

_DRIFT_STEPS = 1.4  # the usual change from one block to the next
_REACH = 6  # steps; any larger change has the least odds
_LEAST_LOG = -38  # the product of two such likelihoods still fits a float32
_SCALE = 2**16  # so that two messages' product does too
_LEAST_ODDS = single(_SCALE * np.exp(_LEAST_LOG))
_CHANGE = (np.arange(-_REACH, _REACH + 1) / _DRIFT_STEPS) ** 2
# Steeper than a Gaussian, to forbid a jump from one line to the next.
_ODDS = (_SCALE * np.exp(-_CHANGE / 2 - _CHANGE**2 / 20) - _LEAST_ODDS).astype(single)


def smoothed(score: Floats) -> Floats:
    """Log posteriors, unscaled, of [range, azimuth, candidate] scores for a smooth shift."""
    return _along_chains(_along_chains(score))


@kernel
def _along_chains(score: Floats3) -> Floats3:
    """Log posteriors [link, chain, candidate] of scores [chain, link, candidate]."""
    chains, links, candidates = score.shape
    posterior = np.empty((links, chains, candidates), single)
    likelihood = np.empty((links, candidates), single)
    messages = np.empty((2, links, candidates), single)
    padded = np.zeros(candidates + 2 * _REACH, single)
    belief = padded[_REACH:]
    for chain in range(chains):
        for link in range(links):
            best = score[chain, link, 0]
            for at in range(candidates):
                best = score[chain, link, at] if score[chain, link, at] > best else best
            for at in range(candidates):
                posterior[link, chain, at] = score[chain, link, at] - best
                likelihood[link, at] = exp(clip(score[chain, link, at] - best, _LEAST_LOG, 0))
        for way in range(2):
            link = way * (links - 1)
            for at in range(candidates):
                messages[way, link, at] = 1
            for _ in range(links - 1):
                message, evidence, total = messages[way, link], likelihood[link], single(0)
                for at in range(candidates):
                    total += message[at] * evidence[at]
                for at in range(candidates):
                    # The floor keeps the products out of the slow subnormal range.
                    belief[at] = message[at] * evidence[at] / total + single(1e-21)
                link += 1 - 2 * way
                message = messages[way, link]
                for at in range(candidates):
                    odds = _LEAST_ODDS
                    for change in range(2 * _REACH + 1):
                        odds += _ODDS[change] * padded[at + change]
                    message[at] = odds
        for link in range(links):
            for at in range(candidates):
                posterior[link, chain, at] += log(messages[0, link, at] * messages[1, link, at])
    return posterior


@kernel
def peak(score: Floats3, candidates_hz: Floats1) -> Floats2:
    """The best candidate of each block, refined by its two neighbours."""
    rows, beams, candidates = score.shape
    shift_hz = np.empty((rows, beams), single)
    for row in range(rows):
        for beam in range(beams):
            scores, best, top = score[row, beam], 0, score[row, beam, 0]
            for at in range(candidates):
                if scores[at] > top:
                    best, top = at, scores[at]
            total, moment = single(0), single(0)
            for at in (max(best - 1, 0), best, min(best + 1, candidates - 1)):
                weight = exp(clip((scores[at] - top) / single(2), -80, 0))
                total, moment = total + weight, moment + weight * candidates_hz[at]
            shift_hz[row, beam] = moment / total
    return shift_hz
