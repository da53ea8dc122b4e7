"""Blends of labelled and unlabelled inputs, which fill the gap between their domains."""

import torch
from torch import Tensor

from coastlock.dwell.types import UNKNOWN
from coastlock_training.domains import Batch
from coastlock_training.methods.base import cross_entropies


class Mixup:
    """One more stream of inputs. The streams on each side take turns to give a sample."""

    def __init__(self, batch: Batch, labelled: int) -> None:
        streams, size = batch.labels.shape
        samples = torch.arange(size, device=batch.labels.device)
        self._first = samples % labelled, samples
        self._second = labelled + samples % (streams - labelled), samples
        self.part = batch.inputs.new_empty(size).uniform_()  # of the labelled sample
        first, second = batch.inputs[self._first], batch.inputs[self._second]
        self.inputs = second.lerp(first, self.part[:, None, None])

    def loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        """Both samples' cross-entropies by their parts; zero where the second has no label yet."""
        first, second = labels[self._first], labels[self._second]
        each = cross_entropies(logits, second).lerp(cross_entropies(logits, first), self.part)
        return (each * (second != UNKNOWN)).mean()
