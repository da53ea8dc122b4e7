"""Random changes to a spectrum that another receiver, dwell length or day could have made."""

import torch
from torch import Tensor
from torch.nn import functional as F  # noqa: N812

from coastlock_training.config import Augmentation

_RIPPLE_TERMS = 8


def augment(inputs: Tensor, limits: Augmentation) -> Tensor:
    """Change each [channel, bin] sample in its own way, and all of its channels alike."""
    if limits == _NONE:
        return inputs
    x = inputs.flatten(0, -3)
    cells, _, bins = x.shape
    level = x[:: max(1, cells // 16)].std()

    def uniform(limit: float | Tensor, size: int = 1) -> Tensor:
        return x.new_empty(cells, 1, size).uniform_(-1, 1) * limit

    if limits.mirror:
        x = torch.where(uniform(1) > 0, x, x.flip(-1))
    if limits.shift or limits.stretch:
        x = _warp(x, uniform(limits.shift * bins), 1 + uniform(limits.stretch))
    if reach := round(limits.blur * bins / 2):
        smooth = F.avg_pool1d(F.pad(x, (reach, reach), "replicate"), 2 * reach + 1, stride=1)
        x = x.lerp(smooth, uniform(1).abs())
    if limits.contrast:
        x = x * (1 + uniform(limits.contrast))
    if limits.ripple:
        phase = torch.linspace(0, torch.pi, bins, device=x.device)
        waves = torch.cos(torch.arange(_RIPPLE_TERMS, device=x.device)[:, None] * phase)
        x = x + uniform(limits.ripple * level * (2 / _RIPPLE_TERMS) ** 0.5, _RIPPLE_TERMS) @ waves
    if limits.noise:
        x = x.addcmul(torch.randn_like(x), uniform(limits.noise * level))
    return x.reshape(inputs.shape)


def _warp(x: Tensor, shift_bins: Tensor, stretch: Tensor) -> Tensor:
    """Take the nearest bin: interpolating would smooth every sample that the network learns."""
    bins = x.shape[-1]
    middle = (bins - 1) / 2
    axis = torch.arange(bins, device=x.device) - middle
    source = torch.addcmul(shift_bins + (middle + 0.5), axis, stretch).clamp_(0, bins - 1)
    return x.gather(-1, source.long().expand_as(x))


_NONE = Augmentation()
