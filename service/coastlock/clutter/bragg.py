"""The physical front end: spectra in Bragg frequencies around each cell's own shift.

That takes carrier, repetition rate, dwell length, gain and ionosphere out of the input.
"""

from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import BaseModel

from coastlock.clutter import screening
from coastlock.clutter.neighbours import box_mean, shifted
from coastlock.clutter.prepared import Echoes, Prepared
from coastlock.clutter.resample import resample
from coastlock.clutter.shift import Shift, track_shift
from coastlock.dwell.types import DopplerAxis, Dwell, Floats

BINS = 56
BINS_PER_BRAGG = 12
_UNIT_DB = 15
_ZERO_LEVEL = 20 / _UNIT_DB  # below a cell's reference
_LEVEL_RANGE = (-40 / _UNIT_DB, 50 / _UNIT_DB)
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
        noise = screening.noise_floor(power)
        wide = screening.with_margins(power, axis, noise)
        shift = track_shift(*wide, smooth=self.neighbours)
        screening.check_crop(axis, shift)

        spectra = _centred(*wide, shift)
        measured = (_MEASURES @ spectra.reshape(-1, BINS).T).reshape(-1, *dwell.grid)
        lines, peaks = measured[:3], measured[3:]
        sea, land = lines[0] + lines[2], lines[1]
        reference = sea + land
        noise += 1e-9 * reference + _TINY  # keeps ratios finite in noiseless and blank cells
        has_line = screening.holds_clutter(
            peaks, noise, lines.max(axis=0), neighbours=self.neighbours
        )

        inputs = np.empty((*dwell.grid, *self.shape), np.float32)
        zero = _level((box_mean(reference) if self.neighbours else reference) + noise) - _ZERO_LEVEL
        if self.neighbours:
            around = box_mean(spectra)
            _relative(_level(around, out=around), zero[..., None], out=inputs[:, :, 1])
            # Plane by plane is three times as fast as one transposing copy.
            for index, plane in enumerate(_relative(_surroundings(sea, land, noise), zero)):
                inputs[:, :, 2, index] = plane
        _relative(_level(spectra, out=spectra), zero[..., None], out=inputs[:, :, 0])
        return Prepared(
            inputs=inputs.reshape(-1, *self.shape),
            usable=live & has_line,
            echoes=Echoes(land, sea, noise, shift.hz),
            land_line_notched=screening.is_notched(power, live, axis, shift.hz),
        )


def _centred(power: Floats, axis: DopplerAxis, shift: Shift) -> Floats:
    """[range, azimuth, BINS] spectra with each cell's shift in the middle."""
    step_hz = shift.bragg_hz / BINS_PER_BRAGG
    starts = np.rint(shift.hz.ravel() / step_hz).astype(int) - BINS // 2
    doppler_hz = np.arange(starts.min(), starts.max() + BINS) * step_hz
    wide = resample(power.reshape(len(starts), -1), axis, doppler_hz)
    windows = sliding_window_view(wide, BINS, axis=1)
    spectra: Floats = windows[np.arange(len(starts)), starts - starts.min()]
    return spectra.reshape(*shift.hz.shape, BINS)


def _surroundings(sea: Floats, land: Floats, noise: Floats) -> Floats:
    """[BINS, range, azimuth] levels of both surfaces in 5 × 5 cells and further out.

    From these the network sees on which side the coast lies, and how strongly pure sea and pure
    land echo here.
    """
    planes = []
    for surface in (sea, land):
        nine_by_nine = box_mean(box_mean(surface), stride=3)
        planes += shifted(_level(surface), reach=2)
        planes += _level(nine_by_nine), _level(box_mean(nine_by_nine, stride=9))
    return np.array([*planes, _level(noise), _level(box_mean(noise))])


@np.errstate(divide="ignore")  # a blank bin's -inf is clipped later
def _level(power: Floats, out: Floats | None = None) -> Floats:
    level: Floats = np.log(power, out=out)
    level *= np.float32(10 / np.log(10) / _UNIT_DB)
    return level


def _relative(level: Floats, zero: Floats, out: Floats | None = None) -> Floats:
    level -= zero
    return np.clip(level, *_LEVEL_RANGE, out=level if out is None else out)
