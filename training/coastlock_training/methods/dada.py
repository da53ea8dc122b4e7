"""Dynamic associate domain adaptation (Sensors 21(24) 8475, Algorithm 2), with few target labels.

Dot products of features are the steps of a random walk. L = β max(L_SUS, L_LS) + (1 - β) L_syn:
a walk from a source sample through the target should come back to its class, a labelled target
sample should step to its class, and every target sample should be visited alike.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from coastlock.errors import InputError
from coastlock_training.domains import Batch, Domain, Stream
from coastlock_training.methods.adaptation import Adaptation
from coastlock_training.methods.base import Losses, class_loss

_TINY = 1e-8


def association_losses(
    source: Tensor, source_labels: Tensor, known: Tensor, known_labels: Tensor, unknown: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """L_SUS, L_LS and L_syn of [sample, feature] sets; `known` and `unknown` are the target's."""
    similarity = source @ unknown.T
    there, back = similarity.softmax(1), similarity.T.softmax(1)
    round_trip = _walk_loss(there @ back, source_labels, source_labels)
    step = _walk_loss((known @ source.T).softmax(1), known_labels, source_labels)
    return round_trip, step, -(there.mean(0) + _TINY).log().mean()


def _walk_loss(probabilities: Tensor, start_labels: Tensor, end_labels: Tensor) -> Tensor:
    """The cross-entropy against ending evenly on the samples of the start's class."""
    alike = start_labels[:, None] == end_labels
    wanted = alike / alike.sum(1, keepdim=True).clamp(min=1)
    return -(wanted * (probabilities + _TINY).log()).sum() / alike.any(1).sum().clamp(min=1)


class Dada(Adaptation):
    @classmethod
    def streams(cls, domains: Sequence[Domain]) -> list[Stream]:
        """The last domain twice: its labelled cells, then all of them."""
        *sources, target = super().streams(domains)
        if not (known := Stream.of(domains[-1])).labelled:
            raise InputError(
                f"dada needs a few `labels` in the target, the last domain ({known.domain.name}); "
                "found none, or it was given as unlabelled"
            )
        return [*sources, known, target]

    def losses(self, batch: Batch, progress: float) -> Losses:
        features, labels = self.network.shared(batch.inputs), batch.labels
        # Scaled as in attention, or the walks would have no choice left from the first step.
        walkers = features / features.shape[-1] ** 0.25
        round_trip, step, visits = association_losses(
            walkers[:-2].flatten(0, 1), labels[:-2].flatten(), walkers[-2], labels[-2], walkers[-1]
        )
        beta = self.config.dada.beta
        return {
            "class": class_loss(self.classify(features[:-1]), labels[:-1]),
            "divergence": self.strength(progress) * beta * torch.maximum(round_trip, step),
            "synchronisation": self.strength(progress) * (1 - beta) * visits,
        }
