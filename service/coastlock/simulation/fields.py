"""The random quantities that the simulator is built from."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import ndimage

from coastlock.dwell.types import Doubles, Floats
from coastlock.earth.plane import Points


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def from_db(level_db: Doubles | Floats | float) -> Floats:
    return np.asarray(10 ** (np.asarray(level_db) / 10), np.float32)


def complex_noise(rng: Generator, shape: tuple[int, ...]) -> NDArray[np.complex64]:
    """Circular Gaussian samples of unit power."""
    pairs = rng.standard_normal((*shape, 2), np.float32) * np.float32(0.5**0.5)
    return pairs.view(np.complex64)[..., 0]


def phasor(phase_rad: Doubles | Floats) -> NDArray[np.complex64]:
    """exp(i phase), by the real functions, which numpy vectorises."""
    phase = np.asarray(phase_rad, np.float32)
    return np.stack([np.cos(phase), np.sin(phase)], axis=-1).view(np.complex64)[..., 0]


def smooth_field(rng: Generator, grid: tuple[int, ...], scale_cells: float) -> Doubles:
    """A Gaussian field of unit variance, alike over `scale_cells`; white where that is 0."""
    if scale_cells == 0:
        return rng.standard_normal(grid)
    reach = int(3 * scale_cells) + 1
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / scale_cells) ** 2)
    field = rng.standard_normal([size + 2 * reach for size in grid])
    for axis, size in enumerate(grid):
        smoothed = ndimage.correlate1d(field, kernel / np.linalg.norm(kernel), axis)
        field = smoothed.take(range(reach, reach + size), axis)
    return field


@dataclass(frozen=True)
class GroundField:
    """Like `smooth_field`, but with a value at every point of a plane: a sum of plane waves."""

    vectors: Points  # radians a km
    phases_rad: Doubles

    @classmethod
    def draw(cls, rng: Generator, scale_km: float, waves: int = 16) -> Self:
        vectors = complex_noise(rng, (waves,)).astype(complex) / scale_km
        return cls(vectors, rng.uniform(0, 2 * np.pi, waves))

    def at(self, points: Points) -> Doubles:
        phase = (points[..., None] * self.vectors.conj()).real + self.phases_rad
        return np.asarray(np.cos(phase.astype(np.float32)).sum(-1) * (2 / len(self.vectors)) ** 0.5)
