"""CAMSDA-RMM: class-aware multi-source adaptation with reweighted moment matching.

Each source has a classifier, and may lack classes. A head over (source, class) pairs tells which
classes the target holds, so that two domains' moments are compared on the classes they share.
The sources are weighted by their inverse moment distance to the target (the paper's Eq. 6, 7).
"""

from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional as F  # noqa: N812

from coastlock_training.config import Config
from coastlock_training.domains import Batch
from coastlock_training.methods.adaptation import Adaptation
from coastlock_training.methods.adversary import domain_labels
from coastlock_training.methods.base import Losses, Task, class_loss
from coastlock_training.networks import mix

_WEIGHT_RATE = 0.05  # of the running mean of the sources' weights


def moment_distances(features: Tensor, weights: Tensor) -> Tensor:
    """[a, b] = ‖E_a f - E_b f‖ + ‖E_a f² - E_b f²‖ between domains (Eq. 3, 4).

    Features are [domain, sample, feature]; weights [a, b, sample] are a's samples' against b.
    """
    weights = weights / weights.sum(-1, keepdim=True).clamp(min=1e-6)
    moments = torch.stack([weights @ features, weights @ features.square()])
    distances: Tensor = torch.linalg.vector_norm(moments - moments.transpose(1, 2), dim=-1).sum(0)
    return distances


def shared_class_weights(memberships: Tensor) -> Tensor:
    """[a, b, sample] from [domain, sample, class]: thins each class to the lesser of its shares."""
    shares = memberships.mean(1)
    kept = (shares[None] / shares[:, None].clamp(min=1e-6)).clamp(max=1)
    return kept @ memberships.mT


class CamsdaRmm(Adaptation):
    def __init__(self, config: Config, task: Task) -> None:
        sources = task.labelled
        super().__init__(config, replace(task, streams=task.streams[:sources]), heads=sources)
        self.class_aware = self.discriminators(1, sources * task.classes)

    def losses(self, batch: Batch, progress: float) -> Losses:
        settings, classes = self.config.camsda_rmm, self.task.classes
        features, labels = self.network.shared(batch.inputs), batch.labels[:-1]
        losses, samples = {}, features.new_ones(len(features), *batch.labels.shape)
        if settings.class_aware:
            pairs = self.class_aware.on_all(features).squeeze(0)
            losses["class_aware"] = class_loss(pairs[:-1], domain_labels(labels) * classes + labels)
            target = pairs[-1:].detach().softmax(-1).view(1, -1, len(labels), classes).sum(-2)
            samples = shared_class_weights(torch.cat([F.one_hot(labels, classes), target]))

        # In units of the features' own size, or shrinking them would be the easiest match.
        scaled = features / (features.square().mean() + 1e-12).sqrt()
        distances = moment_distances(scaled, samples) / features.shape[-1] ** 0.5
        weights = self.network.fixed_weights
        if settings.reweighting:
            nearness = 1 / (distances[:-1, -1].detach() + 1e-6)
            weights.lerp_(nearness / nearness.sum(), _WEIGHT_RATE)
        between_sources = distances[:-1, :-1].sum(1) / max(len(weights) - 1, 1)
        moments = weights @ (between_sources + distances[:-1, -1])

        logits = self.network.heads.on_all(features[:-1])
        # The mixture is trained too: a classifier alone would veto the classes that it never saw.
        own, mixed = logits.diagonal().movedim(-1, 0), mix(logits, weights.view(1, 1, -1))
        return {
            "class": class_loss(own, labels) + class_loss(mixed, labels),
            "moments": settings.moments * self.strength(progress) * moments,
            **losses,
        }
