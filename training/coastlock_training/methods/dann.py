"""Domain-adversarial training (Ganin et al.): one discriminator behind a gradient reversal."""

import torch
from torch import Tensor

from coastlock_training.config import Config
from coastlock_training.methods.adversary import PairwiseAdversary
from coastlock_training.methods.base import Task
from coastlock_training.methods.pooled import PooledAlignment


class Dann(PooledAlignment):
    def __init__(self, config: Config, task: Task) -> None:
        super().__init__(config, task)
        self.adversary = PairwiseAdversary(self, 2)

    def discrepancy(self, source: Tensor, pool: Tensor, progress: float) -> Tensor:
        sides = torch.stack([source, pool.repeat(self.labelled, 1)])
        return self.adversary.forward(sides, self.strength(progress))
