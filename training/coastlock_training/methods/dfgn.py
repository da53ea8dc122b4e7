"""Domain fuzzy generalisation network, from the MSADGN paper's outline.

One K-class discriminator, and a centre loss that draws labelled and pseudo-labelled features to
the mean of their class.
"""

from coastlock_training.config import Config
from coastlock_training.domains import Batch
from coastlock_training.methods.adversary import SingleAdversary
from coastlock_training.methods.base import Losses, Method, Task, class_loss
from coastlock_training.methods.centroids import Centroids
from coastlock_training.methods.pseudo_labels import confident

_CENTRE_WEIGHT = 0.003
_CENTRE_RATE = 0.5


class Dfgn(Method):
    needs_unlabelled = True

    def __init__(self, config: Config, task: Task) -> None:
        super().__init__(config, task)
        self.adversary = SingleAdversary(self, len(task.streams))
        self.centroids = Centroids(task.classes, self.network.shared.width, _CENTRE_RATE)

    def losses(self, batch: Batch, progress: float) -> Losses:
        features, known = self.network.shared(batch.inputs), self.labelled
        guesses = self.classify(self.unaugmented(batch, features, known))
        labels = self.completed(batch, confident(guesses))
        self.centroids.update(features, labels)
        pull, _ = self.centroids.pull_and_push(features, labels)
        return {
            "class": class_loss(self.classify(features[:known]), labels[:known]),
            "centre": _CENTRE_WEIGHT * self.strength(progress) * pull,
            "invariant": self.adversary(features, self.strength(progress)),
        }
