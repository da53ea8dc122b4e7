"""Trains the network that notices a wrong carrier or axis, clutter/spacing.npz:

python -m coastlock_training.spacing OUT.npz

It only refuses dwells, and changes no input of a model. So new weights need no new revision.
"""

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from coastlock.clutter.band import Band, clutter_centres_hz
from coastlock.clutter.bragg import Screened
from coastlock.clutter.spacing import (
    FEWEST_BLOCKS,
    MEASURES,
    MOST_BLOCKS,
    OCTAVES,
    WINDOW,
    block_views,
)
from coastlock.dwell.types import Dwell, Floats
from coastlock.errors import InputError
from coastlock_training.config import Schedule
from coastlock_training.loop import learning_rate
from coastlock_training.simulated import Source, examples
from coastlock_training.tracker import DWELLS, Halves

_SCHEDULE = Schedule(steps=20_000, batch=48, learning_rate=5e-3, decay="cosine", weight_decay=0.1)
_MISTAKES = 2  # of each dwell
_USUAL_OCTAVES = (-1, -0.5, 0.5, 1)  # the axis or the carrier, halved or doubled
_BLOCKS = 16  # drawn from each dwell of a batch
_WIDTHS = {"lines": 64, "block": 48, "dwell": 48}
# A ray-traced dwell costs twenty times as much to make, and shows what the others lack.
_REPEATS: dict[Source, int] = {"traced": 5, "sporadic": 5, "calm": 2, "rough": 3}


@dataclass(frozen=True)
class Viewed:
    """A dwell under a carrier that may be wrong."""

    views: Halves  # [block, MEASURES, WINDOW]
    octaves: float


class Judge(nn.Module):
    """The network of `coastlock.clutter.spacing.probabilities`, on a batch of dwells."""

    def __init__(self) -> None:
        super().__init__()
        lines, block, dwell = _WIDTHS.values()
        self.lines, self.block = nn.Linear(MEASURES * WINDOW, lines), nn.Linear(lines, block)
        self.common = nn.Linear(MEASURES * WINDOW, lines)
        self.dwell, self.scores = nn.Linear(2 * block + 1, dwell), nn.Linear(dwell, len(OCTAVES))

    def forward(self, views: Tensor, mean: Tensor, blocks: Tensor) -> Tensor:
        """Some views [dwell, block, MEASURES, WINDOW], the mean of all and their number."""
        features = self.lines(views.flatten(2)) + self.common(mean.flatten(1))[:, None]
        features = self.block(features.relu_()).relu_()
        size = (blocks[:, None] / MOST_BLOCKS).log()
        summary = torch.cat([features.mean(1), features.amax(1), size], -1)
        logits: Tensor = self.scores(self.dwell(summary).relu_())
        return logits


def viewed(dwell: Dwell, rng: Generator) -> Iterator[Viewed]:
    """The dwell as it is, and with mistakes; but for those that are refused or never judged."""
    assert dwell.axis is not None
    mistakes = (
        rng.choice(_USUAL_OCTAVES) if rng.random() < 0.7 else rng.choice(OCTAVES[1:])
        for _ in range(_MISTAKES)
    )
    for octaves in (0.0, *mistakes):
        # The jitter keeps the network from knowing a dwell by heart.
        stated_hz = dwell.axis.carrier_hz / 4 ** (octaves + rng.uniform(-0.05, 0.05))
        try:
            spectra = Screened.of(
                replace(dwell, axis=replace(dwell.axis, carrier_hz=stated_hz))
            ).fitted
        except InputError:
            continue
        band = Band.around(clutter_centres_hz(spectra)[0], spectra)
        if len(band.cells) >= FEWEST_BLOCKS:
            yield Viewed(block_views(band).astype(np.float16), float(octaves))


def fit(dwells: Sequence[Viewed], schedule: Schedule = _SCHEDULE) -> dict[str, Floats]:
    """The trained weights. Half of each batch is right, so a probability is for even odds."""
    torch.manual_seed(0)
    network, rng = Judge(), np.random.default_rng(0)
    optimiser = torch.optim.AdamW(
        network.parameters(), weight_decay=schedule.weight_decay, fused=True
    )
    views = np.concatenate([dwell.views for dwell in dwells])
    means = np.array([dwell.views.mean(axis=0, dtype=np.float32) for dwell in dwells])
    counts = np.array([len(dwell.views) for dwell in dwells])
    starts = counts.cumsum() - counts
    labels = np.array([np.abs(OCTAVES - dwell.octaves).argmin() for dwell in dwells])
    odds = np.where(labels == 0, 1 / np.sum(labels == 0), 1 / np.sum(labels > 0))
    drawn = rng.choice(len(dwells), (schedule.steps, schedule.batch), p=odds / odds.sum())
    for step, batch in enumerate(drawn):
        optimiser.param_groups[0]["lr"] = learning_rate(schedule, step / schedule.steps)
        blocks = starts[batch, None] + rng.integers(counts[batch, None], size=(len(batch), _BLOCKS))
        inputs = (torch.from_numpy(each).float() for each in (views[blocks], means[batch]))
        some, mean = (each.flip(-1) if step % 2 else each for each in inputs)  # as in a mirror
        logits = network(some, mean, torch.tensor(counts[batch]))
        optimiser.zero_grad()
        torch.autograd.backward(nn.functional.cross_entropy(logits, torch.tensor(labels[batch])))
        optimiser.step()
    return {name: values.numpy() for name, values in network.state_dict().items()}


def _viewed_examples() -> Iterable[Viewed]:
    rng = np.random.default_rng(0)
    for source, count in DWELLS.items():
        for example in examples(source, count, seed=0):
            for _ in range(_REPEATS.get(source, 1)):
                yield from viewed(example.dwell, rng)


if __name__ == "__main__":
    np.savez(Path(sys.argv[1]), allow_pickle=False, **fit(list(_viewed_examples())))
