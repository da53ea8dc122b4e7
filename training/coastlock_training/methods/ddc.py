"""Deep domain confusion (Tzeng et al.): 0.25 λ ‖mean(source) - mean(target)‖².

The distance is in units of the features' variance, or shrinking them would be the easiest way.
"""

import torch
from torch import Tensor

from coastlock_training.methods.pooled import PooledAlignment

_WEIGHT = 0.25


class Ddc(PooledAlignment):
    def discrepancy(self, source: Tensor, pool: Tensor, progress: float) -> Tensor:
        both = torch.cat([source, pool])
        variance = (both - both.mean(0)).square().mean(0).sum() + 1e-12
        return (
            _WEIGHT
            * self.strength(progress)
            * (source.mean(0) - pool.mean(0)).square().sum()
            / variance
        )
