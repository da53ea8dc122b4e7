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
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from coastlock.clutter.blocks import (
    STEPS_PER_BRAGG,
    Pooled,
    line_heights,
    mute_tones,
    without_lines,
)
from coastlock.clutter.resample import resample
from coastlock.dwell.types import Floats

FARTHEST_SHIFT_HZ = 10.0
CANDIDATES = 64
TAPS = 41  # the bins that a candidate sees: 2.5 Bragg frequencies to either side
SUMMARY_TAPS = 9
# Pairs of lines, in Bragg frequencies from a candidate. Reversed, they are its mirror image.
FADINGS = (-2, 0), (-1, 0), (-1, -1), (-1, 1), (0, 0), (1, -1), (1, 1), (1, 0), (2, 0)

_DEPTH = 14.0  # levels are natural logarithms, and stop 60 dB under a block's peak
_SEARCH_ROWS = 8
_MOST_BANDS = 3
_SAMPLED_BLOCKS = 48
_FADING_CELLS = 4
_LEAST_FADING = 0.15


@dataclass(frozen=True)
class Band:
    """The blocks' spectra around the dwell's clutter."""

    doppler_hz: Floats  # [CANDIDATES + TAPS - 1]
    power: Floats  # [range, azimuth, bin]
    cells: Floats  # [range, cell, azimuth, bin]: the cells of one beam in each block

    @classmethod
    def around(cls, centre_hz: float, spectra: Pooled) -> Self:
        """The band whose middle candidate is nearest to `centre_hz`."""
        axis, pooled, (rows, beams) = spectra.axis, spectra.power, spectra.blocks.size
        step_hz = axis.bragg_hz / STEPS_PER_BRAGG
        steps = round(centre_hz / step_hz) + np.arange(CANDIDATES + TAPS - 1)
        doppler_hz = np.multiply(steps - CANDIDATES // 2 - TAPS // 2, step_hz, dtype=np.float64)
        ranges, azimuths, bins = pooled.shape
        cells = spectra.cells[: ranges * rows, beams // 2 : azimuths * beams : beams]
        cells = cells.reshape(ranges, rows, azimuths, bins)[:, :_FADING_CELLS]
        both = np.concatenate([pooled[:, None], cells], axis=1)
        both = resample(both.reshape(-1, bins), axis, doppler_hz).reshape(*both.shape[:3], -1)
        return cls(doppler_hz.astype(np.float32), both[:, 0], both[:, 1:])

    @property
    def candidates_hz(self) -> Floats:
        """The shifts whose taps all lie in the band."""
        return self.doppler_hz[TAPS // 2 : -(TAPS // 2)]

    @property
    def sample(self) -> Floats:
        """[block, bin]: the power of a few blocks, from all over the dwell."""
        blocks = self.power.reshape(-1, self.power.shape[-1])
        return blocks[:: (len(blocks) // _SAMPLED_BLOCKS) | 1]

    def inputs(self) -> tuple[Floats, Floats]:
        """Levels [bin, 3, block], and each block's weight in the dwell's summary.

        The first level is against the block's peak. The second is against the weakest range of
        the same beams, which bounds any interference. The third shows faint lines on any floor.
        """
        mute_tones(power := self.power.copy())
        first, second = self.cells[:, 0], self.cells[:, -1]
        fades = np.abs(first - second).sum(axis=0) > _LEAST_FADING * (first + second).sum(axis=0)
        # What fades from cell to cell may be even clutter, and so is only turned halfway down.
        np.multiply(np.sqrt(power), np.sqrt(self.power), out=power, where=fades)
        level = np.log(np.add(np.moveaxis(power, -1, 0), np.float32(1e-36), order="C"))
        levels = np.empty((len(level), 3, *level.shape[1:]), np.float32)
        np.clip(level - level.max(axis=0), -_DEPTH, 0, out=levels[:, 0])
        np.clip(level - level.min(axis=1, keepdims=True), 0, _DEPTH / 2, out=levels[:, 1])
        levels, level = levels.reshape(len(level), 3, -1), level.reshape(len(level), -1)
        np.log1p(level - without_lines(level.T).T, out=levels[:, 2])
        levels[:, 2] *= 3
        contrast = -levels[:, 0].mean(axis=0)
        levels[:, 0] += 4
        levels *= np.float32(1 / 3)
        return levels, (contrast - 0.7).clip(0.02, 2)

    def fading(self) -> Floats:
        """[candidate, FADINGS, block]: how far lines change together from one cell to the next.

        The copies that a channel makes of a line do, and the land and Bragg lines do not. A tone
        does not change at all.
        """
        cells = np.ascontiguousarray(self.cells.transpose(3, 1, 0, 2))
        cells = cells.reshape(*cells.shape[:2], -1)
        cells = cells[:-2] + cells[1:-1] + cells[2:] + np.float32(1e-36)
        change = (cells[:, 1:] - cells[:, :-1]) / (cells[:, 1:] + cells[:, :-1])
        fading = np.empty((CANDIDATES, len(FADINGS), cells.shape[-1]), np.float32)
        for index, lines in enumerate(FADINGS):
            first, second = (
                change[TAPS // 2 - 1 + STEPS_PER_BRAGG * n :][:CANDIDATES] for n in lines
            )
            np.einsum("cpb,cpb->cb", first, second, out=fading[:, index])
        return fading


@dataclass(frozen=True)
class Scores:
    """Logits, each [range, azimuth, candidate]."""

    evidence: Floats  # for the strongest path; made to be summed along a track
    power: Floats  # their softmax is how the paths' power is spread over the shifts
    path: Floats  # whether a path with a tenth of the power has this shift
    overlap: Floats  # whether paths to different ground lie too close to it to be told apart


def clutter_centres_hz(spectra: Pooled) -> list[float]:
    """Roughly where the clutter's lines are, and where else they may be."""
    axis = spectra.axis
    step_hz = axis.bragg_hz / STEPS_PER_BRAGG
    low_hz, high_hz = np.clip(axis.doppler_hz[[0, -1]], -FARTHEST_SHIFT_HZ, FARTHEST_SHIFT_HZ)
    reach = 3 * STEPS_PER_BRAGG
    doppler_hz = np.arange(low_hz // step_hz - reach, high_hz // step_hz + reach + 2) * step_hz
    rows = spectra.rows[:, None].copy()
    mute_tones(rows)
    height = line_heights(resample(rows[:: 1 + len(rows) // _SEARCH_ROWS, 0], axis, doppler_hz))
    # Clutter changes with range, and interference hardly.
    activity = (height**2).mean(axis=0) - 0.8 * height.min(axis=0) ** 2
    near = np.convolve(activity, 1 - np.linspace(-1, 1, 2 * reach + 1) ** 2, "valid")
    doppler_hz = doppler_hz[reach:-reach]
    near = (near + 1e-6) / (1 + 0.15 * np.abs(doppler_hz))
    centres_hz: list[float] = []
    while near.max() > 0 and len(centres_hz) < _MOST_BANDS:
        centres_hz.append(float(doppler_hz[near.argmax()]))
        near[np.abs(doppler_hz - centres_hz[-1]) < 1.5 * reach * step_hz] = 0
    return centres_hz


def priors(candidates_hz: Floats, step_hz: float, blocks: int) -> Floats:
    """[candidate, 3]: how large each shift is, whether it is zero, and how large the dwell is."""
    size = np.log1p((candidates_hz.clip(-2, 2) / 0.6) ** 2)
    zero = np.exp(-np.minimum((candidates_hz / step_hz) ** 2, 20))
    return np.stack([size, zero, np.full_like(size, np.log(min(blocks, 64)) / 3)], axis=-1)


def score(band: Band, weights: Mapping[str, Floats] | None = None) -> Scores:
    """Run the network, by default with the front end's own weights."""
    weights = weights or _weights()
    levels, block_weights = band.inputs()

    def layer(name: str, values: Floats, summary: Floats | float = 0.0) -> Floats:
        """On [candidate, feature, block]."""
        outputs: Floats = weights[f"{name}.weight"] @ values
        outputs += weights[f"{name}.bias"][:, None] + summary
        return outputs

    features = _relu(layer("lines", _windows(levels, TAPS), layer("fading", band.fading())))
    features = _relu(layer("block", features))
    summary = features @ (block_weights / block_weights.sum())
    summary = np.pad(summary, [(SUMMARY_TAPS // 2,) * 2, (0, 0)])[..., None]
    step_hz = float(band.candidates_hz[1] - band.candidates_hz[0])
    known = priors(band.candidates_hz, step_hz, levels.shape[-1])[..., None]
    summary = _relu(layer("summary", np.hstack([_windows(summary, SUMMARY_TAPS), known])))
    features = _relu(layer("joint", features, layer("dwell", summary)))
    logits = layer("scores", features).transpose(1, 2, 0)
    return Scores(*np.ascontiguousarray(logits).reshape(4, *band.power.shape[:2], -1))


def _windows(values: Floats, taps: int) -> Floats:
    """[bin, feature, block] as [candidate, (tap, feature), block], without a copy."""
    features, blocks = values.shape[1:]
    rows = sliding_window_view(values.reshape(-1, blocks), taps * features, axis=0)
    return rows[::features].swapaxes(1, 2)


def _relu(values: Floats) -> Floats:
    return values.clip(0, np.inf, out=values)


@cache
def _weights() -> dict[str, Floats]:
    with (resources.files(__package__) / "scores.npz").open("rb") as file:
        return dict(np.load(file))
