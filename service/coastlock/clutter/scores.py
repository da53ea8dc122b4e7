"""How likely a path is at each candidate shift of each block: a small learned network.

It slides along Doppler, so it knows lines by their shape and spacing and not by their place. Each
block is judged beside a summary of the whole dwell, since splitting and interference repeat from
block to block while land and sea do not. `coastlock_training.tracker` made its weights, which are
part of revision 2 of the Bragg front end and so never change.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib import resources

import numpy as np

from coastlock.clutter.band import TAPS, Band
from coastlock.dwell.types import Floats

SUMMARY_TAPS = 9


@dataclass(frozen=True)
class Scores:
    """Logits, each [range, azimuth, candidate]."""

    evidence: Floats  # for the strongest path; made to be summed along a track
    power: Floats  # their softmax is how the paths' power is spread over the shifts
    path: Floats  # whether a path with a tenth of the power has this shift
    overlap: Floats  # whether paths to different ground lie too close to it to be told apart


def priors(candidates_hz: Floats, step_hz: float, blocks: int) -> Floats:
    """[candidate, 3]: how large each shift is, whether it is zero, and how large the dwell is."""
    size = np.log1p((candidates_hz.clip(-2, 2) / 0.6) ** 2)
    zero = np.exp(-np.minimum((candidates_hz / step_hz) ** 2, 20))
    return np.stack([size, zero, np.full_like(size, np.log(min(blocks, 64)) / 3)], axis=-1)


def score(band: Band, weights: Mapping[str, Floats] | None = None) -> Scores:
    """Run the network, by default with the front end's own weights."""
    weights = weights or stored_weights("scores")
    levels, block_weights = band.inputs

    def layer(name: str, values: Floats, added: Floats | float = 0.0) -> Floats:
        """On [..., feature, block]."""
        outputs: Floats = weights[f"{name}.weight"] @ values
        outputs += weights[f"{name}.bias"][:, None] + added
        return outputs

    features = layer("fading", band.fading(), weights["lines.bias"][:, None])
    features += weights["lines.weight"] @ _windows(levels, TAPS)
    features = _relu(layer("block", _relu(features)))
    margin = SUMMARY_TAPS // 2
    summary = np.zeros((len(features) + 2 * margin, features.shape[1], 1), np.float32)
    summary[margin:-margin, :, 0] = features @ (block_weights / block_weights.sum())
    known = priors(band.candidates_hz, band.step_hz, levels.shape[-1])
    summary = np.concatenate([_windows(summary, SUMMARY_TAPS)[..., 0], known], axis=1)
    summary = layer("dwell", _relu(layer("summary", summary.T)))
    features = _relu(layer("joint", features, summary.T[..., None]))
    logits = layer("scores", features).transpose(1, 2, 0)
    return Scores(*np.ascontiguousarray(logits).reshape(4, *band.power.shape[:2], -1))


def _windows(values: Floats, taps: int) -> Floats:
    """[bin, feature, block] as [candidate, (tap, feature), block], without a copy."""
    bins, features, blocks = values.shape
    shape = bins - taps + 1, taps * features, blocks
    return np.ndarray(shape, values.dtype, values, strides=values.strides)


def _relu(values: Floats) -> Floats:
    return values.clip(0, np.inf, out=values)


@cache
def stored_weights(network: str) -> dict[str, Floats]:
    """Of one of the front end's own networks."""
    with (resources.files(__package__) / f"{network}.npz").open("rb") as file:
        return dict(np.load(file))
