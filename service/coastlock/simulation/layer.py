"""The shape of the reflecting layer, which is what misplaces a dwell's cells."""

from dataclasses import dataclass

import numpy as np

from coastlock.dwell.types import Doubles
from coastlock.earth.plane import Points, turn


@dataclass(frozen=True)
class Wave:
    """A travelling disturbance, as it maps onto the ground."""

    height_km: float
    sideways_km: float
    wavelength_km: float
    heading_deg: float  # from the look direction
    phase: float


@dataclass(frozen=True)
class Layer:
    """How the true layer departs from the operator's. The default departs in nothing.

    Slopes are km per 1,000 km of ground, and the bow is km at 1,000 km from the dwell's centre.
    """

    extra_height_km: float = 0.0
    sideways_km: float = 0.0  # a tilt's push, clockwise; one degree gives 11 to 16 km
    height_slope: float = 0.0  # along range
    height_cross_slope: float = 0.0
    height_bow: float = 0.0
    sideways_slope: float = 0.0
    waves: tuple[Wave, ...] = ()

    def departure(self, points: Points) -> tuple[Doubles, Doubles]:
        """Extra height and sideways push at points given in km from the dwell's centre."""
        along, across = points.real / 1000, points.imag / 1000
        height = self.extra_height_km + self.height_slope * along + self.height_bow * along**2
        height = height + self.height_cross_slope * across
        sideways = self.sideways_km + self.sideways_slope * along
        for wave in self.waves:
            travelled_km = (points * turn(-wave.heading_deg)).real
            phase = 2 * np.pi * travelled_km / wave.wavelength_km + wave.phase
            height = height + wave.height_km * np.sin(phase)
            sideways = sideways + wave.sideways_km * np.cos(phase)
        return height, sideways


def draw_layer(rng: np.random.Generator, wave_height_km: float = 2.5) -> Layer:
    """A layer up to 60 km off, tilted, sloping, bowed, and crossed by two waves."""
    waves = tuple(
        Wave(
            height_km=rng.uniform(0, wave_height_km),
            sideways_km=rng.uniform(0, wave_height_km / 4),
            wavelength_km=rng.uniform(250, 1200),
            heading_deg=rng.uniform(0, 360),
            phase=rng.uniform(0, 2 * np.pi),
        )
        for _ in range(2)
    )
    return Layer(
        extra_height_km=rng.uniform(-60, 60),
        sideways_km=rng.normal(0, 12),
        height_slope=rng.normal(0, 12),
        height_cross_slope=rng.normal(0, 4),
        height_bow=rng.normal(0, 4),
        sideways_slope=rng.normal(0, 2),
        waves=waves,
    )
