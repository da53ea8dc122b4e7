"""The temperature that makes confidence mean what it says."""

from collections.abc import Sequence

import numpy as np
import torch
from pydantic import JsonValue
from torch import Tensor
from torch.nn import functional as F  # noqa: N812

from coastlock.results.scores import score
from coastlock_training.domains import Stream
from coastlock_training.networks import Classifier


def calibrate(
    network: Classifier, checks: Sequence[Stream], classes: tuple[str, ...]
) -> dict[str, JsonValue]:
    """Set the temperature from the held-out `checks`, and give the manifest's scores on them.

    The dwells are dealt into halves, and each is scored at the temperature fitted on the other.
    A single dwell gives no calibration error. No other score depends on the temperature.
    """
    checks = [stream for stream in checks if stream.labelled and len(stream.rows)]
    if not checks:
        return {}
    network.temperature.fill_(1)
    probabilities = network.predict(torch.cat([each.inputs(each.rows) for each in checks]))[0]
    labels = torch.cat([each.labels(each.rows) for each in checks])
    groups = np.concatenate([each.domain.groups(each.rows) for each in checks])
    odd = torch.from_numpy(np.unique(groups, return_inverse=True)[1] % 2 == 1)
    confidence, answers = probabilities.max(-1)
    for half in (odd, ~odd) if odd.any() else ():
        temperature = fit_temperature(probabilities[~half], labels[~half])
        confidence[half] = (probabilities[half].log() / temperature).softmax(-1).amax(-1)
    network.temperature.fill_(fit_temperature(probabilities, labels))
    scores = score(labels.numpy(), answers.numpy(), confidence.numpy(), classes)
    left_out = {"confusion"} if odd.any() else {"confusion", "calibration_error"}
    return {"held_out": scores.model_dump(mode="json", exclude=left_out)}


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
