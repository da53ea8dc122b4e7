"""Trains the network that scores shifts: `python -m coastlock_training.tracker OUT.npz`.

Its weights, clutter/scores.npz, are part of revision 2 of the Bragg front end. New weights would be
a new revision, so `make model` leaves them as they are.
"""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F  # noqa: N812

from coastlock.clutter.band import CANDIDATES, FADINGS, TAPS, Band, clutter_centres_hz
from coastlock.clutter.blocks import STEPS_PER_BRAGG, Pooled
from coastlock.clutter.scores import SUMMARY_TAPS, priors
from coastlock.clutter.screening import with_margins
from coastlock.clutter.survey import Survey
from coastlock.clutter.tracks import least_separation_hz
from coastlock.dwell.types import Floats
from coastlock.simulation.domains import draw_setting
from coastlock_training.config import Schedule
from coastlock_training.loop import learning_rate
from coastlock_training.simulated import Example, Source, examples

Halves = NDArray[np.float16]

DWELLS: dict[Source, int] = {
    "calm": 480, "rough": 2000, "unusual": 1600, "surface-wave": 2400,
    "split": 2400, "crowded": 960, "layered": 960, "traced": 210, "sporadic": 75,
}  # fmt: skip
# The share of dwells that are shown again, sheared. Those with much interference are not, since
# interference does not follow the shift.
_SHEARED = {"calm": 1.0, "split": 0.2, "layered": 0.7}
_SILENT_DWELLS = 300
_SCHEDULE = Schedule(steps=25_000, batch=24, learning_rate=8e-3, decay="cosine", weight_decay=0.02)
_BLOCKS = 12  # drawn from each dwell of a batch
_SHOWN = 44  # of its candidates
_BESIDE = 18  # candidates to either side of the true track
_UNSEEN = -10.0  # the evidence for a candidate that is not shown
_INDEPENDENT_BLOCKS = 3
_WIDTHS = {"lines": 28, "block": 16, "summary": 48, "joint": 16}


@dataclass(frozen=True)
class Scored:
    """One dwell's inputs, and what the network should give."""

    levels: Halves  # [block, bin, 3]
    fading: Halves  # [block, candidate, pair of lines]
    block_weights: Floats
    candidates_hz: Floats
    targets: Halves  # [block, candidate, (power, path, overlap)]
    track: NDArray[np.intp]  # [block]: the candidate of the dwell's strongest path


