"""Running class centroids, and the losses that gather features around them."""

import torch
from torch import Tensor, nn

from coastlock_training.methods.base import class_means, squared_distances


class Centroids(nn.Module):
    means: Tensor

    def __init__(self, classes: int, width: int, rate: float) -> None:
        super().__init__()
        self.rate = rate
        self.register_buffer("means", torch.zeros(classes, width))

    @torch.no_grad()
    def update(self, features: Tensor, labels: Tensor) -> None:
        """Move towards the batch's class means; a class seen for the first time starts there."""
        means, present = class_means(features, labels, len(self.means))
        self.means.lerp_(
            means, present * torch.where(self.means.any(1, keepdim=True), self.rate, 1)
        )

    def pull_and_push(self, features: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """Means over the labelled samples of d²(own), and of d²(own) / (d²(own) + d²(rival)).

        The rival is the nearest other centroid. That ratio lies between 0 and 1, so unlike a
        negative distance it cannot be lowered without end by inflating the features.
        """
        distances = squared_distances(features.flatten(0, -2), self.means)
        is_own = labels.reshape(-1, 1) == torch.arange(len(self.means), device=labels.device)
        own = (distances * is_own).sum(1)
        rival = distances.masked_fill(is_own, torch.inf).amin(1)
        count = is_own.sum().clamp(min=1)
        return own.sum() / count, (own / (own + rival + 1e-12)).sum() / count
