"""Starting a network from a trained one whose domains may differ."""

import torch

from coastlock_training.methods.base import Task
from coastlock_training.networks import Classifier

_SAMPLE_CELLS = 2048


@torch.no_grad()
def inherit(network: Classifier, task: Task, parent: Classifier, names: tuple[str, ...]) -> None:
    """Copy the parent's weights. A new domain starts as the old one that is most like it."""
    streams = {stream.domain.name: stream for stream in task.streams}

    def likeness(name: str) -> torch.Tensor:
        rows = streams[name].rows
        sample = rows[:: 1 + len(rows) // _SAMPLE_CELLS]
        return parent.predict(streams[name].inputs(sample))[1].mean(0)

    donors = torch.tensor(
        [names.index(name) if name in names else likeness(name).argmax() for name in task.domains]
    )
    network.shared.load_state_dict(parent.shared.state_dict())
    # A single classifier comes from the last domain, which in adaptation is the target.
    heads = donors[-network.heads.count :].clamp(max=parent.heads.count - 1)
    network.heads.load_state_dict({k: v[heads] for k, v in parent.heads.state_dict().items()})
    if network.weighted and parent.weighted:
        network.weighted[0].load_state_dict(parent.weighted[0].state_dict())
        *hidden, (weight, bias) = parent.weighted[1].layers
        sharers = (donors == donors[:, None]).sum(1)
        last = weight[..., donors], bias[..., donors] - sharers.log()
        for into, layer in zip(network.weighted[1].layers, [*hidden, last], strict=True):
            into[0].copy_(layer[0])
            into[1].copy_(layer[1])
