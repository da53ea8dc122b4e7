"""ResNet-50 (He et al., 2016), the backbone of the MSADGN paper's task on aerial scenes.

The weights carry timm's and torchvision's names, and they give the depth and the widths.
"""

import math
from collections.abc import Mapping
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F  # noqa: N812

from coastlock.errors import InputError

Weights = Mapping[str, Tensor]

_STAGES = 4


class _Unit(nn.Module):
    """A convolution and its batch normalisation, which keeps ImageNet's statistics.

    A batch's own statistics would let one domain's images change the answers on another's.
    """

    mean: Tensor
    variance: Tensor

    def __init__(self, weights: Weights, convolution: str, norm: str, stride: int = 1) -> None:
        super().__init__()
        self.stride = stride
        self.kernels = nn.Parameter(weights[f"{convolution}.weight"].clone())
        self.scale = nn.Parameter(weights[f"{norm}.weight"].clone())
        self.bias = nn.Parameter(weights[f"{norm}.bias"].clone())
        self.register_buffer("mean", weights[f"{norm}.running_mean"].clone())
        self.register_buffer("variance", weights[f"{norm}.running_var"].clone())

    def forward(self, x: Tensor) -> Tensor:
        x = F.conv2d(x, self.kernels, None, self.stride, self.kernels.shape[-1] // 2)
        return F.batch_norm(x, self.mean, self.variance, self.scale, self.bias)


class _Bottleneck(nn.Module):
    def __init__(self, weights: Weights, name: str, stride: int) -> None:
        super().__init__()
        self.narrow = _Unit(weights, f"{name}.conv1", f"{name}.bn1")
        self.spatial = _Unit(weights, f"{name}.conv2", f"{name}.bn2", stride)
        self.widen = _Unit(weights, f"{name}.conv3", f"{name}.bn3")
        self.shortcut: nn.Module = nn.Identity()
        if f"{name}.downsample.0.weight" in weights:
            self.shortcut = _Unit(weights, f"{name}.downsample.0", f"{name}.downsample.1", stride)

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(self.widen(self.spatial(self.narrow(x).relu()).relu()) + self.shortcut(x))


class ResNet(nn.Module):
    """[image, 1, (row, column, colour)] of square images to [image, 1, feature]."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        try:
            weights = load_file(path)
            self.stem = _Unit(weights, "conv1", "bn1", stride=2)
            blocks = [
                _Bottleneck(weights, f"layer{stage}.{index}", 2 if stage > 1 and not index else 1)
                for stage in range(1, _STAGES + 1)
                for index in range(len(weights))
                if not index or f"layer{stage}.{index}.conv1.weight" in weights
            ]
        except (SafetensorError, KeyError) as error:
            raise InputError(f"{path} is not a ResNet-50 in safetensors: {error}") from error
        self.blocks, self.width = nn.Sequential(*blocks), len(blocks[-1].widen.bias)

    def forward(self, pixels: Tensor) -> Tensor:
        side = math.isqrt(pixels.shape[-1] // 3)
        images = pixels.reshape(-1, side, side, 3).permute(0, 3, 1, 2)
        maps: Tensor = self.blocks(F.max_pool2d(self.stem(images).relu(), 3, 2, 1))
        # In units of their own size, so that the layers after them start as on any other input.
        return F.rms_norm(maps.mean((2, 3)), (self.width,))[:, None]
