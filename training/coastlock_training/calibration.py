"""The temperature that makes confidence mean what it says."""

import torch
from torch import Tensor
from torch.nn import functional as F  # noqa: N812


def fit_temperature(probabilities: Tensor, labels: Tensor) -> float:
    """The T that gives softmax(log p / T) the least cross-entropy on held-out cells.

    The labels are smoothed by 1/(n + 2), as Platt did: n right answers do not prove certainty,
    and without it they would drive T to zero.
    """
    logits = probabilities.clamp(min=1e-30).log()
    candidates = torch.logspace(-2, 3, 121, base=2)
    smoothing = 1 / (len(labels) + 2)
    losses = [F.cross_entropy(logits / t, labels, label_smoothing=smoothing) for t in candidates]
    return candidates[torch.stack(losses).argmin()].item()
