"""A ledge in the F region's underside, where the density rises slowly but does not peak.

Ionograms often show one, as an F1 trace with no cusp. The reference ionosphere has either a full F1
layer or none. Rays that turn just above a ledge are delayed in it, so the equivalent height climbs
with range, and then falls smoothly as they sink into it.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from coastlock.dwell.types import Doubles

_ABOVE_E_KM = 115.0


@dataclass(frozen=True)
class Ledge:
    """A slab of the profile, stretched upwards and downwards."""

    level: float  # the density at the slab's top, over the F2 peak's
    slab_km: float
    stretch_km: float
    downwards: float  # the share of the stretch

    @classmethod
    def draw(cls, rng: Generator) -> Self:
        level, slab_km, stretch, downwards = rng.uniform([0.25, 25, 0.7, 0], [0.65, 90, 2.5, 1])
        return cls(level, slab_km, min(stretch * slab_km, 110), downwards)

    def cut_into(self, height_km: Doubles, density: Doubles) -> Doubles:
        """Profiles [..., height] at evenly spaced heights, with this ledge."""
        step_km = height_km[1] - height_km[0]
        # Counted softly, so that the top moves smoothly from place to place.
        rising = np.maximum.accumulate(density / density.max(axis=-1, keepdims=True), axis=-1)
        tops_km = height_km[0] + step_km * ((self.level - rising) / 0.1 + 0.5).clip(0, 1).sum(-1)
        cut = np.empty(density.shape)
        for place in np.ndindex(density.shape[:-1]):
            top_km = max(tops_km[place], _ABOVE_E_KM + 25)
            room_km = max(top_km - self.slab_km - _ABOVE_E_KM, 1)
            down_km = min(self.downwards * self.stretch_km, 0.7 * room_km)
            moves_km = 0, -down_km, self.stretch_km - down_km
            moved_km = np.interp(height_km, (_ABOVE_E_KM, _ABOVE_E_KM + room_km, top_km), moves_km)
            cut[place] = np.interp(height_km, height_km + moved_km, density[place])
        return cut
