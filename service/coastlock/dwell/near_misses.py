"""Mistakes that only the spectra themselves give away.

Each check looks at a few dozen cells, and refuses only when the mistake explains them far better
than any real dwell would. Noise alone never triggers one.
"""

import math

import numpy as np

from coastlock.dwell.limits import Budget
from coastlock.dwell.power import linear_power
from coastlock.dwell.types import DopplerAxis, Doubles, Floats
from coastlock.dwell.variable import Array, Variable
from coastlock.errors import InputError

_SAMPLED_CELLS = 48
_USUAL_SHIFT_HZ = 0.6
_LARGEST_SHIFT_HZ = 2.5
_NOISE_SPREAD_DB = 5.6  # of one periodogram; averaged spectra have less


def check_scale(name: str, data: Variable) -> None:
    """Refuse dB sent as linear power, the reverse, and I/Q without its Q."""
    sample = data.viewed(_some_cells)
    if name == "iq" and data.imaginary is not None:
        if sample.values.any() and not np.any(sample.imaginary) and not data.imaginary.any():
            raise InputError("`iq` is real-valued: its imaginary part is zero; expected I and Q")
    elif name in ("power", "power_db"):
        values = sample.decoded(sample.values).reshape(-1, sample.values.shape[-1])
        values = values[np.isfinite(values).all(axis=-1) & values.any(axis=-1)]
        if values.size and values.min() >= 0:
            (_check_not_db if name == "power" else _check_not_linear)(values)


def check_shifted(name: str, power: Floats, axis: DopplerAxis, remedy: str) -> None:
    """Refuse a spectrum with clutter at the ends of its axis and none in the middle."""
    lines_db = _lines_db(power)
    bins = len(lines_db)
    nyquist_hz = bins * axis.bin_hz / 2
    offset_hz = np.abs(np.arange(bins) - bins // 2) * axis.bin_hz
    middle_hz = min(max(0.4 * nyquist_hz, 1.2 * axis.bragg_hz), _LARGEST_SHIFT_HZ)
    if lines_db[offset_hz <= middle_hz].max() >= 0.4 * lines_db.max():
        return
    outermost_hz = offset_hz[lines_db >= 0.5 * lines_db.max()].max()
    # Short of the ends, a large ionospheric shift is the likelier cause.
    if outermost_hz > min(nyquist_hz - _USUAL_SHIFT_HZ, max(nyquist_hz / 2, _LARGEST_SHIFT_HZ + 1)):
        raise InputError(
            f"`{name}` has its clutter at the ends of the Doppler axis, so it is probably "
            f"unshifted; expected zero Doppler in the middle. {remedy}"
        )


def check_doppler_last(
    name: str, data: Variable, power: Floats, axis: DopplerAxis, candidates: list[int]
) -> None:
    """Refuse data with no lines along its last axis, but Bragg lines along a candidate axis."""
    if not candidates or _lines_db(power).max() > 6:
        return
    span_hz = len(axis.doppler_hz) * axis.bin_hz
    for candidate in candidates:
        bins = power.shape[candidate]
        bragg_bins = axis.bragg_hz * bins / span_hz
        if not 2 <= bragg_bins < bins / 2:
            continue

        def turned(part: Array, candidate: int = candidate) -> Array:
            return _some_cells(np.moveaxis(part, candidate, -1))

        spectra = linear_power(name, data.viewed(turned), None, Budget())
        if _has_bragg_pair(_lines_db(spectra), bragg_bins):
            raise InputError(
                f"`{name}` of shape {list(power.shape)} has its Bragg lines along axis "
                f"{candidate}, so its axes seem swapped; expected [range, azimuth, doppler]"
            )


def _some_cells(values: Array) -> Array:
    rows, columns = values.shape[:2]
    columns_kept = min(columns, max(4, _SAMPLED_CELLS // rows))
    row_step = math.ceil(rows * columns_kept / _SAMPLED_CELLS)
    return values[row_step // 2 :: row_step, :: math.ceil(columns / columns_kept)]


def _lines_db(power: Floats) -> Doubles:
    """How far the cells' mean dB spectrum stands over its floor; 0 where noise could do that."""
    bins = power.shape[-1]
    cells = _some_cells(power).reshape(-1, bins)
    cells = cells[np.fmax.reduce(cells, axis=-1) > 0]
    level_db = 10 * np.log10(cells / np.fmax.reduce(cells, axis=-1, keepdims=True))
    known = np.isfinite(level_db)
    counts = known.sum(axis=0)
    mean_db = np.where(known, level_db, 0).sum(axis=0) / counts
    seen = counts > len(cells) / 2
    if not seen.any():
        return np.zeros(bins)
    excess_db = mean_db - np.sort(mean_db[seen])[seen.sum() // 2]
    chance_db = 3 + 3 * _NOISE_SPREAD_DB / math.sqrt(len(cells))
    return np.where(seen & (excess_db > chance_db), excess_db, 0)


def _has_bragg_pair(lines_db: Doubles, bragg_bins: float) -> bool:
    """Whether the strongest line is broad and has a partner one or two Bragg shifts away."""
    around = np.roll(lines_db, -lines_db.argmax())
    if around[0] < 10 or max(around[1], around[-1]) == 0:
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
    floor = np.median(cells)
    roughness = np.median(np.abs(np.diff(cells, axis=-1)))
    lines = np.median(cells, axis=0).max() - floor
    smooth = roughness < min(0.3 * floor, 1.3 * _NOISE_SPREAD_DB)
    if smooth and peak < 10 * floor and lines > 10 + 3 * roughness / math.sqrt(len(cells)):
        raise InputError(
            f"`power` has a floor of {floor:.3g} and peaks of only {peak:.3g}, which look like "
            "dB; expected linear power. Values in dB go in `power_db`"
        )


def _check_not_linear(cells: Doubles) -> None:
    peak, floor = cells.max(), np.median(cells)
    if floor > 0 and (peak > floor + 200 or peak > floor * (300 if peak > 6 else 10)):
        raise InputError(
            f"`power_db` is never negative, with a floor of {floor:.3g} and peaks of {peak:.3g}, "
            "which look linear; expected dB. Linear power goes in `power`"
        )
