"""Better pseudo-labels, from the MSADGN paper's outline.

DSDGN with three changes. Each unlabelled domain's pseudo-labels also follow prototypes of its own.
They come from a second classifier that learns true labels only. And mixtures of labelled and
unlabelled inputs make one more domain.
"""

import torch
from torch import Tensor, nn

from coastlock.dwell.types import UNKNOWN
from coastlock_training.config import Config
from coastlock_training.domains import Batch
from coastlock_training.methods.adversary import PairwiseAdversary, ramp
from coastlock_training.methods.base import Losses, Method, Task, class_loss, cross_entropies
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
        known, (streams, size) = self.labelled, batch.labels.shape
        samples = torch.arange(size, device=batch.labels.device)
        first = samples % known, samples
        second = known + samples % (streams - known), samples
        part = batch.inputs.new_empty(size).uniform_()
        blend = batch.inputs[second].lerp(batch.inputs[first], part[:, None, None])

        features = self.network.shared(torch.cat([batch.inputs, blend[None]]))
        logits, features = self.classify(features), features[:-1]
        taught = self.teacher.on_all(features).squeeze(0)
        labels = self.completed(batch, self._pseudo_labels(features[known:], taught[known:]))
        mixup = cross_entropies(logits[-1], labels[second]).lerp(
            cross_entropies(logits[-1], labels[first]), part
        )
        return {
            "class": class_loss(logits[:-1], labels),
            "teacher": class_loss(taught[:known], labels[:known]),
            "mixup": (mixup * (labels[second] != UNKNOWN)).mean(),
            "invariant": self.adversary(features, ramp(progress)),
        }

    @torch.no_grad()
    def _pseudo_labels(self, features: Tensor, logits: Tensor) -> Tensor:
        similarities = []
        for prototypes, own, sure in zip(self.prototypes, features, confident(logits), strict=True):
            assert isinstance(prototypes, Prototypes)
            prototypes.update(own, sure)
            similarities.append(prototypes.similarity(own))
        scores = torch.stack(similarities).lerp(logits.softmax(-1), _CLASSIFIER_PART)
        return above(scores, CONFIDENT)
