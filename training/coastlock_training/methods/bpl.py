"""Better pseudo-labels, from the MSADGN paper's outline.

DSDGN with three changes. Each unlabelled domain's pseudo-labels also follow prototypes of its own.
They come from a second classifier that learns true labels only. And mixtures of labelled and
unlabelled inputs make one more domain.
"""

import torch
from torch import Tensor, nn

from coastlock_training.config import Config
from coastlock_training.domains import Batch
from coastlock_training.methods.adversary import PairwiseAdversary
from coastlock_training.methods.base import Losses, Method, Task, class_loss
from coastlock_training.methods.mixup import Mixup
from coastlock_training.methods.pseudo_labels import CONFIDENT, Prototypes, above, confident

_CLASSIFIER_PART = 0.5  # of the score


class Bpl(Method):
    needs_unlabelled = True

    def __init__(self, config: Config, task: Task) -> None:
        super().__init__(config, task)
        self.adversary = PairwiseAdversary(self, len(task.streams))
        self.teacher = self.second_classifier()
        self.prototypes = nn.ModuleList(
            Prototypes(task.classes, self.network.shared.width)
            for _ in task.streams[task.labelled :]
        )

    def losses(self, batch: Batch, progress: float) -> Losses:
        known, mixup = self.labelled, Mixup(batch, self.labelled)
        features = self.network.shared(torch.cat([batch.inputs, mixup.inputs[None]]))
        logits, features = self.classify(features), features[:-1]
        taught = self.teacher.on_all(features[:known]).squeeze(0)
        labels = self.completed(
            batch, self._pseudo_labels(self.unaugmented(batch, features, known))
        )
        return {
            "class": class_loss(logits[:-1], labels),
            "teacher": class_loss(taught, labels[:known]),
            "mixup": mixup.loss(logits[-1], labels),
            "invariant": self.adversary(features, self.strength(progress)),
        }

    @torch.no_grad()
    def _pseudo_labels(self, features: Tensor) -> Tensor:
        logits, similarities = self.teacher.on_all(features).squeeze(0), []
        for prototypes, own, sure in zip(self.prototypes, features, confident(logits), strict=True):
            assert isinstance(prototypes, Prototypes)
            prototypes.update(own, sure)
            similarities.append(prototypes.similarity(own))
        scores = torch.stack(similarities).lerp(logits.softmax(-1), _CLASSIFIER_PART)
        return above(scores, CONFIDENT)
