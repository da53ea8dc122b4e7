"""Scores shared between samples that look alike.

A domain's classes form clusters in the input, even where a classifier learned in another domain
cuts through them. Letting each sample hear its neighbours moves the cut to the gaps between.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F  # noqa: N812

from coastlock_training.domains import Stream

_ANCHORS = 512
_COMPONENTS = 32
_NEAREST = 8
_RATE = 0.3


class Neighbours(nn.Module):
    """Each stream has anchors, a fixed sample of it, which remember the scores given near them."""

    centres: Tensor  # [stream, 1, input]
    axes: Tensor  # [stream, input, component]
    anchors: Tensor  # [stream, anchor, component]
    memory: Tensor  # [stream, anchor, class]

    def __init__(self, streams: Sequence[Stream], classes: int) -> None:
        super().__init__()
        # A neighbourhood must be smaller than a class. A small stream repeats its rows, which
        # narrows its own neighbourhoods and no other's.
        count = min(_ANCHORS, max(len(stream.rows) for stream in streams))
        self.nearest = max(1, min(_NEAREST, count // (4 * classes)))
        rng, samples = np.random.default_rng(0), []
        for stream in streams:
            rows = rng.choice(stream.rows, min(count, len(stream.rows)), replace=False)
            samples.append(stream.inputs(np.resize(rows, count)).flatten(1))
        inputs = torch.stack(samples)
        self.register_buffer("centres", inputs.mean(1, keepdim=True))
        components = min(_COMPONENTS, *inputs.shape[1:])
        self.register_buffer("axes", torch.pca_lowrank(inputs, components)[2])
        self.register_buffer("anchors", self._placed(inputs))
        self.register_buffer("memory", torch.zeros(len(streams), count, classes))

    def forward(self, inputs: Tensor, scores: Tensor, part: float) -> Tensor:
        """[stream, sample, class] scores, with this part of each taken from its nearest anchors."""
        likeness = self._placed(inputs) @ self.anchors.mT
        nearest = likeness.topk(self.nearest, sorted=False).indices
        links = torch.zeros_like(likeness).scatter_(-1, nearest, 1)
        scores = scores.lerp(links @ self.memory / self.nearest, part)
        heard = links.sum(1)[..., None]
        self.memory.lerp_(links.mT @ scores / heard.clamp(min=1), 1 - (1 - _RATE) ** heard)
        return scores

    def _placed(self, inputs: Tensor) -> Tensor:
        """Directions among the stream's own principal components, so its offset has no say."""
        return F.normalize((inputs.flatten(2) - self.centres) @ self.axes, dim=-1)
