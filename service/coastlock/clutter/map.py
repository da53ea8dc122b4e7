"""What is known of each cell: once a front end has prepared it, and once it is classified."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from coastlock.dwell.types import UNKNOWN, Floats, Labels, Mask
from coastlock.system.compiled import Floats3, Mask2, kernel

_Value = TypeVar("_Value", bound=np.generic)
_MANY_CELLS = 0.1


@dataclass(frozen=True)
class Echoes:
    """Each cell's spectral lines as measured, without the network; all [range, azimuth].

    Powers are linear, on one arbitrary scale for the dwell, and include the noise under the line.
    """

    land: Floats  # the line at the ionospheric shift
    sea: Floats  # both Bragg lines
    noise: Floats  # the noise in a band as wide as one line's
    shift_hz: Floats

    def above_noise(self, ratio: float) -> Mask:
        """Where the three lines together have over `ratio` times the noise's power."""
        return self.sea + self.land > ratio * self.noise

    @classmethod
    def of_strongest(cls, modes: Sequence[Self | None], strongest: Labels) -> Self:
        """Each cell's lines in the mode that `strongest` names."""
        columns = ([getattr(mode, field.name) for mode in modes] for field in fields(cls))
        return cls(*(of_strongest(column, strongest) for column in columns))


@dataclass(frozen=True)
class Separation:
    """How the echo of a dwell divides among the modes that differ enough in Doppler."""

    shares: Floats  # [mode, range, azimuth]; 0 where a mode does not reach
    strongest: Labels  # [range, azimuth]
    # [range, azimuth]; true where the echo is seen to hold other ground that has no mode of its own
    overlap: Mask

    def within(self, usable: Mask) -> Self:
        """With no shares and no overlap in the other cells."""
        return replace(self, shares=self.shares * usable, overlap=self.overlap & usable)


@dataclass(frozen=True)
class Prepared:
    """What a front end hands to the network, for each cell's strongest mode."""

    inputs: Floats  # [cell, channel, bin], cells in row-major order, always finite
    usable: Mask  # [range, azimuth]; false where a cell holds no clutter
    echoes: Echoes | None = None
    land_line_notched: bool = False
    separated: tuple["Prepared", ...] = ()  # each mode by itself, where there are several
    separation: Separation | None = None  # from a front end that looks for modes
    unseen_share: float = 0.0  # of the cells: blank, or with samples missing where the lines are
    by_consensus: bool = False  # whether the cells' answers are to be weighed by each other
    in_doubt: bool = False  # the carrier or the axis may be wrong, or the cells no neighbours
    garbled: bool = False  # the carrier or the axis is so likely to be wrong that no cell is usable
    smeared: bool = False  # there is power between the lines, and no interference to explain it


@dataclass(frozen=True)
class ClutterMap:
    """The map of each cell's strongest mode.

    Cells that are not usable have equal probabilities, no confidence and the label 255.
    """

    classes: tuple[str, ...]
    domains: tuple[str, ...]
    probabilities: Floats  # [range, azimuth, class]
    domain_weights: Floats  # [range, azimuth, domain]
    usable: Mask  # [range, azimuth]
    echoes: Echoes | None = None  # from the Bragg front end only
    land_line_notched: bool = False
    separated: tuple["ClutterMap", ...] = ()  # as in `Prepared`; read them as `modes`
    separation: Separation | None = None
    unseen_share: float = 0.0  # of the cells: blank, or with samples missing where the lines are
    garbled: bool = False  # by the channel, so that cells in doubt are not usable

    @property
    def modes(self) -> tuple["ClutterMap", ...]:
        """A map for each mode that can be told apart in Doppler, strongest first.

        A mode's cells are usable where it reaches. Paths to the same ground count as one mode.
        """
        return self.separated or (self,)

    @property
    def shares(self) -> Floats:
        """[mode, range, azimuth]: each mode's share of the echo, if all ground scattered alike."""
        if self.separation is None:
            return self.usable[None].astype(np.float32)
        return self.separation.shares

    @property
    def strongest(self) -> Labels:
        """[range, azimuth]: an index into `modes`, or 255 where the cell is not usable."""
        index = np.uint8(0) if self.separation is None else self.separation.strongest
        return np.where(self.usable, index, np.uint8(UNKNOWN))

    @property
    def overlap(self) -> Mask:
        """[range, azimuth]: where modes are seen to overlap that cannot be told apart.

        False proves nothing: two modes with one shift look like one.
        """
        return np.zeros_like(self.usable) if self.separation is None else self.separation.overlap

    @cached_property
    def labels(self) -> Labels:
        return self._likeliest[0]

    @cached_property
    def confidence(self) -> Floats:
        return self._likeliest[1]

    @cached_property
    def _likeliest(self) -> tuple[Labels, Floats]:
        return _likeliest(self.probabilities, self.usable)

    @cached_property
    def mean_domain_weights(self) -> dict[str, float]:
        """Over the usable cells, or over all where none is."""
        cells = (self.usable if self.usable.any() else ~self.usable).ravel().astype(np.float32)
        means = cells @ self.domain_weights.reshape(len(cells), -1) / cells.sum()
        return dict(zip(self.domains, means.tolist(), strict=True))

    @property
    def warnings(self) -> list[str]:
        found = []
        if self.land_line_notched:
            found.append(
                "a notch covers zero Doppler, where the land line lies: "
                "land may read as unknown, and boundary as sea"
            )
        if self.unseen_share >= _MANY_CELLS:
            found.append(
                f"{self.unseen_share:.0%} of the cells are unknown because they are blank, "
                "or samples are missing where their clutter would be"
            )
        if self.garbled:
            found.append(
                "the clutter's lines are split or spread beyond recognition, `carrier_hz` or the "
                "Doppler axis is wrong, or adjacent cells are not neighbours on the ground: "
                "cells in doubt are unknown"
            )
        if not self.usable.any():
            found.append("no cell holds usable clutter")
        return found


def of_strongest(modes: Sequence[NDArray[_Value]], strongest: Labels) -> NDArray[_Value]:
    """Each cell's values from the array of its strongest mode. All begin with the cells' axes."""
    chosen = modes[0].copy()
    for index, values in enumerate(modes[1:], start=1):
        cells = np.nonzero(strongest == index)
        chosen[cells] = values[cells]
    return chosen


@kernel
def _likeliest(probabilities: Floats3, usable: Mask2) -> tuple[Labels, Floats]:
    """Each cell's class and its probability. Numpy reduces slowly along so short an axis."""
    labels, highest = np.full(usable.shape, UNKNOWN, np.uint8), np.zeros(usable.shape, np.float32)
    for row in range(len(usable)):
        for beam in range(usable.shape[1]):
            for label in range(probabilities.shape[2] if usable[row, beam] else 0):
                if probabilities[row, beam, label] > highest[row, beam] or label == 0:
                    labels[row, beam], highest[row, beam] = label, probabilities[row, beam, label]
    return labels, highest
