"""Mistakes that only the spectra themselves give away.

Each check looks at a few dozen cells, and refuses only when the mistake explains them far better
than any real dwell would. Noise alone never triggers one.
"""

import math
from dataclasses import replace

import numpy as np

from coastlock.dwell.limits import Budget
from coastlock.dwell.power import DB_MARKS, linear_power
from coastlock.dwell.types import DopplerAxis, Doubles, Floats
from coastlock.dwell.variable import Array, Variable
from coastlock.errors import InputError

_SAMPLED_CELLS = 48
_USUAL_SHIFT_HZ = 0.6
_LARGEST_SHIFT_HZ = 2.5
_NOISE_REACH_DB = 8  # one bin of noise in a hundred is this far over the median


def checked_scale(name: str, data: Variable) -> Variable:
    """Refuse dB sent as linear power, the reverse, and I/Q without its Q.

    Linear power less its noise is negative in places too. There it is made missing, as its dB are.
    """
    sample = data.viewed(_some_cells)
    if name == "iq" and data.imaginary is not None:
        if sample.values.any() and not np.any(sample.imaginary) and not data.imaginary.any():
            raise InputError("`iq` is real-valued: its imaginary part is zero; expected I and Q")
    elif name in ("power", "power_db"):
        values = sample.decoded(sample.values).reshape(-1, sample.values.shape[-1])
        peaks, floors = values.max(axis=-1), values.min(axis=-1)
        is_whole = np.isfinite(peaks + floors) & (peaks[:, None] != DB_MARKS).all(axis=-1)
        values = values[kept := is_whole & ((peaks != 0) | (floors != 0))]
        if values.size and floors[kept].min() >= 0:
            (_check_not_db if name == "power" else _check_not_linear)(values)
        elif values.size and name == "power" and _is_less_noise(values) and data.scale > 0:
            return replace(data, valid_range=(-data.offset / data.scale, data.valid_range[1]))
    return data


def _is_less_noise(cells: Doubles) -> bool:
    """Many values a little below zero, under peaks far higher than dB about zero could have."""
    return bool(np.mean(cells < 0) > 0.25 and cells.max() > -50 * np.quantile(cells, 0.01))


def typical_spectrum(power: Floats) -> Floats:
    """[bin]: a sum over some cells, which each count alike. Cheap enough for every dwell."""
    cells = np.fmax(_some_cells(power).reshape(-1, power.shape[-1]), 0)
    return np.asarray(1 / np.maximum(cells.sum(axis=-1), np.float32(1e-30)) @ cells)


def check_not_padded(name: str, spectrum: Floats, axis: DopplerAxis) -> None:
    """Refuse a short dwell that zero padding has given fine bins.

    The transform of its power is its autocorrelation, which ends where the pulses did.
    """
    needed_s = 2 / axis.bragg_hz
    lags = np.abs(np.fft.rfft(spectrum))
    lag_s = 1 / (len(spectrum) * axis.bin_hz)
    late = math.ceil(0.6 * needed_s / lag_s)  # a strong window leaves little beyond
    if 1 < late < len(lags) and lags[late:].max() < 1e-3 * lags[1:late].max() > 1e-5 * lags[0]:
        raise InputError(
            f"the dwell is too short to resolve the Bragg lines: `{name}` has no detail finer "
            f"than {1 / needed_s:.3g} Hz, so it seems zero-padded; expected at least "
            f"{needed_s:.1f} s of pulses at this carrier"
        )


def check_shifted(name: str, lines_db: Doubles, axis: DopplerAxis, remedy: str) -> None:
    """Refuse a spectrum whose lines fit a centre at the axis ends, and none in the middle."""
    nyquist_hz = len(lines_db) // 2 * axis.bin_hz
    if not lines_db.any() or nyquist_hz < axis.bragg_hz:  # aliased lines can be anywhere
        return
    fit, offset_hz = _centre_fits(lines_db, axis)
    # Short of the ends, an ionospheric shift is the likelier cause, while one can be so large.
    ends_hz = min(
        max(nyquist_hz - _USUAL_SHIFT_HZ, 0.75 * nyquist_hz),
        max(nyquist_hz / 2, _LARGEST_SHIFT_HZ + 1),
    )
    ends = fit[offset_hz >= ends_hz].max()
    middle = fit[offset_hz <= min(nyquist_hz / 2, _LARGEST_SHIFT_HZ)].max()
    if ends > 0.9 * fit.max() and ends > 1.2 * middle + 2:
        raise _unshifted(name, remedy)


def check_order_matches(name: str, power: Floats, typical: Floats, axis: DopplerAxis) -> None:
    """Refuse a whole spectrum and its `doppler_hz` of which only one has been shifted.

    A given axis is believed unless it puts the clutter beyond any shift, and none in the middle.
    """
    low_hz, high_hz = axis.doppler_hz[[0, -1]]
    is_wide = abs(low_hz + high_hz) < 2.5 * axis.bin_hz and high_hz > _LARGEST_SHIFT_HZ
    if not is_wide or abs(axis.doppler_hz[typical.argmax()]) < high_hz / 2:
        return
    fit, offset_hz = _centre_fits(mean_lines_db(power), axis)
    at_ends = offset_hz[fit.argmax()] > max(high_hz - 1, 0.75 * high_hz)
    possible = fit[offset_hz <= _LARGEST_SHIFT_HZ].max()
    if at_ends and fit.max() > 1.2 * possible + 2 and not fit[offset_hz <= 1].any():
        raise _unshifted(name, f"Apply fftshift to both `{name}` and `doppler_hz`, or to neither")


