"""The physical front end: spectra in Bragg frequencies around each cell's own shift.

That takes carrier, repetition rate, dwell length, gain and ionosphere out of the input.
"""

from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import BaseModel

from coastlock.clutter import screening
from coastlock.clutter.neighbours import box_mean, patches
from coastlock.clutter.prepared import Echoes, Prepared
from coastlock.clutter.resample import resample
from coastlock.clutter.shift import track_shift
from coastlock.dwell.types import DopplerAxis, Dwell, Floats

BINS = 56
BINS_PER_BRAGG = 12
_DYNAMIC_RANGE = np.float32(1e-6)
_TINY = np.float32(1e-36)

# [bin, line]: the mean over the receding Bragg line, the land line and the approaching one.
_OFFSETS = np.arange(BINS)[:, None] - BINS // 2 - BINS_PER_BRAGG * np.arange(-1, 2)
_LINE_BANDS = np.clip(3 - np.abs(_OFFSETS), 0, 1.5).astype(np.float32)
# [measure, bin]: those three means, then each bin of the bands alone.
_MEASURES = np.vstack(
    [
        (_LINE_BANDS / _LINE_BANDS.sum(axis=0)).T,
        np.eye(BINS, dtype=np.float32)[_LINE_BANDS.any(axis=1)],
    ]
)


class BraggFrontEnd(BaseModel, frozen=True, extra="forbid"):
    """Channels: the cell's spectrum; the mean of its 3 × 3 neighbours; line powers around it.

    Without `neighbours` each cell stands alone, with the first channel only.
    """

    name: Literal["bragg"] = "bragg"
    neighbours: bool = True

    @property
    def shape(self) -> tuple[int, int]:
        return 3 if self.neighbours else 1, BINS

    def prepare(self, dwell: Dwell) -> Prepared:
        axis = screening.resolved_axis(dwell)
        power, live = screening.without_gaps(dwell.values)
        shift = track_shift(power, axis, smooth=self.neighbours)
        screening.check_crop(axis, shift)

        spectra = _centred(power, axis, shift.hz)
        measured = (_MEASURES @ spectra.reshape(-1, BINS).T).reshape(-1, *dwell.grid)
        lines, peaks = measured[:3], measured[3:]
        sea, land = lines[0] + lines[2], lines[1]
        reference = sea + land
        # The further terms keep ratios finite for noiseless cells and for blank ones.
        noise = screening.noise_floor(power) + 1e-9 * reference + (1e-20 * reference.max() + _TINY)
        has_line = screening.holds_clutter(
            peaks, noise, lines.max(axis=0), neighbours=self.neighbours
        )

        inputs = np.empty((*dwell.grid, *self.shape), np.float32)
        inputs[:, :, 0] = spectra
        if self.neighbours:
            inputs[:, :, 1] = box_mean(spectra)
            _write_surroundings(inputs[:, :, 2], sea, land, noise)
            reference = box_mean(reference)
        _to_log_scale(inputs, reference + noise)
        return Prepared(
            inputs=inputs.reshape(-1, *self.shape),
            usable=live & has_line,
            echoes=Echoes(land, sea, noise, shift.hz),
            land_line_notched=screening.is_notched(power, live, axis, shift.hz),
        )


def _centred(power: Floats, axis: DopplerAxis, shift_hz: Floats) -> Floats:
    """[range, azimuth, BINS] spectra with each cell's shift in the middle."""
    step_hz = axis.bragg_hz / BINS_PER_BRAGG
    starts = np.rint(shift_hz.ravel() / step_hz).astype(int) - BINS // 2
    doppler_hz = np.arange(starts.min(), starts.max() + BINS) * step_hz
    wide = resample(power.reshape(len(starts), -1), axis, doppler_hz)
    windows = sliding_window_view(wide, BINS, axis=1)
    spectra: Floats = windows[np.arange(len(starts)), starts - starts.min()]
    return spectra.reshape(*shift_hz.shape, BINS)


def _write_surroundings(channel: Floats, sea: Floats, land: Floats, noise: Floats) -> None:
    """Fill [range, azimuth, BINS] with both surfaces' power in 5 × 5 cells and further out.

    From these the network sees on which side the coast lies, and how strongly pure sea and pure
    land echo here.
    """
    grid = sea.shape
    for start, surface in ((0, sea), (27, land)):
        channel[..., start : start + 25] = patches(surface, 2).reshape(*grid, 25)
        channel[..., start + 25] = nine_by_nine = box_mean(box_mean(surface), stride=3)
        channel[..., start + 26] = box_mean(nine_by_nine, stride=9)
    channel[..., 54] = noise
    channel[..., 55] = box_mean(noise)


def _to_log_scale(inputs: Floats, reference: Floats) -> None:
    """In place: 0 at 20 dB below each cell's reference, and 1 more for each 15 dB."""
    inputs *= (100 / reference)[..., None, None]
    np.clip(inputs, 100 * _DYNAMIC_RANGE, 1e5, out=inputs)
    np.log(inputs, out=inputs)
    inputs *= np.float32(10 / np.log(10) / 15)
