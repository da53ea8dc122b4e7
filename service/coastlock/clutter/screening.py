"""What a dwell cannot show: unresolved or cropped lines, and a notch."""

from dataclasses import replace

import numpy as np

from coastlock.clutter.band import FARTHEST_SHIFT_HZ
from coastlock.clutter.lanes import largest, log, single
from coastlock.clutter.shift import Shift
from coastlock.clutter.survey import Survey
from coastlock.dwell.types import DopplerAxis, Dwell, Floats, Mask
from coastlock.errors import InputError
from coastlock.system.compiled import Floats1, Floats2, Indices1, Mask1, kernel

_NOTCH_CELLS, _FEWEST_FOR_WALLS = 32, 8
_BARE_DB, _WALL_DB = 4.0, 6.0  # over the lowest of the noise; over what a notch was refilled with
_TIGHT_CROP_BRAGG = 2.55


def resolved_axis(dwell: Dwell) -> DopplerAxis:
    """The dwell's axis, if it is fine and wide enough for the Bragg lines."""
    axis = dwell.axis
    if axis is None:
        raise InputError(
            "this model takes Doppler spectra (`power`, `power_db`, `spectrum` or `iq`), "
            "but the dwell holds `features`"
        )
    if axis.bin_hz > axis.bragg_hz / 2:
        raise InputError(
            f"the dwell is too short to resolve the Bragg lines: `doppler_hz` has bins of "
            f"{axis.bin_hz:.3g} Hz; expected at most {axis.bragg_hz / 2:.3g} Hz at this carrier, "
            f"which takes {2 / axis.bragg_hz:.1f} s"
        )
    low_hz, high_hz = np.clip(axis.doppler_hz[[0, -1]], -FARTHEST_SHIFT_HZ, FARTHEST_SHIFT_HZ)
    if high_hz - low_hz < 2 * axis.bragg_hz:
        raise _cropped(axis, -axis.bragg_hz, axis.bragg_hz)
    return axis


def check_crop(axis: DopplerAxis, shift: Shift) -> None:
    """Refuse a crop that cuts off a Bragg line, since the other would pass for land."""
    low_hz, high_hz = axis.doppler_hz[[0, -1]]
    if not shift.both_bragg_lines_seen:
        if min(-low_hz, high_hz) < axis.bragg_hz:
            raise _cropped(axis, -axis.bragg_hz, axis.bragg_hz)
        if high_hz - low_hz < 4 * axis.bragg_hz:  # a lone line's partner may lie past either end
            raise _cropped(axis, -2 * axis.bragg_hz, 2 * axis.bragg_hz)
    if axis.is_whole:
        return  # lines alias instead of vanishing
    shift_hz = float(np.median(shift.hz))
    if min(shift_hz - low_hz, high_hz - shift_hz) < axis.bragg_hz - axis.bin_hz:
        raise _cropped(axis, shift_hz - axis.bragg_hz, shift_hz + axis.bragg_hz)


def _cropped(axis: DopplerAxis, low_hz: float, high_hz: float) -> InputError:
    return InputError(
        f"the spectra are cropped too narrowly to hold both Bragg lines: `doppler_hz` spans "
        f"{axis.doppler_hz[0]:.3g} to {axis.doppler_hz[-1]:.3g} Hz; expected at least "
        f"{low_hz:.3g} to {high_hz:.3g} Hz"
    )


def with_margins(power: Floats, axis: DopplerAxis, noise: Floats) -> tuple[Floats, DopplerAxis]:
    """Noise around a crop so tight that, wrapped, its Bragg lines would meet."""
    bins = len(axis.doppler_hz)
    if bins * axis.bin_hz > _TIGHT_CROP_BRAGG * axis.bragg_hz:
        return power, axis
    margin = np.broadcast_to(noise[..., None], power.shape)
    doppler_hz = axis.doppler_hz[0] + axis.bin_hz * np.arange(-bins, 2 * bins)
    return np.concatenate([margin, power, margin], axis=-1), replace(axis, doppler_hz=doppler_hz)


