"""CDN: class centroids of the sources gather the target's pseudo-labelled features.

L = Σ w_i CE_i + λ pull + β push. The weight w_i is the entropy of a source-or-target classifier,
so sources that could be the target count most. Its gradient does not reach the extractor.
"""

import math

from torch import Tensor
from torch.nn import functional as F  # noqa: N812

from coastlock_training.config import Config
from coastlock_training.domains import Batch
from coastlock_training.methods.adaptation import Adaptation
from coastlock_training.methods.base import Losses, Task, cross_entropies
from coastlock_training.methods.centroids import Centroids


def entropy_weights(logits: Tensor) -> Tensor:
    """1 + the binary entropy in bits, scaled to a mean of 1: no source is ever dropped whole."""
    weights = 1 + F.binary_cross_entropy_with_logits(
        logits, logits.sigmoid(), reduction="none"
    ) / math.log(2)
    return weights / weights.mean()


class Cdn(Adaptation):
    def __init__(self, config: Config, task: Task) -> None:
        super().__init__(config, task)
        self.centroids = Centroids(task.classes, self.network.shared.width, config.cdn.rate)
        self.origin = self.discriminators(1, 1)

    def losses(self, batch: Batch, progress: float) -> Losses:
        settings, features = self.config.cdn, self.network.shared(batch.inputs)
        guesses = self.classify(self.unaugmented(batch, features, self.labelled))
        labels = self.completed(batch, guesses.argmax(-1))
        self.centroids.update(features[:-1], labels[:-1])
        pull, push = self.centroids.pull_and_push(features, labels)
        each = cross_entropies(self.classify(features[:-1]), labels[:-1])
        losses = {
            "pull": self.strength(progress) * settings.pull * pull,
            "push": self.strength(progress) * settings.push * push,
        }
        if settings.weighting:
            origins = self.origin.on_all(features.detach())[0, ..., 0]
            sources, target = origins[:-1], origins[-1]
            losses["domain"] = (F.softplus(-sources).mean() + F.softplus(target).mean()) / 2
            each = each * entropy_weights(sources.detach())
        return {"class": each.mean(), **losses}
