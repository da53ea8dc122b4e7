"""What a front end hands to the network."""

from dataclasses import dataclass

import numpy as np

from coastlock.dwell.types import Floats, Mask
from coastlock.inference.resident import Resident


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
    placed_inputs: Floats | Resident  # wherever the front end left them
    usable: Mask  # [range, azimuth]; false where a cell holds no clutter
    echoes: Echoes | None = None
    land_line_notched: bool = False

    @property
    def inputs(self) -> Floats:
        """[cell, channel, bin], cells in row-major order, always finite."""
        return np.asarray(self.placed_inputs)
