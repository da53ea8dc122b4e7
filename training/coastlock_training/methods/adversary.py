"""Domain discriminators behind a gradient reversal (MSADGN's Eq. 10 to 12)."""

from itertools import combinations

import torch
from torch import Tensor, nn
from torch.nn import functional as F  # noqa: N812

from coastlock_training.methods.base import Method, cross_entropies


def reverse_gradient(x: Tensor, strength: float) -> Tensor:
    """The identity, whose gradient is -strength."""
    x = x.view_as(x)
    if x.requires_grad:
        x.register_hook(lambda gradient: -strength * gradient)  # type: ignore[no-untyped-call]
    return x


class PairwiseAdversary(nn.Module):
    """A binary discriminator for each of the K(K-1)/2 pairs of domains."""

    members: Tensor

    def __init__(self, method: Method, domains: int) -> None:
        super().__init__()
        pairs = torch.tensor(list(combinations(range(domains), 2)))
        self.heads = method.discriminators(len(pairs), 1)
        self.register_buffer("members", F.one_hot(pairs.flatten(), domains).float())

    def forward(self, features: Tensor, strength: float) -> Tensor:
        """The mean cross-entropy on [domain, sample, feature]; a pair's first domain is 1."""
        _, samples, width = features.shape
        paired = self.members @ reverse_gradient(features, strength).flatten(1)
        logits = self.heads(paired.view(-1, 2 * samples, width)).view(-1, 2, samples)
        return F.softplus(logits * logits.new_tensor([[-1], [1]])).mean()


class SingleAdversary(nn.Module):
    """One discriminator with a class for each domain."""

    def __init__(self, method: Method, domains: int) -> None:
        super().__init__()
        self.heads = method.discriminators(1, domains)

    def forward(self, features: Tensor, strength: float) -> Tensor:
        logits = self.heads.on_all(reverse_gradient(features, strength)).squeeze(0)
        return cross_entropies(logits, domain_labels(features)).mean()


def domain_labels(x: Tensor) -> Tensor:
    """[domain, sample], for anything of shape [domain, sample, ...]."""
    return torch.arange(len(x), device=x.device)[:, None].expand(x.shape[:2])
