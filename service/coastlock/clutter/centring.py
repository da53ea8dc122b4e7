"""Each cell's spectrum on the Bragg axis, with its own shift in the middle."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from coastlock.clutter.channels import BINS, BINS_PER_BRAGG
from coastlock.clutter.resample import resample
from coastlock.clutter.shift import Shift
from coastlock.dwell.types import DopplerAxis, Doubles, Floats


@dataclass(frozen=True)
class Centring:
    """All cells are resampled to one wide axis, from which each takes its own BINS."""

    power: Floats  # [range, azimuth, bin]
    axis: DopplerAxis
    wide_hz: Doubles
    starts: NDArray[np.int64]  # [range, azimuth], on the wide axis

    @classmethod
    def of(cls, power: Floats, axis: DopplerAxis, shift: Shift) -> Self:
        step_hz = shift.bragg_hz / BINS_PER_BRAGG
        starts = np.rint(shift.hz / step_hz).astype(np.int64) - BINS // 2
        wide_hz = np.arange(starts.min(), starts.max() + BINS) * step_hz
        return cls(power, axis, wide_hz, starts - starts.min())

    def spectra(self) -> Floats:
        """[range, azimuth, BINS]."""
        wide = resample(self.power.reshape(self.starts.size, -1), self.axis, self.wide_hz)
        windows = sliding_window_view(wide, BINS, axis=1)
        spectra: Floats = windows[np.arange(len(wide)), self.starts.ravel()]
        return spectra.reshape(*self.starts.shape, BINS)
