"""Adversarial domain generalisation network, from the MSADGN paper's outline.

Two classifiers learn the labels and try to disagree on each unlabelled domain. The extractor,
through a gradient reversal, tries to make them agree.
"""

import torch

from coastlock_training.config import Config
from coastlock_training.domains import Batch
from coastlock_training.methods.adversary import reverse_gradient
from coastlock_training.methods.base import Losses, Method, Task, class_loss

_WEIGHT = 0.1  # at 1, the contest undoes what the labels teach


class Adgn(Method):
    needs_unlabelled = True

    def __init__(self, config: Config, task: Task) -> None:
        super().__init__(config, task)
        self.rival = self.second_classifier()

    def losses(self, batch: Batch, progress: float) -> Losses:
        features, known = self.network.shared(batch.inputs), self.labelled
        features = torch.cat([features[:known], reverse_gradient(features[known:], 1)])
        first, second = self.classify(features), self.rival.on_all(features).squeeze(0)
        labels = batch.labels[:known]
        gaps = (first[known:].softmax(-1) - second[known:].softmax(-1)).abs()
        return {
            "class": class_loss(first[:known], labels) + class_loss(second[:known], labels),
            "discrepancy": -_WEIGHT * self.strength(progress) * gaps.mean((1, 2)).sum(),
        }
