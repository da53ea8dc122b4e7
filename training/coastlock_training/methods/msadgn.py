"""The multisource semisupervised adversarial domain generalisation network.

Zhang, Pan and García, arXiv 2402.06315. The loss is L_inv + L_cls + L_w: discriminators make the
shared features alike across domains, each domain's classifier learns its own (pseudo-)labelled
samples, and a domain classifier learns how to mix those classifiers for an unseen domain.
"""

import torch
from torch import Tensor

from coastlock.dwell.types import UNKNOWN
from coastlock.errors import InputError
from coastlock_training.config import Config
from coastlock_training.domains import Batch
from coastlock_training.methods.adversary import (
    PairwiseAdversary,
    SingleAdversary,
    domain_labels,
)
from coastlock_training.methods.base import Losses, Method, Task, class_loss, cross_entropies
from coastlock_training.methods.mixup import Mixup
from coastlock_training.methods.pseudo_labels import PseudoLabeller
from coastlock_training.networks import mix

_ADVERSARIES = {"pairwise": PairwiseAdversary, "single": SingleAdversary}


class Msadgn(Method):
    def __init__(self, config: Config, task: Task) -> None:
        settings, domains = config.msadgn, len(task.streams)
        if domains < 2:
            raise InputError("msadgn needs two or more domains; found one (erm trains on one)")
        super().__init__(config, task, domains if settings.specific else 1, settings.specific)
        self.labeller = PseudoLabeller(config.pseudo_labels, task, self.network.shared.width)
        adversary = _ADVERSARIES.get(settings.discriminators)
        self.adversary = adversary(self, domains) if adversary else None

    def losses(self, batch: Batch, progress: float) -> Losses:
        settings, labels, inputs = self.config.msadgn, batch.labels, batch.inputs
        mixup = (
            Mixup(batch, self.labelled) if settings.mixup and self.labelled < len(labels) else None
        )
        if mixup:
            inputs = torch.cat([inputs, mixup.inputs[None]])
        extracted = self.network.shared(inputs)
        features = extracted[: len(labels)]
        if self.labelled < len(labels):
            labels = self.completed(batch, self._pseudo_labels(batch, features, progress))
        if settings.specific:
            losses = self._specific_losses(batch.inputs, features, labels)
        else:
            losses = {"class": class_loss(self.classify(features), labels)}
        if mixup:  # a blend is of no domain, so the classifiers answer it with equal weights
            logits = self.network.heads.on_all(extracted[-1]).mean(0)
            losses["mixup"] = settings.mixup * mixup.loss(logits, labels)
        if self.adversary is not None:
            losses["invariant"] = self.adversary(
                features, settings.reversal * self.strength(progress)
            )
        return losses

    @torch.no_grad()
    def _pseudo_labels(self, batch: Batch, features: Tensor, progress: float) -> Tensor:
        features = self.unaugmented(batch, features)
        logits = self.network.heads.on_all(features[self.labelled :])[: self.labelled]
        return self.labeller.forward(batch, features, logits.softmax(-1).mean(0), progress)

    def _specific_losses(self, inputs: Tensor, features: Tensor, labels: Tensor) -> Losses:
        """Eq. 15 and 17."""
        heads, mixture = self.network.heads, self.config.msadgn.mixture
        domain_logits, kept = self.network.domain_logits(inputs), labels != UNKNOWN
        domain_losses = cross_entropies(domain_logits, domain_labels(labels))
        losses = {"domain": (domain_losses * (kept / kept.sum())).sum()}
        if not mixture:
            return {"class": class_loss(heads(features), labels), **losses}
        logits = heads.on_all(features)
        own = logits.diagonal().movedim(-1, 0)
        mixed = mix(logits, domain_logits.detach().softmax(-1))
        blend = (1 - mixture) * class_loss(own, labels) + mixture * class_loss(mixed, labels)
        return {"class": blend, **losses}
