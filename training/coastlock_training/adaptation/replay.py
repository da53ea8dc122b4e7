"""Fine-tuning on a site while replaying what the model knew.

L = CE(site) + CE(replay) + the domain loss + pseudo-labels on the unregistered cells. The targets
of the replay are mostly the old model's own probabilities: it learned from far more dwells than
can be replayed, and this way keeps that.
"""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F  # noqa: N812

from coastlock.dwell.types import UNKNOWN
from coastlock_training.config import Config
from coastlock_training.domains import Batch, Domain, Stream
from coastlock_training.loop import OnStep, fit
from coastlock_training.methods.base import Losses, Method, Task, class_loss
from coastlock_training.methods.pseudo_labels import confident
from coastlock_training.networks import Classifier
from coastlock_training.train import Trained
from coastlock_training.warm_start import inherit

_OLD_ANSWERS = 0.9  # of the replay's targets; its labels are the rest
_DOMAIN_WEIGHT = 0.05
_PSEUDO_WEIGHT = 0.1


class Replay(Method):
    """Batches hold the replay, then the site's labelled cells and its unlabelled ones, if any."""

    def __init__(self, config: Config, task: Task, start: Trained) -> None:
        super().__init__(config, task)
        self.old = deepcopy(start.network).requires_grad_(False)
        self.network, self.domains = _with_site(start, task)
        self.site = task.streams[-1].domain.name

    def losses(self, batch: Batch, progress: float) -> Losses:
        logits, weights = self.network(batch.inputs)
        logits = logits / self.network.temperature
        old_logits, old_weights = self.old(batch.inputs[0])
        answers = (old_logits / self.old.temperature).softmax(-1)
        truth = F.one_hot(batch.labels[0], self.task.classes).float()
        losses = {"replay": F.cross_entropy(logits[0], truth.lerp(answers, _OLD_ANSWERS))}
        if self.labelled > 1:
            losses["class"] = class_loss(logits[1:2], batch.labels[1:2])
        if self.labelled < len(logits):
            self.pseudo_labels = confident(logits[-1:])
            losses["pseudo"] = _PSEUDO_WEIGHT * class_loss(logits[-1:], self.pseudo_labels)
        if self.network.weighted:
            losses["domain"] = _DOMAIN_WEIGHT * self._domain_loss(weights, old_weights)
        return losses

    def _domain_loss(self, weights: Tensor, old_weights: Tensor) -> Tensor:
        """Replayed cells keep their domains, and the site's cells go to its own classifier."""
        logs = weights.clamp(min=1e-12).log()
        kept = (old_weights * logs[0, :, : old_weights.shape[-1]]).sum(-1).mean()
        return -kept - logs[1:, :, self.domains.index(self.site)].mean()


def fine_tune(
    start: Trained,
    replay: Domain,
    site: Domain,
    config: Config,
    on_step: OnStep | None = None,
) -> Trained:
    """The temperature stays, since the loss is taken through it."""
    unknown = np.asarray(site.labels) == UNKNOWN
    candidates = (
        Stream.of(replay),
        Stream(site, np.flatnonzero(~unknown), labelled=True),
        Stream(site, np.flatnonzero(unknown), labelled=False),
    )
    streams = [stream for stream in candidates if len(stream.rows)]
    if len(streams) == 1:  # no cell of these dwells is usable
        return start
    method = Replay(config, Task(start.front_end.shape, len(start.classes), streams), start)
    history = fit(method, streams, on_step=on_step)
    return replace(
        start,
        network=method.network,
        domains=method.domains,
        training={
            "config": {"method": "coastline", **config.model_dump(include={"seed", "schedule"})},
            "labelled": [replay.name, site.name],
            "cells": {domain.name: len(domain.inputs) for domain in (replay, site)},
            "last_step": dict(history[-1]),
            "torch": str(torch.__version__),
        },
        history=history,
    )


def _with_site(start: Trained, task: Task) -> tuple[Classifier, tuple[str, ...]]:
    """A copy that answers as before, with the site as a domain if it tells domains apart."""
    parent, site = start.network, task.streams[-1]
    if not parent.weighted or site.domain.name in start.domains:
        return deepcopy(parent), start.domains
    domains = (*start.domains, site.domain.name)
    count = len(domains)
    network = Classifier(parent.architecture, parent.shape, parent.classes, count, count, True)
    named = [replace(site, domain=replace(site.domain, name=name)) for name in domains]
    inherit(network, replace(task, streams=named), parent, start.domains)
    network.temperature.copy_(parent.temperature)
    return network, domains
