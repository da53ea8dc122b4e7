"""The spacing of the Bragg lines, which shows a wrong carrier or a wrong Doppler axis.

The sea gives two lines that fade independently, and land stands halfway between them. A split
channel also gives pairs of lines, but they fade together, and two modes have Bragg lines of their
own. A small network weighs that for each Bragg frequency in turn, without knowing which is the
stated one. `coastlock_training.spacing` trains it.
"""

import math
from collections.abc import Mapping
from enum import Enum, auto
from itertools import count

import numpy as np

from coastlock.clutter.blocks import Pooled
from coastlock.clutter.ladder import PER_OCTAVE, RUNGS, ladders
from coastlock.clutter.scores import stored_weights
from coastlock.dwell.types import Floats, Mask
from coastlock.errors import InputError
from coastlock.system.compiled import Indices1

# The true Bragg frequency, in rungs of the ladder from the stated one.
CANDIDATES = np.arange(-3 * PER_OCTAVE, 3 * PER_OCTAVE + 1)
# The rungs that a candidate sees, closest where land and the other Bragg line would be.
_TAPS = np.array([-16, -11, -8, -5, -3, -1, 0, 1, 3, 5, 7, 8, 9, 11, 13, 16])
WINDOWS = np.pad(1 + CANDIDATES[:, None] + _TAPS - RUNGS[0], [(0, 0), (1, 0)])
MOST_BLOCKS = 40  # that the network sees at once
_LOOKS = 3, 4 * MOST_BLOCKS  # in blocks; the first is enough to clear most dwells

# How likely each candidate is with a right carrier and axis, since steep rays draw the lines in,
# and with a wrong one, which is mostly within a factor of two.
_IF_RIGHT = np.isin(CANDIDATES, (-2, -1, 0, 1)) / 3
_IF_WRONG = np.select([abs(CANDIDATES + 0.5) < 3, abs(CANDIDATES + 0.5) < 10], [0, 1], 0.15)
_IF_WRONG /= _IF_WRONG.sum()
_PLAIN, _SLIGHT, _GRAVE, _SURE = 0.007, 1.0, 6.0, 30.0  # likelihood ratios of a mistake


class Doubt(Enum):
    """Of the carrier or the axis, where it is not enough for a refusal."""

    NONE = auto()
    SLIGHT = auto()  # the map stands if it is sure
    GRAVE = auto()  # no cell is trusted


def check_spacing(spectra: Pooled, noise: Floats, judged: Mask) -> Doubt:
    """Refuse a dwell whose Bragg lines are not as far apart as its carrier and its axis say.

    A doubt counts only if some of the `judged` cells hold a line.
    """
    for most in _LOOKS:
        likelihoods = _likelihoods(ladders(spectra, spread_blocks(spectra, most)))
        ratio = (likelihoods @ _IF_WRONG) / (likelihoods @ _IF_RIGHT)
        if ratio < _PLAIN:
            break
    if ratio < _SLIGHT or not _has_lines(spectra, np.where(judged, noise, np.inf)):
        return Doubt.NONE
    if ratio < _SURE:
        return Doubt.SLIGHT if ratio < _GRAVE else Doubt.GRAVE
    chances = likelihoods * _IF_WRONG
    chances *= abs(CANDIDATES - CANDIDATES[chances.argmax()]) <= 1
    factor = 2 ** ((chances @ CANDIDATES / chances.sum() + 0.5) / PER_OCTAVE)
    carrier_mhz, expected_hz = spectra.axis.carrier_hz / 1e6, 2 * spectra.axis.bragg_hz
    fitting_mhz = float(f"{carrier_mhz * factor**2:.2g}")  # printed so, 120 would be 1.2e+02
    raise InputError(
        f"`carrier_hz` or the Doppler axis disagrees with the sea's echo: its Bragg lines are "
        f"{factor * expected_hz:.2g} Hz apart, as at about {fitting_mhz:g} MHz; "
        f"expected {expected_hz:.2g} Hz at {carrier_mhz:.3g} MHz"
    )


def _likelihoods(views: Floats) -> Floats:
    """A few odd blocks can sway the network, so many are judged in groups."""
    groups = math.ceil(len(views) / MOST_BLOCKS)
    if groups > 1:  # in their order, each group might lie in one beam
        views = np.random.default_rng(0).permutation(views)
    logs = np.add.reduce([log_likelihoods(views[first::groups]) for first in range(groups)])
    likelihoods: Floats = np.exp(((logs - logs.max()) / groups).clip(-50))
    return likelihoods


def _has_lines(spectra: Pooled, noise: Floats) -> bool:
    """Whether some block has a bin that its noise would not reach by chance."""
    chance = 3 + 15 / math.prod(spectra.blocks.size)
    return bool((spectra.power > chance * spectra.blocks.pooled(noise[..., None])).any())


def spread_blocks(spectra: Pooled, most: int) -> Indices1:
    """Blocks from all ranges and beams, since the sea may lie in only a few."""
    rows, beams, _ = spectra.power.shape
    every = next(n for n in count(math.ceil(rows * beams / most)) if math.gcd(n, beams) == 1)
    return np.arange((rows * beams - 1) % every // 2, rows * beams, every)


def log_likelihoods(views: Floats, weights: Mapping[str, Floats] | None = None) -> Floats:
    """Of each of the CANDIDATES, but for a constant, from some blocks' ladders."""
    weights = weights or stored_weights("spacing")

    def layer(name: str, values: Floats) -> Floats:
        outputs: Floats = values @ weights[f"{name}.weight"].T
        outputs += weights[f"{name}.bias"]
        return outputs if name == "scores" else np.maximum(outputs, 0, out=outputs)

    blocks, candidates = len(views), len(CANDIDATES)
    windows = views.take(WINDOWS, axis=1).reshape(blocks * candidates, -1)
    features = layer("block", layer("lines", windows)).reshape(blocks, candidates, -1)
    size = np.full((candidates, 1), math.log(blocks / 10), np.float32)
    summary = np.hstack([features.sum(axis=0) / blocks, features.max(axis=0), size])
    return layer("scores", layer("dwell", summary))[:, 0]
