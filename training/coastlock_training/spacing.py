"""Trains the network that notices a wrong carrier or axis, clutter/spacing.npz:

python -m coastlock_training.spacing OUT.npz

It learns to find the Bragg frequency of sound dwells, and needs no example of a mistake. It changes
no input of a model, so new weights need no new revision.
"""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from coastlock.clutter.bragg import Screened
from coastlock.clutter.ladder import MEASURES, PER_OCTAVE, ladders
from coastlock.clutter.spacing import CANDIDATES, MOST_BLOCKS, WINDOWS, spread_blocks
from coastlock.dwell.types import Dwell, Floats
from coastlock.errors import InputError
from coastlock.simulation.domains import paper_domain
from coastlock.simulation.traced.kinds import KINDS, draw_watch
from coastlock.system.compiled import Indices2
from coastlock_training.config import Schedule
from coastlock_training.loop import learning_rate
from coastlock_training.simulated import Source, examples
from coastlock_training.tracker import Halves

_DWELLS: dict[Source, int] = {
    "calm": 1000, "rough": 2400, "unusual": 2000, "surface-wave": 2400,
    "split": 2400, "crowded": 1600, "layered": 2400,
}  # fmt: skip
_TRACED = {"day": 100, "waves": 100, "sporadic": 200, "blanket": 60, "two-hop": 90}
_TRACED_SEED, _TRACED_PARTS = 11, 8  # such a dwell is costly, but holds many smaller ones
_LISTS = 300  # of unrelated cells

_SCHEDULE = Schedule(steps=45_000, batch=32, learning_rate=5e-3, decay="cosine", weight_decay=0.1)
_WIDTHS = {"lines": 48, "block": 32, "dwell": 48}
_BLOCKS = 4, 8, 8, 16, 32  # drawn from each dwell of a batch, in turn
_TRUE_RUNGS = -1.7, 0.7  # rays that come down steeply draw the lines in
# The candidates that the lines can mimic are in every batch, and a few of the others.
_NEAR, _OTHERS = np.abs(CANDIDATES) <= PER_OCTAVE + 1, 6


@dataclass(frozen=True)
class Viewed:
    """A sound dwell."""

    views: Halves  # as `ladders` gives them
    rung: float  # where its Bragg frequency lies


class Judge(nn.Module):
    """The network of `coastlock.clutter.spacing.log_likelihoods`, on a batch of dwells."""

    def __init__(self) -> None:
        super().__init__()
        lines, block, dwell = _WIDTHS.values()
        self.lines = nn.Linear(WINDOWS.shape[1] * 2 * MEASURES, lines)
        self.block = nn.Linear(lines, block)
        self.dwell, self.scores = nn.Linear(2 * block + 1, dwell), nn.Linear(dwell, 1)

    def forward(self, windows: Tensor, blocks: Tensor) -> Tensor:
        """Windows [dwell, block, candidate, tap, measure], and how many of the blocks differ."""
        with torch.autocast("cpu", enabled=windows.dtype == torch.bfloat16):
            features = self.block(self.lines(windows.flatten(3)).relu_()).relu_().float()
        size = (blocks / 10).log()[:, None, None].expand(-1, windows.shape[2], 1)
        summary = torch.cat([features.mean(1), features.amax(1), size], -1)
        logits: Tensor = self.scores(self.dwell(summary).relu_())
        return logits[..., 0]


def viewed(dwell: Dwell, rng: Generator, parts: int = 1) -> Iterator[Viewed]:
    """The dwell and some parts of it, at times with a larger shift; but for what is refused."""
    assert dwell.axis is not None
    for part in range(1 + parts):
        values = dwell.values[tuple(_part(rng, n) for n in dwell.grid)] if part else dwell.values
        if dwell.axis.is_whole and rng.random() < 0.15:
            values = np.roll(values, round(rng.normal(0, 2) / dwell.axis.bin_hz), axis=-1)
        rung = rng.uniform(-0.5, 0.5)
        axis = replace(dwell.axis, carrier_hz=dwell.axis.carrier_hz / 4 ** (rung / PER_OCTAVE))
        try:
            spectra = Screened.of(Dwell(np.ascontiguousarray(values), axis)).for_spacing
        except InputError:
            continue
        yield Viewed(ladders(spectra, spread_blocks(spectra, MOST_BLOCKS)).astype(np.float16), rung)


