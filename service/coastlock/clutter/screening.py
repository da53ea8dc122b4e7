"""What a dwell cannot show: unresolved or cropped lines, and a notch."""

from dataclasses import replace

import numpy as np

from coastlock.clutter.scores import FARTHEST_SHIFT_HZ
from coastlock.clutter.shift import Shift
from coastlock.dwell.types import DopplerAxis, Dwell, Floats, Mask
from coastlock.errors import InputError

_NOISE_BINS = 48
_NOTCH_CELLS = 32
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


def noise_floor(power: Floats) -> Floats:
    """Mean noise per bin [range, azimuth], from the median of a sample of the bins."""
    sample = np.sort(power[..., :: max(1, power.shape[-1] // _NOISE_BINS)], axis=-1)
    # Where clutter fills a narrow axis, only the lower bins are noise.
    share = 0.5 if sample.shape[-1] >= _NOISE_BINS else 0.3
    floor = sample[..., int(share * sample.shape[-1])] / np.float32(-np.log(1 - share))
    # `fill_gaps` restores a clipped floor only where it sees clutter above it, so this is left
    # with bare noise. Where the mean noise was taken off, many bins are zero; a tenth pass it.
    clipped = sample[..., sample.shape[-1] // 4] == 0
    floor = np.where(clipped, sample[..., int(0.9 * sample.shape[-1])], floor)
    # More may have been taken off, and the rest raised to a least value that has a logarithm.
    clipped = (sample[..., sample.shape[-1] // 4] == sample[..., 0]) & (sample[..., -1] > 0)
    if clipped.mean() > 0.5:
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
    rows, columns = np.nonzero(live)
    if not len(rows):
        return False
    sample = slice(None, None, 1 + len(rows) // _NOTCH_CELLS)
    spectra = power[rows[sample], columns[sample]]
    level = np.log(spectra / spectra.max(axis=1, keepdims=True) + 1e-20)  # log10 is far slower
    level_db = level.mean(axis=0) * (10 / np.log(10))
    offset_hz = np.minimum(np.abs(axis.doppler_hz), np.abs(axis.doppler_hz - shift_hz.mean()))
    near = offset_hz <= max(axis.bin_hz, axis.bragg_hz / 4)
    # Noise is never straight for three bins, in every cell; a filled or bridged notch is.
    straight = (np.abs(np.diff(spectra, n=2)) - 1e-5 * spectra[:, 1:-1]).max(axis=0) <= 0
    if straight[near[1:-1]].any() and straight.mean() < 0.5:
        return True
    margin_db = max(4, 10 * _lower(np.abs(np.diff(level_db)), 1 / 3))
    floor_db = _lower(level_db[offset_hz >= min(axis.bragg_hz, offset_hz.max()) / 2], 1 / 10)
    return bool((near & (level_db < floor_db - margin_db)).any())


def _lower(values: Floats, share: float) -> float:
    return float(np.sort(values)[int(share * len(values))])