class Scorer(nn.Module):
    """The network of `coastlock.clutter.scores.score`, on a batch of dwells."""

    def __init__(self) -> None:
        super().__init__()
        lines, block, summary, joint = _WIDTHS.values()
        self.lines, self.block = nn.Linear(3 * TAPS, lines), nn.Linear(lines, block)
        self.fading = nn.Linear(len(FADINGS), lines)
        self.summary = nn.Linear(SUMMARY_TAPS * block + 3, summary)
        self.dwell, self.joint = nn.Linear(summary, joint), nn.Linear(block, joint)
        self.scores = nn.Linear(joint, 4)

    def forward(
        self, levels: Tensor, fading: Tensor, block_weights: Tensor, known: Tensor
    ) -> Tensor:
        """Levels [dwell, block, bin, 3] to logits [dwell, block, candidate, 4]."""
        windows = levels.flatten(2).unfold(2, 3 * TAPS, 3).contiguous()
        features = self.block(self.lines(windows).add_(self.fading(fading)).relu_()).relu_()
        shares = block_weights / block_weights.sum(1, keepdim=True)
        summary = (shares[:, None] @ features.flatten(2)).view_as(features[:, 0])
        summary = F.pad(summary, (0, 0, SUMMARY_TAPS // 2, SUMMARY_TAPS // 2))
        summary = torch.cat([summary.unfold(1, SUMMARY_TAPS, 1).mT.flatten(2), known], -1)
        summary = self.dwell(self.summary(summary).relu_())
        logits: Tensor = self.scores((self.joint(features) + summary[:, None]).relu_())
        return logits


def scored(example: Example, rng: Generator) -> Scored:
    """At times with the carrier overstated, which draws the lines in as steep rays do."""
    dwell, paths = example.dwell, example.paths
    assert dwell.axis is not None
    axis = dwell.axis
    if rng.random() < 0.15:
        axis = replace(axis, carrier_hz=axis.carrier_hz * rng.uniform(1, 1.3))
    power, axis = with_margins(dwell.values, axis, Survey.of(dwell.values).noise)
    spectra = Pooled.of(power, axis)
    band, blocks = Band.around(clutter_centres_hz(spectra)[0], spectra), spectra.blocks
    inputs, block_weights = band.inputs

    cells = np.stack([path.power for path in paths], axis=-1).astype(np.float32)
    cells /= cells.sum(axis=-1, keepdims=True) + 1e-20
    shifts_hz = np.stack([path.shift_hz for path in paths], axis=-1).astype(np.float32)
    shares, moments = (
        blocks.pooled(values).reshape(-1, 1, len(paths)) / np.prod(blocks.size, dtype=np.float32)
        for values in (cells, cells * shifts_hz)
    )
    period_hz = len(axis.doppler_hz) * axis.bin_hz
    offset_hz = band.candidates_hz[:, None] - moments / (shares + 1e-20)
    offset_hz = (offset_hz + period_hz / 2) % period_hz - period_hz / 2
    steps = offset_hz * (STEPS_PER_BRAGG / axis.bragg_hz)  # [block, candidate, path]
    spread = (shares * np.exp(-((steps / 0.8) ** 2))).sum(axis=-1)
    stands = (np.exp(-((steps / 1.6) ** 4)) * ((shares - 0.03) / 0.07).clip(0, 1)).max(axis=-1)
    grounds = [path.land_share.tobytes() for path in paths]
    same_ground = np.equal.outer(*[[grounds.index(ground) for ground in grounds]] * 2)
    near = shares * (np.abs(offset_hz) < least_separation_hz(axis))
    overlap = (near @ same_ground).max(axis=-1) < 0.8 * near.sum(axis=-1)
    targets = np.stack([spread, stands, overlap], axis=-1).astype(np.float16)
    strongest = shares.sum(axis=(0, 1)).argmax()
    # Of an aliased path's copies, the track keeps to the one that is in the middle of the band.
    track_hz = (moments / (shares + 1e-20))[:, :, strongest]
    track_hz += period_hz * np.rint((band.candidates_hz.mean() - np.median(track_hz)) / period_hz)
    track = np.abs(band.candidates_hz - track_hz).argmin(axis=1)
    levels, fading = (x.transpose(2, 0, 1).astype(np.float16) for x in (inputs, band.fading()))
    return Scored(levels, fading, block_weights, band.candidates_hz, targets, track)


def sheared(example: Example, rng: Generator) -> Example:
    """With a shift that changes along range as fast as the ray tracer's can."""
    dwell = example.dwell
    assert dwell.axis is not None
    ranges, _, bins = dwell.values.shape
    phase = 2 * np.pi * (np.arange(ranges) / rng.uniform(50, 200) + rng.random())
    moved = np.rint(rng.uniform(0.1, 0.8) * np.sin(phase) / dwell.axis.bin_hz).astype(int)
    values = np.take_along_axis(dwell.values, (np.arange(bins) - moved[:, None, None]) % bins, -1)
    moved_hz = moved[:, None] * dwell.axis.bin_hz
    paths = tuple(replace(path, shift_hz=path.shift_hz + moved_hz) for path in example.paths)
    return Example(replace(dwell, values=values), paths)


def without_clutter(rng: Generator) -> Example:
    """Noise and interference alone."""
    setting = draw_setting(rng, "crowded")
    conditions = replace(setting.conditions, clutter_to_noise_db=-60)
    dwell, paths = replace(setting, conditions=conditions).with_paths(rng)
    return Example(dwell, (replace(paths[0], power=0 * paths[0].power),))


def fit(dwells: Sequence[Scored], schedule: Schedule = _SCHEDULE) -> dict[str, Floats]:
    """The trained weights, by the names that `score` knows them by."""
    torch.manual_seed(0)
    network, rng = Scorer(), np.random.default_rng(0)
    optimiser = torch.optim.AdamW(
        network.parameters(), weight_decay=schedule.weight_decay, fused=True
    )
    # A large dwell has more to teach, and more cells to get wrong.
    odds = np.array([min(len(dwell.levels), 40) ** 0.4 for dwell in dwells])
    drawn = rng.choice(len(dwells), (schedule.steps, schedule.batch), p=odds / odds.sum())
    for step, batch in enumerate(drawn):
        optimiser.param_groups[0]["lr"] = learning_rate(schedule, step / schedule.steps)
        columns = zip(*(_view(dwells[index], rng) for index in batch), strict=True)
        *inputs, targets, track = (torch.from_numpy(np.stack(column)).float() for column in columns)
        optimiser.zero_grad()
        torch.autograd.backward(_loss(network(*inputs), targets, track.long()))
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
    return {name: values.numpy() for name, values in network.state_dict().items()}


def _view(dwell: Scored, rng: Generator) -> tuple[np.ndarray, ...]:
    """Some of a dwell's blocks and candidates, perhaps mirrored, perhaps shifted further."""
    blocks = np.resize(rng.permutation(len(dwell.levels)), _BLOCKS)
    first, sign = rng.integers(4, CANDIDATES - _SHOWN - 3), 1 if rng.random() < 0.5 else -1
    levels = dwell.levels[blocks, first : first + _SHOWN + TAPS - 1][:, ::sign]
    targets = dwell.targets[blocks, first : first + _SHOWN][:, ::sign]
    candidates_hz = dwell.candidates_hz[first : first + _SHOWN][::sign]
    step_hz, draw = abs(float(candidates_hz[1] - candidates_hz[0])), rng.random()
    further_hz = rng.normal(0, 4 if draw < 0.1 else 0.5) if draw < 0.25 else 0.0
    known = priors(candidates_hz + further_hz, step_hz, len(dwell.levels))
    track = dwell.track[blocks] - first
    track = track if sign > 0 else _SHOWN - 1 - track
    fading = dwell.fading[blocks, first : first + _SHOWN][:, ::sign, ::sign]
    return levels, fading, dwell.block_weights[blocks], known, targets, track


def _loss(logits: Tensor, targets: Tensor, track: Tensor) -> Tensor:
    evidence, power, path, overlap = logits.movedim(-1, 0).contiguous()
    spread, stands, overlaps = targets.movedim(-1, 0).contiguous()
    spread = spread / spread.sum(-1, keepdim=True).clamp(min=0.5)
    losses = -0.5 * spread * power.log_softmax(-1)
    losses += 0.2 * F.binary_cross_entropy_with_logits(path, stands, reduction="none")
    losses += 0.2 * spread * F.binary_cross_entropy_with_logits(overlap, overlaps, reduction="none")
    evidence = evidence.log_softmax(-1)
    by_block = losses.sum(-1) + 0.3 * _surprise(evidence, spread)

    # Serving sums the evidence along a track. The true track must beat all that run beside it.
    beside = track[..., None] + torch.arange(-_BESIDE, _BESIDE + 1)
    seen = (beside >= 0) & (beside < _SHOWN)
    beside = beside.clamp(0, _SHOWN - 1)
    totals = torch.where(seen, evidence.gather(-1, beside), _UNSEEN).mean(1) * _INDEPENDENT_BLOCKS
    by_dwell = _surprise(totals.log_softmax(-1), (seen * spread.gather(-1, beside)).mean(1))
    return torch.add(by_block.mean(), by_dwell.mean())


def _surprise(logs: Tensor, spread: Tensor) -> Tensor:
    """Minus the log-probability of the candidates that a strong path has: any of them will do."""
    strongest = spread.amax(-1, keepdim=True)
    right = (spread / strongest.clamp(min=1e-6)).clamp(min=1e-12).log()
    return -(logs + right).logsumexp(-1) * (strongest[..., 0] > 0.1)


def _scored_examples() -> Iterable[Scored]:
    rng = np.random.default_rng(0)
    for source, count in DWELLS.items():
        for example in examples(source, count, seed=0):
            yield scored(example, rng)
            if rng.random() < _SHEARED.get(source, 0):
                yield scored(sheared(example, rng), rng)
    yield from (scored(without_clutter(rng), rng) for _ in range(_SILENT_DWELLS))


if __name__ == "__main__":
    np.savez(Path(sys.argv[1]), allow_pickle=False, **fit(list(_scored_examples())))
