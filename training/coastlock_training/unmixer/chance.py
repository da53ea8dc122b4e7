"""Random numbers and smooth fields for a batch of scenes."""

from dataclasses import dataclass
from math import log

import torch
from torch import Tensor
from torch.nn.functional import interpolate


@dataclass(frozen=True)
class Chance:
    """Each draw is [scene, 1, 1, 1] unless it says otherwise, and broadcasts over [scene, path,
    range, azimuth]."""

    scenes: int
    grid: tuple[int, int]
    device: torch.device

    def uniform(self, low: float = 0, high: float = 1, count: int = 1) -> Tensor:
        return torch.empty(self.scenes, count, 1, 1, device=self.device).uniform_(low, high)

    def log_uniform(self, low: float, high: float, count: int = 1) -> Tensor:
        return self.uniform(log(low), log(high), count).exp()

    def normal(self, sigma: float = 1, count: int = 1) -> Tensor:
        return torch.empty(self.scenes, count, 1, 1, device=self.device).normal_(0, sigma)

    def at_times(self, odds: float, count: int = 1) -> Tensor:
        return self.uniform(count=count) < odds

    def sign(self) -> Tensor:
        return self.uniform(-1, 1).sign()

    def field(self, scale_cells: float, count: int = 1) -> Tensor:
        """[scene, count, range, azimuth], of about unit variance."""
        nodes = (int(size / scale_cells) + 2 for size in self.grid)
        values = torch.randn(self.scenes, count, *nodes, device=self.device)
        return 1.15 * interpolate(values, self.grid, mode="bicubic", align_corners=True)


def from_db(level_db: Tensor) -> Tensor:
    return (level_db * (log(10) / 10)).exp()