def _part(rng: Generator, cells: int) -> slice:
    kept = int(np.ceil(cells * rng.uniform(0, 0.8)))
    first = rng.integers(cells - kept + 1)
    return slice(first, first + kept)


def fit(dwells: Sequence[Viewed], schedule: Schedule = _SCHEDULE) -> dict[str, Floats]:
    """The trained weights. The network knows no candidate's place, so it cannot favour one."""
    torch.manual_seed(0)
    network, rng = Judge(), np.random.default_rng(0)
    optimiser = torch.optim.AdamW(
        network.parameters(), weight_decay=schedule.weight_decay, fused=True
    )
    views = np.concatenate([dwell.views for dwell in dwells])
    counts = np.array([len(dwell.views) for dwell in dwells])
    starts = counts.cumsum() - counts
    rungs = CANDIDATES - np.array([dwell.rung for dwell in dwells])[:, None]
    is_true = (_TRUE_RUNGS[0] < rungs) & (rungs < _TRUE_RUNGS[1])
    stands_for = np.where(_NEAR, 0, np.log(np.sum(~_NEAR) / _OTHERS)).astype(np.float32)
    for step in range(schedule.steps):
        optimiser.param_groups[0]["lr"] = learning_rate(schedule, step / schedule.steps)
        size = _BLOCKS[step % len(_BLOCKS)]
        batch = rng.integers(len(dwells), size=schedule.batch * 8 // max(size, 8))
        blocks = starts[batch, None] + _drawn(rng, counts[batch, None], size)
        shown = np.r_[np.flatnonzero(_NEAR), rng.choice(np.flatnonzero(~_NEAR), _OTHERS, False)]
        some = torch.from_numpy(views[blocks]).bfloat16()  # quicker, on a processor that has it
        some = some.roll(MEASURES, -1) if step % 2 else some  # as in a mirror
        windows = some.index_select(2, torch.from_numpy(WINDOWS[shown].ravel()))
        windows = windows.view(*blocks.shape, len(shown), -1, 2 * MEASURES)
        logits = network(windows, torch.tensor(counts[batch].clip(max=size)))
        logs = (logits + torch.from_numpy(stands_for[shown])).log_softmax(-1)
        true = logs.masked_fill(torch.from_numpy(~is_true[batch][:, shown]), -torch.inf)
        optimiser.zero_grad()
        torch.autograd.backward(-true.logsumexp(-1).mean())
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
    return {name: values.numpy() for name, values in network.state_dict().items()}


def _drawn(rng: Generator, counts: Indices2, size: int) -> Indices2:
    """[dwell, size]: each dwell's blocks in a random order, repeated only if it has too few."""
    order = np.argsort(rng.random((len(counts), MOST_BLOCKS)) + (np.arange(MOST_BLOCKS) >= counts))
    return np.take_along_axis(order, np.arange(size) % counts, axis=1)


def _viewed_examples() -> Iterator[Viewed]:
    rng = np.random.default_rng(0)
    for source, count in _DWELLS.items():
        for example in examples(source, count, seed=0):
            yield from viewed(example.dwell, rng)
    for kind, count in _TRACED.items():
        for number in range(count):
            own = np.random.default_rng([_TRACED_SEED, KINDS.index(kind), number])
            yield from viewed(draw_watch(own, kind).scene(own).dwell, rng, _TRACED_PARTS)
    for _ in range(_LISTS):
        yield from viewed(paper_domain(rng, int(rng.choice([128, 256, 512])), 12), rng)


if __name__ == "__main__":
    np.savez(Path(sys.argv[1]), allow_pickle=False, **fit(list(_viewed_examples())))
