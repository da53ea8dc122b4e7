"""What is known of each cell: once a front end has prepared it, and once it is classified."""

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from coastlock.dwell.types import UNKNOWN, Floats, Labels, Mask


@dataclass(frozen=True)
class Echoes:
    """Each cell's spectral lines as measured, without the network; all [range, azimuth].

    Powers are linear, on one arbitrary scale for the dwell, and include the noise under the line.
    """

    land: Floats  # the line at the ionospheric shift
    sea: Floats  # both Bragg lines
    noise: Floats  # the noise in a band as wide as one line's
    shift_hz: Floats


@dataclass(frozen=True)
class Prepared:
    """What a front end hands to the network."""

    inputs: Floats  # [cell, channel, bin], cells in row-major order, always finite
    usable: Mask  # [range, azimuth]; false where a cell holds no clutter
    echoes: Echoes | None = None
    land_line_notched: bool = False


@dataclass(frozen=True)
class ClutterMap:
    """Cells that are not usable have equal probabilities, no confidence and the label 255."""

    classes: tuple[str, ...]
    domains: tuple[str, ...]
    probabilities: Floats  # [range, azimuth, class]
    domain_weights: Floats  # [range, azimuth, domain]
    usable: Mask  # [range, azimuth]
    echoes: Echoes | None = None  # from the Bragg front end only
    land_line_notched: bool = False

    @cached_property
    def labels(self) -> Labels:
        return np.where(self.usable, self.probabilities.argmax(axis=-1), UNKNOWN).astype(np.uint8)

    @cached_property
    def confidence(self) -> Floats:
        # numpy reduces slowly along so short an axis.
        highest = reduce(np.maximum, np.moveaxis(self.probabilities, -1, 0))
        return np.where(self.usable, highest, np.float32(0))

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
        if not self.usable.any():
            found.append("no cell holds usable clutter")
        return found
