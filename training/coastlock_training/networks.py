"""The network that every method trains: extractors, classifiers and the domain weighting."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F  # noqa: N812

from coastlock.errors import InputError
from coastlock_training.config import Architecture, Layer
from coastlock_training.resnet import ResNet

_PREDICT_CELLS, _PREDICT_IMAGES = 1024, 32
_DENSE_SHARED = Layer(channels=64), Layer(channels=48)
_DENSE_WEIGHTED = (Layer(channels=16),)


def _gaussian(*shape: int, fan_in: int, gain: float = 2) -> nn.Parameter:
    return nn.Parameter(torch.randn(shape) * (gain / fan_in) ** 0.5)


class Convolution(nn.Module):
    """Conv1d, max pooling and ReLU on [cell, channel, 1, bin], kept channels-last for speed."""

    def __init__(self, layer: Layer, channels: int, bins: int) -> None:
        super().__init__()
        kernel = layer.kernel or bins + 2 * layer.padding
        self.layer, self.channels_in = layer, channels
        self.bins = ((bins + 2 * layer.padding - kernel) // layer.stride + 1) // layer.pool
        if self.bins < 1:
            raise InputError(f"network: the layer ({layer}) does not fit in its {bins} bins")
        self.is_dense = kernel == bins and not layer.padding
        window = kernel * channels
        self.weight = _gaussian(layer.channels, window, fan_in=window)  # [out, (tap, in)]
        self.bias = nn.Parameter(torch.zeros(layer.channels))

    @property
    def kernels(self) -> Tensor:
        """The weights as [out, in, 1, tap]."""
        return self.weight.view(len(self.weight), 1, -1, self.channels_in).permute(0, 3, 1, 2)

    def forward(self, x: Tensor) -> Tensor:
        if self.is_dense:
            return F.linear(_flat(x), self.weight, self.bias).relu()[..., None, None]
        x = F.conv2d(x, self.kernels, self.bias, (1, self.layer.stride), (0, self.layer.padding))
        return (F.max_pool2d(x, (1, self.layer.pool)) if self.layer.pool > 1 else x).relu()


def _flat(x: Tensor) -> Tensor:
    """[cell, (bin, channel)], which is how it lies in memory."""
    return x.permute(0, 2, 3, 1).flatten(1)


class Extractor(nn.Module):
    """[..., channel, bin] to [..., feature]."""

    def __init__(
        self, layers: Sequence[Layer], shape: tuple[int, int], backbone: Path | None = None
    ) -> None:
        super().__init__()
        self.backbone = ResNet(backbone) if backbone else None
        channels, bins = (1, self.backbone.width) if self.backbone else shape
        self.layers = []
        for index, layer in enumerate(layers):
            self.layers.append(Convolution(layer, channels, bins))
            self.add_module(str(index), self.layers[-1])
            channels, bins = layer.channels, self.layers[-1].bins
        self.channels, self.width = channels, channels * bins

    def forward(self, inputs: Tensor) -> Tensor:
        x = inputs.flatten(0, -3)
        x = (
            (self.backbone.forward(x) if self.backbone else x)
            .mT.contiguous()[:, None]
            .permute(0, 3, 1, 2)
        )
        for layer in self.layers:
            x = layer.forward(x)
        return _flat(x).reshape(*inputs.shape[:-2], self.width)


class Heads(nn.Module):
    """Several dense networks of one shape, run as batched matrix products."""

    def __init__(self, count: int, inputs: int, hidden: Sequence[int], outputs: int) -> None:
        super().__init__()
        self.count = count
        self.layers: list[tuple[Tensor, Tensor]] = []  # [head, in, out] and [head, 1, out]
        for index, (fan_in, fan_out) in enumerate(pairwise((inputs, *hidden, outputs))):
            gain = 2 if index < len(hidden) else 0.5
            weight = _gaussian(count, fan_in, fan_out, fan_in=fan_in, gain=gain)
            bias = nn.Parameter(torch.zeros(count, 1, fan_out))
            self.register_parameter(f"weight{index}", weight)
            self.register_parameter(f"bias{index}", bias)
            self.layers.append((weight, bias))

    def forward(self, x: Tensor) -> Tensor:
        """Each head on its own samples: [head, sample, feature] to [head, sample, output]."""
        for index, (weight, bias) in enumerate(self.layers):
            x = torch.baddbmm(bias, x.relu_() if index else x, weight)
        return x

    def on_all(self, x: Tensor) -> Tensor:
        """Every head on every sample: [..., feature] to [head, ..., output]."""
        outputs = self.forward(x.flatten(0, -2).expand(self.count, -1, -1))
        return outputs.view(self.count, *x.shape[:-1], -1)


class Classifier(nn.Module):
    """z = Σ w_k C_k(shared(x)) (Eq. 13), with w = softmax(C_w(weighted(x))) (Eq. 16).

    Methods without a domain classifier have fixed weights, and most of them a single C.
    """

    fixed_weights: Tensor
    temperature: Tensor

    def __init__(
        self,
        architecture: Architecture,
        shape: tuple[int, int],
        classes: int,
        domains: int,
        heads: int = 1,
        weighted: bool = False,
    ) -> None:
        super().__init__()
        self.architecture, self.shape, self.classes = architecture, shape, classes
        dense, bins = architecture.dense, shape[1]
        if architecture.shared and architecture.width > 1:
            raise InputError("`network.width` cannot apply where `network.shared` lists the layers")
        layers = architecture.shared or [
            layer.model_copy(update={"channels": architecture.width * layer.channels})
            for layer in (_DENSE_SHARED if dense else _shared_layers(bins))
        ]
        self.shared = Extractor(layers, shape, architecture.backbone)
        self.heads = Heads(heads, self.shared.width, architecture.head, classes)
        self.weighted: tuple[Extractor, Heads] | None = None
        if weighted:
            layers = architecture.weighted or (_DENSE_WEIGHTED if dense else _weighted_layers(bins))
            extractor = Extractor(layers, shape, architecture.backbone)
            self.weighted = (
                extractor,
                Heads(1, extractor.width, architecture.weighted_head, domains),
            )
            self.weighted_extractor, self.weighted_head = self.weighted
        self.register_buffer("fixed_weights", torch.full((domains,), 1 / domains))
        self.register_buffer("temperature", torch.ones(()))

    def domain_logits(self, inputs: Tensor) -> Tensor:
        if self.weighted is None:
            return self.fixed_weights.log().expand(*inputs.shape[:-2], -1)
        extractor, head = self.weighted
        return head.on_all(extractor(inputs)).squeeze(0)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Class logits before the temperature, and domain weights."""
        weights = self.domain_logits(inputs).softmax(-1)
        return mix(self.heads.on_all(self.shared(inputs)), weights), weights

    @torch.no_grad()
    def predict(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Class probabilities and domain weights, on the CPU, of any number of cells."""
        device = self.temperature.device
        size = _PREDICT_IMAGES if self.architecture.backbone else _PREDICT_CELLS
        chunks = [self(chunk.to(device).float()) for chunk in torch.split(inputs, size)]
        logits, weights = (torch.cat(parts) for parts in zip(*chunks, strict=True))
        return (logits / self.temperature).softmax(-1).cpu(), weights.cpu()


def mix(logits: Tensor, weights: Tensor) -> Tensor:
    """[head, ..., class] by [..., domain]. A single head stands for every domain."""
    return (logits * weights.movedim(-1, 0).unsqueeze(-1)).sum(0)


def _shared_layers(bins: int) -> list[Layer]:
    stride = max(1, round(bins / 128))
    kernel, layers = max(4 * stride, 7), []
    for channels, bins_left in ((16, 64), (16, 32), (24, 16), (32, 4)):
        padding = (kernel - stride + 1) // 2
        bins //= stride
        pool = max(bins // bins_left, 2 if bins >= 8 else 1)
        layers.append(
            Layer(channels=channels, kernel=kernel, stride=stride, padding=padding, pool=pool)
        )
        bins, kernel, stride = bins // pool, 3, 1
    return layers


def _weighted_layers(bins: int) -> list[Layer]:
    layers = []
    for channels, bins_left in ((4, 32), (8, 8), (8, 4), (8, 2)):
        stride = max(1, bins // bins_left)
        layers.append(Layer(channels=channels, kernel=stride, stride=stride))
        bins //= stride
    return layers