def _centre_fits(lines_db: Doubles, axis: DopplerAxis) -> tuple[Doubles, Doubles]:
    """[bin] each: how well three lines centred there fit, and the distance from mid-axis in Hz."""
    bins = len(lines_db)
    gap = round(0.95 * axis.bragg_hz / axis.bin_hz)  # the grazing angle draws the lines in a little
    near = np.arange(bins)[:, None] + np.linspace(-1, 1, 9) * (1 + gap / 8)
    lines_db = lines_db[np.rint(near).astype(int) % bins].max(axis=1)
    fit = lines_db + np.roll(lines_db, gap) + np.roll(lines_db, -gap)
    return fit, np.abs(np.arange(bins) - bins // 2) * axis.bin_hz


def _unshifted(name: str, remedy: str) -> InputError:
    return InputError(
        f"`{name}` has its clutter at the ends of the Doppler axis, so it is probably "
        f"unshifted; expected zero Doppler in the middle. {remedy}"
    )


def check_doppler_last(
    name: str, data: Variable, lines_db: Doubles, axis: DopplerAxis, candidates: list[int]
) -> None:
    """Refuse data with Bragg lines along a candidate axis, and no clutter amid its last."""
    strongest_hz = abs(axis.doppler_hz[lines_db.argmax()])
    span_hz = len(lines_db) * axis.bin_hz
    if lines_db.max() > 3 and strongest_hz < min(span_hz / 4, _LARGEST_SHIFT_HZ):
        return
    if _has_bragg_pair(lines_db, axis.bragg_hz / axis.bin_hz):
        return
    for candidate in candidates:
        bins = data.values.shape[candidate]
        bragg_bins = axis.bragg_hz * bins / span_hz
        if not 2 <= bragg_bins < bins / 2:
            continue

        def turned(part: Array, candidate: int = candidate) -> Array:
            return _some_cells(np.moveaxis(part, candidate, -1))

        spectra = linear_power(name, data.viewed(turned), None, Budget())
        if _has_bragg_pair(mean_lines_db(spectra), bragg_bins):
            raise InputError(
                f"`{name}` of shape {list(data.values.shape)} has its Bragg lines along axis "
                f"{candidate}, so its axes seem swapped; expected [range, azimuth, doppler]"
            )


def _some_cells(values: Array) -> Array:
    rows, columns = values.shape[:2]
    columns_kept = min(columns, max(4, _SAMPLED_CELLS // rows))
    row_step = math.ceil(rows * columns_kept / _SAMPLED_CELLS)
    return values[row_step // 2 :: row_step, :: math.ceil(columns / columns_kept)]


def mean_lines_db(power: Floats) -> Doubles:
    """[bin]: how far the cells stand over their own noise on average; 0 where chance could."""
    bins = power.shape[-1]
    cells = np.fmax(_some_cells(power).reshape(-1, bins), 0)
    floor = np.sort(cells)[:, [bins // 2]]
    live = floor[:, 0] > 0
    if not live.any():
        return np.zeros(bins)
    over_floor_db = 10 * np.log10(cells[live] / floor[live])
    lines_db = np.clip(over_floor_db - _NOISE_REACH_DB, 0, 60).mean(axis=0, dtype=float)
    return np.where(lines_db > 0.5 + 6 / math.sqrt(live.sum()), lines_db, 0)


def _has_bragg_pair(lines_db: Doubles, bragg_bins: float) -> bool:
    """Whether the strongest line is broad and has a partner one or two Bragg shifts away."""
    around = np.roll(lines_db, -lines_db.argmax())
    if around[0] < 4 or max(around[1], around[-1]) == 0:
        return False
    distance = np.minimum(np.arange(len(around)), np.arange(len(around), 0, -1)) / bragg_bins
    is_peak = (around > np.roll(around, 1)) & (around > np.roll(around, -1))
    in_place = (abs(distance - 0.95) < 0.25) | (abs(distance - 1.9) < 0.35)
    return bool((is_peak & in_place).any())


def _check_not_db(cells: Doubles) -> None:
    """Positive dB: peaks of tens that are only a few times a floor which is too smooth."""
    peak = cells.max()
    if not 20 <= peak <= 400:
        return
    floors = np.median(cells, axis=-1)
    floor = np.median(floors)
    if peak > 10 * floor:
        return
    roughness = np.median(np.abs(np.diff(cells, axis=-1)))  # 4.8 for one periodogram in dB
    lines = np.quantile(cells.max(axis=-1) - floors, 0.75)
    if roughness < min(0.2 * floor, 7) and lines > 12 + 3 * roughness:
        raise InputError(
            f"`power` has a floor of {floor:.3g} and peaks of only {peak:.3g}, which look like "
            "dB; expected linear power. Values in dB go in `power_db`"
        )


def _check_not_linear(cells: Doubles) -> None:
    peak, floor = cells.max(), np.median(cells)
    clipped = np.mean(cells == 0) > 0.1  # as dB over the noise often are
    if not clipped and (peak > floor + 200 or peak > floor * (300 if peak > 6 else 10)):
        raise InputError(
            f"`power_db` is never negative, with a floor of {floor:.3g} and peaks of {peak:.3g}, "
            "which look linear; expected dB. Linear power goes in `power`"
        )
