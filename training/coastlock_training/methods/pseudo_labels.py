"""Labels for the unlabelled domains, from the classifier and from class prototypes."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F  # noqa: N812

from coastlock.dwell.types import UNKNOWN
from coastlock_training.config import PseudoLabelling
from coastlock_training.domains import Batch
from coastlock_training.methods.base import Task, class_means
from coastlock_training.methods.neighbours import Neighbours

FIXED_THRESHOLD = 0.4  # the dynamic one at p = 0
CONFIDENT = 0.9  # the rivals' threshold, which the paper leaves open
_OFFSET_RATE, _OFFSET_MEMORY = 0.02, 0.99


def dynamic_threshold(progress: float) -> float:
    """τ = sigmoid(10p) - 0.1 (Eq. 7)."""
    return 1 / (1 + math.exp(-10 * progress)) - 0.1


def above(scores: Tensor, threshold: float) -> Tensor:
    """The best class of [..., class] scores where it beats the threshold, else 255 (Eq. 2, 9)."""
    best, labels = scores.max(-1)
    return labels.masked_fill(best <= threshold, UNKNOWN)


def confident(logits: Tensor) -> Tensor:
    """The traditional pseudo-labels."""
    return above(logits.detach().softmax(-1), CONFIDENT)


def top_share(scores: Tensor, share: float) -> Tensor:
    """The best class for the clearest share of each class in each domain, else 255.

    Scores are [domain, sample, class]; a sample is as clear as its lead over the runner-up.
    """
    best, order = scores.topk(2)
    labels, lead = order[..., 0], best[..., 0] - best[..., 1]
    rivals = labels[..., None] == labels[:, None]
    ahead = (rivals & (lead[:, None] > lead[..., None])).sum(-1)
    return labels.masked_fill(ahead >= share * rivals.sum(-1), UNKNOWN)


class Prototypes(nn.Module):
    """M, the mean feature of each class (Eq. 3, 5, 6)."""

    means: Tensor

    def __init__(self, classes: int, width: int) -> None:
        super().__init__()
        self.register_buffer("means", torch.zeros(classes, width))

    def update(self, features: Tensor, labels: Tensor, remember: bool = True) -> None:
        """M ← ρ²M + (1 - ρ²)M_old with ρ = cos(M, M_old); a missing class keeps its row."""
        means, present = class_means(features, labels, len(self.means))
        rate = present.float()
        if remember:
            agreement = F.cosine_similarity(means, self.means)[:, None] ** 2
            rate = rate * agreement.where(self.means.any(1, keepdim=True), 1)
        self.means.lerp_(means, rate)

    def similarity(self, features: Tensor) -> Tensor:
        """ψ = cos(f, M) (Eq. 4): [..., feature] to [..., class]."""
        return F.normalize(features, dim=-1) @ F.normalize(self.means, dim=-1).T


class PseudoLabeller(nn.Module):
    """Φ = α softmax(C₁(f)) + (1 - α) cos(f, M) (Eq. 8), and the choice among its best classes."""

    prior: Tensor
    offsets: Tensor

    def __init__(self, settings: PseudoLabelling, task: Task, width: int) -> None:
        super().__init__()
        self.settings, self.labelled = settings, task.labelled
        self.prototypes = Prototypes(task.classes, width)
        unlabelled = len(task.streams) - task.labelled
        wanted = settings.neighbours and unlabelled
        self.neighbours = (
            Neighbours(task.streams[task.labelled :], task.classes) if wanted else None
        )
        self.register_buffer("prior", task.class_shares().mean(0))
        self.register_buffer("offsets", torch.zeros(unlabelled, 1, task.classes))

    def forward(
        self, batch: Batch, features: Tensor, probabilities: Tensor, progress: float
    ) -> Tensor:
        """Labels for the unlabelled streams, from every stream's features and their own φ."""
        settings, known = self.settings, self.labelled
        remember = settings.prototypes == "global"
        self.prototypes.update(features[:known], batch.labels[:known], remember)
        scores = self.prototypes.similarity(features[known:]).lerp(probabilities, settings.alpha)
        if self.neighbours is not None:
            scores = self.neighbours.forward(batch.clean[known:], scores, settings.neighbours)
        if settings.balance:
            scores = self._balanced(scores)
        if progress < settings.delay:
            return above(scores, math.inf)
        if settings.selection == "share":
            first, last = settings.shares
            since = (progress - settings.delay) / (1 - settings.delay)
            return top_share(scores, first + (last - first) * since)
        fixed = settings.selection == "fixed"
        return above(scores, FIXED_THRESHOLD if fixed else dynamic_threshold(progress))

    def _balanced(self, scores: Tensor) -> Tensor:
        """Raise the scores of a class that a domain is losing, lest its neighbour swallow it."""
        scores = scores + self.offsets
        shares = F.one_hot(scores.argmax(-1), len(self.prior)).float().mean(1, keepdim=True)
        limit = self.settings.balance
        self.offsets.mul_(_OFFSET_MEMORY)
        self.offsets.add_(self.prior - shares, alpha=_OFFSET_RATE * len(self.prior))
        self.offsets.clamp_(-limit, limit)
        return scores
