"""Two ways that an echo may come by together, and how their shares change along range.

A *blend* is a division of the echo among the low way, the mixed paths and the high way.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from coastlock.dwell.types import Doubles, Mask

LOW, MIXED, HIGH = range(3)

_NEIGHBOURS = 0.15, 0.3  # how far apart the roots of two blends' shares lie: along, and across
_STRAY_SECTOR = 0.1  # the chance that a sector's blend has nothing to do with its neighbour's


@dataclass(frozen=True)
class Pair:
    """The low way lands farther out, and sinks below the horizon first."""

    names: tuple[str, ...]  # the low way, the high way, and any mixed paths
    table: Doubles  # [blend, 4]: its three shares, and its odds. The first is the high way alone.
    horizon_km: tuple[float, float]  # where the low way may first end, and where it mostly has
    skip_km: float  # the high way sets in no farther into a dwell
    low_sigmas_km: tuple[float, float, float]  # of the low way's height, its push, and its waves

    @property
    def mixes(self) -> bool:
        return len(self.names) > 2

    @cached_property
    def blends(self) -> Doubles:
        """[way, blend]."""
        return np.ascontiguousarray(self.table[:, :3].T)

    @cached_property
    def is_passing(self) -> Mask:
        """The blends that last only from one mode's edge to the next's."""
        low, mixed, high = self.blends
        return np.asarray((mixed > 0.5) & (low * high == 0))

    @cached_property
    def chances(self) -> Doubles:
        return np.asarray(self.table[:, 3] / self.table[:, 3].sum())

    @cached_property
    def changes(self) -> Doubles:
        """[kind, from, to]: a drift, the high way's onset, the low way's end, and any leap.

        The drift's rows sum to 0.
        """
        (low, mixed, high), chances = self.blends, self.chances
        drift = self._likeness(_NEIGHBOURS[0]) * np.sqrt(chances / chances[:, None])
        drift -= np.diag(drift.sum(axis=1))
        gains = high + mixed / 2 > (high + mixed / 2)[:, None] + 0.1
        # The mixed paths' longer leg lets them set in a little before the high way does.
        onset = gains * np.sqrt(chances) * (1.0 * (high > 0) + (low == 1)[:, None])
        onset *= np.where(high == 0, 1, 0.1)[:, None] / onset.sum(axis=1, keepdims=True).clip(1e-9)
        end = (low == 0) * (high > high[:, None] - 0.2) * np.sqrt(chances) * (high < 1)[:, None]
        end[:, 0] *= 2
        end /= end.sum(axis=1, keepdims=True).clip(1e-9)
        return np.array([drift, onset, end, np.broadcast_to(chances, drift.shape)])

    @cached_property
    def across(self) -> Doubles:
        """[from, to]: from one sector to the next."""
        near = self._likeness(_NEIGHBOURS[1]) + 3 * np.eye(len(self.table))
        near /= near.sum(axis=1, keepdims=True)
        return np.asarray((1 - _STRAY_SECTOR) * near + _STRAY_SECTOR / len(near))

    def _likeness(self, width: float) -> Doubles:
        roots = np.sqrt(self.table[:, :3])
        return np.asarray(np.exp(-np.square(roots - roots[:, None]).sum(axis=2) / (2 * width**2)))


# Each leg goes by E with some chance p, and else by F. Past a mode's edge, or where its shift
# takes it out of the lines' bands, only the others are left.
_BY_E = 0.03, 0.07, 0.13, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.88, 0.95
E_AND_F = Pair(
    ("E", "F", "EF", "FE"),
    np.array(
        [
            (0, 0, 1, 25),
            (1, 0, 0, 6),
            *((p**2, 2 * p * (1 - p), (1 - p) ** 2, 4) for p in _BY_E),
            *((e, 1 - e, 0, 0.7) for e in (0.15, 0.4, 0.7)),
            *((0, 1 - f, f, 0.7) for f in (0, 0.4, 0.65)),
            *((e, 0, 1 - e, 0.5) for e in (0.15, 0.38, 0.62, 0.85)),
        ]
    ),
    horizon_km=(1800.0, 2300.0),
    skip_km=450.0,
    low_sigmas_km=(9.0, 2.0, 1.5),
)
ONE_AND_TWO_HOPS = Pair(
    ("F", "2F"),
    np.array(
        [(0, 0, 1, 8), (1, 0, 0, 3), *((f, 0, 1 - f, 1) for f in (0.03, 0.1, 0.22, 0.4, 0.6, 0.8))]
    ),
    horizon_km=(2700.0, 3700.0),
    skip_km=600.0,
    low_sigmas_km=(16.0, 7.0, 3.0),
)
