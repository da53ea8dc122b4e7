"""What the loop asks of a method, and the loss that they all share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional as F  # noqa: N812

from coastlock.dwell.types import UNKNOWN
from coastlock.errors import InputError
from coastlock_training.config import Config
from coastlock_training.domains import Batch, Domain, Stream
from coastlock_training.networks import Classifier, Heads

Losses = dict[str, Tensor]


@dataclass(frozen=True)
class Task:
    shape: tuple[int, int]  # channels, bins
    classes: int
    streams: Sequence[Stream]  # the labelled ones come first

    @property
    def labelled(self) -> int:
        return sum(stream.labelled for stream in self.streams)

    @property
    def domains(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(stream.domain.name for stream in self.streams))

    def class_shares(self) -> Tensor:
        """[labelled stream, class]."""
        labels = [stream.labels(stream.rows) for stream in self.streams[: self.labelled]]
        return torch.stack([row.bincount(minlength=self.classes) / len(row) for row in labels])


class Method(nn.Module):
    """Trains `network`. Its other parameters and buffers serve training only."""

    needs_unlabelled: ClassVar[bool] = False
    pseudo_labels: Tensor | None = None  # [unlabelled stream, sample] of the last batch

    def __init__(self, config: Config, task: Task, heads: int = 1, weighted: bool = False) -> None:
        super().__init__()
        self.config, self.task, self.labelled = config, task, task.labelled
        if self.needs_unlabelled and self.labelled == len(task.streams):
            raise InputError(f"{config.method} needs an unlabelled domain; found none")
        domains = len(task.domains)
        if heads not in (1, domains):
            raise InputError(f"{config.method} needs a different name for each domain")
        self.network = Classifier(
            config.network, task.shape, task.classes, domains, heads, weighted
        )

    @classmethod
    def streams(cls, domains: Sequence[Domain]) -> list[Stream]:
        """What each batch is drawn from, the labelled streams first."""
        return sorted(map(Stream.of, domains), key=lambda stream: not stream.labelled)

    def losses(self, batch: Batch, progress: float) -> Losses:
        """The terms whose sum is minimised; `progress` runs from 0 to 1."""
        raise NotImplementedError

    def strength(self, progress: float) -> float:
        """λ = 2 sigmoid(10p) - 1, times the setting `alignment`."""
        return self.config.alignment * math.tanh(5 * progress)

    @torch.no_grad()
    def unaugmented(self, batch: Batch, features: Tensor, first: int = 0) -> Tensor:
        """The features, from stream `first` on, that pseudo-labels are taken from.

        A sample is labelled as it is, and learned as augmented.
        """
        if batch.clean is batch.inputs:
            return features[first:].detach()
        return self.network.shared.forward(batch.clean[first:])

    def classify(self, features: Tensor) -> Tensor:
        """The logits of a network with one classifier."""
        return self.network.heads.on_all(features).squeeze(0)

    def completed(self, batch: Batch, pseudo_labels: Tensor) -> Tensor:
        """The batch's labels with these for its unlabelled streams, which the loop then logs."""
        self.pseudo_labels = pseudo_labels
        return torch.cat([batch.labels[: self.labelled], pseudo_labels])

    def second_classifier(self) -> Heads:
        return Heads(1, self.network.shared.width, self.config.network.head, self.task.classes)

    def discriminators(self, count: int, outputs: int) -> Heads:
        return Heads(count, self.network.shared.width, self.config.network.discriminator, outputs)


def cross_entropies(logits: Tensor, labels: Tensor) -> Tensor:
    """[..., class] and [...] to [...], zero where there is no label."""
    # With the classes first, the softmax is vectorised over the samples.
    by_class = logits.flatten(0, -2).T[None]
    each = F.cross_entropy(by_class, labels.reshape(1, -1), ignore_index=UNKNOWN, reduction="none")
    return each.view(labels.shape)


def class_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """The mean over domains of the cross-entropy on each one's labelled samples (Eq. 15).

    Logits are [domain, sample, class]. A domain with no labels in this batch adds zero.
    """
    counts = (labels != UNKNOWN).sum(1, keepdim=True).clamp(min=1)
    return (cross_entropies(logits, labels) / (counts * len(labels))).sum()


def class_means(features: Tensor, labels: Tensor, classes: int) -> tuple[Tensor, Tensor]:
    """The [class, feature] means of [..., feature] samples, and [class, 1] which are present."""
    members = labels.reshape(1, -1) == torch.arange(classes, device=labels.device)[:, None]
    counts = members.sum(1, keepdim=True)
    return members / counts.clamp(min=1) @ features.flatten(0, -2), counts > 0


def squared_distances(a: Tensor, b: Tensor) -> Tensor:
    """[m, feature] and [n, feature] to [m, n]."""
    lengths = a.square().sum(1, keepdim=True) + b.square().sum(1)
    return torch.addmm(lengths, a, b.T, alpha=-2).clamp(min=0)
