"""Deep adaptation network (Long et al.): λ MMD² under the mean of five Gaussian kernels."""

import torch
from torch import Tensor

from coastlock_training.methods.base import squared_distances
from coastlock_training.methods.pooled import PooledAlignment

_BANDWIDTHS = (0.25, 0.5, 1, 2, 4)  # in mean squared distances of the batch


class Dan(PooledAlignment):
    def discrepancy(self, source: Tensor, pool: Tensor, progress: float) -> Tensor:
        both = torch.cat([source, pool])
        distances = squared_distances(both, both)
        widths = both.new_tensor(_BANDWIDTHS)[:, None, None] * (distances.detach().mean() + 1e-12)
        kernel = torch.exp(distances / -widths).mean(0)
        signs = both.new_full((len(both),), 1 / len(source))
        signs[len(source) :] = -1 / len(pool)
        return self.strength(progress) * signs @ kernel @ signs
