"""Random changes to a spectrum that another receiver, dwell length or day could have made."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F  # noqa: N812

from coastlock_training.config import Augmentation

_SPECTRA = 2  # the Bragg front end's third channel is a list of powers, not a spectrum
_RIPPLE_TERMS = 8
_NEPERS = 3  # inputs are logarithms; a standard deviation of them is taken to be 13 dB


def augment(inputs: Tensor, limits: Augmentation) -> Tensor:
    """Change each [channel, bin] sample in its own way, and all of its spectra alike."""
    if limits == _NONE:
        return inputs
    if inputs.shape[-2] > _SPECTRA:
        changed = augment(inputs[..., :_SPECTRA, :], limits)
        return torch.cat([changed, inputs[..., _SPECTRA:, :]], dim=-2)
    x = inputs.flatten(0, -3)
    cells, _, bins = x.shape
    level = x[:: max(1, cells // 16)].std()

    def uniform(limit: float | Tensor, size: int = 1) -> Tensor:
        return x.new_empty(cells, 1, size).uniform_(-1, 1) * limit

    if limits.mirror:
        x = torch.where(uniform(1) > 0, x, x.flip(-1))
    if limits.shift_bins or limits.stretch:
        x = _warp(x, uniform(limits.shift_bins), 1 + uniform(limits.stretch))
    if limits.blur_bins:
        widths = uniform(limits.blur_bins).clamp(min=0.1)  # so half are left sharp
        x = _blur(x * (_NEPERS / level), widths, math.ceil(2.5 * limits.blur_bins)) * (
            level / _NEPERS
        )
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


def _blur(log_power: Tensor, widths_bins: Tensor, reach: int) -> Tensor:
    """A shorter dwell spreads each line's power, which is not to smooth its decibels."""
    cells = len(log_power)
    taps = torch.arange(-reach, reach + 1, device=log_power.device)
    kernels = (-0.5 * (taps / widths_bins) ** 2).softmax(-1)
    peak = log_power.amax(-1, keepdim=True)
    power = F.pad((log_power - peak).clamp(min=-60).exp(), (reach, reach), "replicate")
    spread = F.conv1d(power.transpose(0, 1), kernels, groups=cells).transpose(0, 1)
    return spread.log() + peak


_NONE = Augmentation()