def noise_floor(power: Floats, survey: Survey) -> Floats:
    """Mean noise per bin [range, azimuth]."""
    # `fill_gaps` restores a clipped floor only where it sees clutter above it, so this is left
    # with bare noise. Where the mean noise was taken off, many bins are zero; a tenth pass it.
    floor = np.where(survey.quartile == 0, survey.top_decile, survey.noise)
    # More may have been taken off, and the rest raised to a least value that has a logarithm.
    clipped = (survey.quartile == survey.least) & (survey.most > 0)
    if np.count_nonzero(clipped) > clipped.size / 2:
        floor = np.maximum(
            floor, _noise_above_the_least(power[clipped][:: 1 + clipped.size // 256])
        )
    return floor


def _noise_above_the_least(cells: Floats) -> np.float32:
    """Noise is exponential, so what is left of it above a threshold has the mean of the whole."""
    excess = cells - cells.min(axis=-1, keepdims=True)
    filled = (excess > 0).mean(axis=0)
    left = excess[:, filled <= 1.5 * np.median(filled)]  # most bins hold no clutter
    return np.float32(np.median(left[left > 0]) / np.log(2) if left.any() else 0)


def is_notched(power: Floats, live: Mask, axis: DopplerAxis, shift_hz: Floats) -> bool:
    """Whether bins at zero Doppler, or at the land line, lie below the noise in every cell."""
    cells = np.flatnonzero(live)
    if not len(cells):
        return False
    sample = cells[:: 1 + len(cells) // _NOTCH_CELLS]
    level_db, straight = _profile(power.reshape(live.size, -1), sample)
    offset_hz = np.minimum(np.abs(axis.doppler_hz), np.abs(axis.doppler_hz - shift_hz.mean()))
    near = offset_hz <= max(axis.bin_hz, axis.bragg_hz / 4)
    # Noise is never straight for three bins, in every cell; a filled or bridged notch is.
    if straight[near[1:-1]].any() and straight.mean() < 0.5:
        return True
    margin_db = max(4, 10 * _lower(np.abs(level_db[1:] - level_db[:-1]), 1 / 3))
    floor_db = _lower(level_db[offset_hz >= min(axis.bragg_hz, offset_hz.max()) / 2], 1 / 10)
    if (near & (level_db < floor_db - margin_db)).any():
        return True
    reach_hz = _refilled_hz(level_db - floor_db, axis) if len(sample) >= _FEWEST_FOR_WALLS else 0
    # A land line that stands just beside such a notch has lost nothing.
    return reach_hz > 0 and not reach_hz < abs(shift_hz.mean()) < axis.bragg_hz / 2


def _refilled_hz(level_db: Floats, axis: DopplerAxis) -> float:
    """How far bare noise reaches from zero Doppler, if walls of clutter end it alike on both
    sides; else 0. Levels are over the noise. The Bragg lines are walls too, but farther out."""
    zero = round(-axis.doppler_hz[0] / axis.bin_hz)
    if not 0 < zero < len(level_db) - 1 or level_db[zero] > _BARE_DB:
        return 0
    sides = level_db[zero::-1], level_db[zero:]
    below, above = (int(np.argmax(side > _BARE_DB)) for side in sides)
    if not 0 < below == above <= axis.bragg_hz / axis.bin_hz - 3:
        return 0
    inside_db = level_db[zero - below + 1 : zero + above].mean()
    has_walls = min(side[above] for side in sides) > inside_db + _WALL_DB
    return above * axis.bin_hz if has_walls else 0


@kernel
def _profile(power: Floats2, cells: Indices1) -> tuple[Floats1, Mask1]:
    """Over these cells: each bin's mean level under the peak in dB, and for the inner bins
    whether they lie on a straight line with their neighbours."""
    bins = power.shape[1]
    level_db, straight = np.zeros(bins, single), np.ones(bins - 2, np.bool_)
    weight = single(10 / np.log(10) / len(cells))
    for cell in cells:
        spectrum = power[cell]
        top = largest(spectrum)
        for at in range(bins):
            level_db[at] += weight * log(spectrum[at] / top + single(1e-20))
        for at in range(bins - 2):
            bend = spectrum[at] + spectrum[at + 2] - single(2) * spectrum[at + 1]
            straight[at] &= abs(bend) <= single(1e-5) * spectrum[at + 1]
    return level_db, straight


def _lower(values: Floats, share: float) -> float:
    return float(np.sort(values)[int(share * len(values))])
