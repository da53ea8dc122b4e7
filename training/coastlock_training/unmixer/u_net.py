"""The layers of the unmixer. All take [scene, channel, range, azimuth]."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, conv2d, interpolate, relu

Stride = tuple[int, int]


class Conv(nn.Module):
    """Its weight is a matrix, as Muon needs."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        size: Stride = (1, 1),
        gain: float = 1.0,
        step: bool = False,
    ) -> None:
        super().__init__()
        self.shape, count = (outputs, *size, inputs), size[0] * size[1] * inputs
        self.stride, self.padding = (
            (size, (0, 0)) if step else ((1, 1), (size[0] // 2, size[1] // 2))
        )
        self.weight = nn.Parameter(gain * torch.randn(outputs, count) / count**0.5)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, x: Tensor) -> Tensor:
        weight = self.weight.view(self.shape).permute(0, 3, 1, 2)
        return conv2d(x, weight, self.bias, self.stride, self.padding)


class Block(nn.Module):
    def __init__(self, width: int, inner: int) -> None:
        super().__init__()
        self.spread, self.mix = Conv(width, inner, (3, 3), 1.4), Conv(inner, width, gain=0.4)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.mix(relu(self.spread(x)))  # type: ignore[no-any-return]


class Context(nn.Module):
    """Tells each place of its whole range, where edges run, and of the whole dwell."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.seen, self.whole = Conv(width, width, gain=1.4), Conv(width, width, gain=0.7)
        self.row, self.mix = Conv(width, width, (5, 1)), Conv(width, width, gain=0.4)

    def forward(self, x: Tensor, valid: Tensor) -> Tensor:
        row, count = (relu(self.seen(x)) * valid).mean(3, True), valid.mean(3, True)
        whole = row.mean(2, True) / (count.mean(2, True) + 0.01)
        told = self.mix(relu(self.row(row / (count + 0.01)) + self.whole(whole)))
        return x + told  # type: ignore[no-any-return]


class Levels(nn.Module):
    """A U-Net from one level down. Each level is its width, and its blocks down and up."""

    def __init__(self, levels: Sequence[tuple[int, int, int]], strides: Sequence[Stride]) -> None:
        super().__init__()
        widths, self.strides = [width for width, *_ in levels], strides
        self.down, self.up = (
            nn.ModuleList(
                nn.Sequential(*(Block(width, width) for _ in range(blocks[way])))
                for width, *blocks in levels
            )
            for way in (0, 1)
        )
        steps = list(zip(pairwise(widths), strides, strict=True))
        self.shrink = nn.ModuleList(Conv(a, b, stride, step=True) for (a, b), stride in steps)
        self.grow = nn.ModuleList(Conv(b, a, gain=0.7) for (a, b), _ in steps)
        self.context = nn.ModuleList(Context(width) for width in widths[-2:])

    def forward(self, x: Tensor, valid: Tensor, level: int = 0, *added: Tensor) -> Tensor:
        """`added` joins the third level."""
        x = self.down[level](x + added[0] if added and level == 2 else x)
        if (from_last := level - len(self.strides) - 1) >= -2:
            x = self.context[from_last](x, valid)
        if level < len(self.strides):
            stride = self.strides[level]
            below = self(self.shrink[level](x), avg_pool2d(valid, stride), level + 1, *added)
            x = x + finer(self.grow[level](below), stride)
        return self.up[level](x)  # type: ignore[no-any-return]


def finer(x: Tensor, stride: Stride) -> Tensor:
    return interpolate(x, scale_factor=(float(stride[0]), float(stride[1])))
