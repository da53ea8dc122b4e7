"""DSDGN as the MSADGN paper extends it: confident pseudo-labels and pairwise discriminators."""

from coastlock_training.config import Config
from coastlock_training.domains import Batch
from coastlock_training.methods.adversary import PairwiseAdversary
from coastlock_training.methods.base import Losses, Method, Task, class_loss
from coastlock_training.methods.pseudo_labels import confident


class Dsdgn(Method):
    needs_unlabelled = True

    def __init__(self, config: Config, task: Task) -> None:
        super().__init__(config, task)
        self.adversary = PairwiseAdversary(self, len(task.streams))

    def losses(self, batch: Batch, progress: float) -> Losses:
        features = self.network.shared(batch.inputs)
        guesses = self.classify(self.unaugmented(batch, features, self.labelled))
        labels = self.completed(batch, confident(guesses))
        return {
            "class": class_loss(self.classify(features), labels),
            "invariant": self.adversary(features, self.strength(progress)),
        }
