"""The library of equivalent height against group range, by which the matcher knows the physics.

`learn_curves` traces it through thousands of profiles. It holds the steep rise towards the skip
distance and the step from F2 to F1, each with the focusing that goes with it.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from coastlock.dwell.types import Doubles, Floats

FILE = Path(__file__).with_name("curves.npz")
RANGES_KM = np.arange(600.0, 4201, 30)

_STRAY_KM = 8.0
_STEPS = {"height_km": 0.25, "power_db": 0.5, "skip_km": 1, "carrier_hz": 1e5, "ledge": 1}


@dataclass(frozen=True)
class Stepped:
    """A table that stays in whole steps, at half the memory, and is indexed like its floats."""

    steps: NDArray[np.int16]
    step: float

    def __getitem__(self, index: Any) -> Floats:
        return np.asarray(self.steps[index] * np.float32(self.step))


@dataclass(frozen=True)
class Library:
    """Beyond a ray's reach its curves stay level."""

    height_km: Floats | Stepped  # [curve, RANGES_KM]
    power_db: Floats | Stepped  # [curve, RANGES_KM]
    skip_km: Floats  # [curve]: the shortest group range
    carrier_hz: Floats  # [curve]
    ledge: Floats  # [curve]: 1 if its profile has one, else 0

    @classmethod
    def of(cls, height_km: Doubles, power_db: Doubles, *rest: Doubles) -> Self:
        """From curves that are NaN where no ray arrives."""
        from scipy.ndimage import gaussian_filter1d, median_filter

        filled = [
            [np.interp(RANGES_KM, RANGES_KM[~np.isnan(row)], row[~np.isnan(row)]) for row in rows]
            for rows in (height_km, power_db)
        ]
        # A branch that is the strongest over only a few cells is seldom so in a real dwell.
        usual_km = median_filter(filled[0], (1, 7), mode="nearest")
        filled[0] = list(np.where(np.abs(usual_km - filled[0]) > _STRAY_KM, usual_km, filled[0]))
        # Tilts put a focus at another range in each beam, and so blur it.
        filled[1] = 10 * np.log10(gaussian_filter1d(10 ** (np.array(filled[1]) / 10), 0.8))
        return cls(*(np.array(values, np.float32) for values in (*filled, *rest)))

    @staticmethod
    def save(libraries: Mapping[str, "Library"], path: Path) -> None:
        """As whole steps, each less the one before it, which compress well."""
        arrays = {
            f"{leg} {name}": np.diff(np.rint(values / _STEPS[name]), prepend=0).astype(np.int16)
            for leg, library in libraries.items()
            for name, values in vars(library).items()
        }
        np.savez_compressed(path, allow_pickle=False, **arrays)

    @classmethod
    @cache
    def load(cls, leg: str, path: Path = FILE) -> Self:
        """The curves of the leg `F` or `F-high`."""
        with np.load(path) as file:
            heights, powers, *rest = (
                Stepped(file[f"{leg} {name}"].cumsum(-1, np.int16), step)
                for name, step in _STEPS.items()
            )
        return cls(heights, powers, *(values[:] for values in rest))
