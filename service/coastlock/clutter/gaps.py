"""Missing samples, filled so that they cost a cell its class only where they hide its lines."""

from dataclasses import dataclass

import numpy as np

from coastlock.clutter.shift import Shift
from coastlock.clutter.survey import Survey
from coastlock.dwell.types import DopplerAxis, Floats, Mask

_BLOCK_SAMPLES = 2**16
_SAMPLED_CELLS = 256
# In Bragg frequencies. A line is about a quarter wide, and a wider gap could hold all of it.
_WIDEST_BRIDGE = 0.25
_BRIDGE_BINS = (2, 4)  # the window spreads a line over the first, however narrow it is
_LINE_REACH = 0.15
_NOTCH_REACH = 0.5
_NOISE_SHARE = 0.2  # of the samples that are left, this many are noise even amid much clutter
_NOISE_QUANTILE = np.float32(-np.log(1 - _NOISE_SHARE))
_CENSORED_SHARE = 0.2  # of the samples; a threshold near the noise takes far more
_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class Filled:
    """Finite power [range, azimuth, bin], and what was missing from it."""

    power: Floats
    live: Mask  # [range, azimuth]; false where a cell holds no data at all
    survey: Survey
    unseen: Mask | None = None  # [range, azimuth, bin]: gaps too wide to say what was in them

    def hides_a_line(self, axis: DopplerAxis, shift: Shift) -> Mask:
        """[range, azimuth]: where such a gap lies on the land line or on either Bragg line."""
        hidden = np.zeros(self.live.shape, bool)
        if self.unseen is not None:
            for line in (-1, 0, 1):
                for side in np.linspace(-_LINE_REACH, _LINE_REACH, 5):
                    hz = shift.hz + (line + side) * shift.bragg_hz
                    bins = np.rint((hz - axis.doppler_hz[0]) / axis.bin_hz).astype(int)
                    bins %= len(axis.doppler_hz)
                    hidden |= np.take_along_axis(self.unseen, bins[..., None], -1)[..., 0]
        return hidden


def fill_gaps(power: Floats, axis: DopplerAxis) -> Filled:
    """Power that lacks nothing is returned as it is.

    Bins at zero Doppler that every cell lacks are a notch, and become zero.
    """
    grid, bins = power.shape[:2], power.shape[-1]
    if _is_clipped(power.reshape(-1, bins)):
        power = np.where(power > np.fmin.reduce(power, -1, keepdims=True), power, np.nan)
    survey = Survey.of(power)
    if np.isfinite(survey.total).all():
        return Filled(power, survey.total > 0, survey)
    cells = power.reshape(-1, bins).copy()
    highest = np.fmax.reduce(cells, axis=0)
    notch = ~(highest > 0) & (np.abs(axis.doppler_hz) <= _NOTCH_REACH * axis.bragg_hz)
    live = np.fmax.reduce(cells, axis=-1) > 0
    cells[:, notch] = cells[~live] = 0
    broken = np.flatnonzero(live & ~np.isfinite(survey.total.ravel()))
    is_censored = _is_censored(cells[broken[:: 1 + len(broken) // _SAMPLED_CELLS]])
    widest = int(np.clip(_WIDEST_BRIDGE * axis.bragg_hz / axis.bin_hz, *_BRIDGE_BINS))
    unseen = np.zeros(cells.shape, bool)
    for rows in np.array_split(broken, 1 + len(broken) * bins // _BLOCK_SAMPLES):
        if is_censored:
            cells[rows] = _with_noise_restored(cells[rows])
        else:
            cells[rows], unseen[rows] = _bridged(cells[rows], widest)
    cells[:, notch] = 0
    filled, live = cells.reshape(power.shape), live.reshape(grid)
    borrow_neighbours(live, filled)
    return Filled(filled, live, Survey.of(filled), unseen.reshape(power.shape))


def borrow_neighbours(live: Mask, *arrays: Floats) -> None:
    """Give each cell that is not live the values [range, azimuth, ...] of the nearest that is.

    A hole would otherwise pass for a coast, or a fade, in the cells around it.
    """
    if live.any() and not live.all():
        from scipy.ndimage import distance_transform_edt

        nearest = distance_transform_edt(~live, return_distances=False, return_indices=True)
        for values in arrays:
            values[~live] = values[*nearest[:, ~live]]


def _is_clipped(cells: Floats) -> bool:
    """Whether the weak samples of cells [cell, bin] were raised to a floor, or set to zero."""
    some = cells[:: 1 + 8 * len(cells) // _SAMPLED_CELLS]
    is_above = some > np.fmin.reduce(some, -1, keepdims=True)
    live = is_above.any(axis=-1)
    at_floor = ~is_above[live] & ~np.isnan(some[live])
    if at_floor.sum() <= _CENSORED_SHARE * at_floor.size:
        return False
    return _is_censored(np.where(at_floor, np.nan, some[live]))


def _is_censored(cells: Floats) -> bool:
    """Whether samples are missing for being weak, as in dB from which the noise was subtracted.

    Then there are many gaps in each cell [cell, bin], but hardly any beside its peak.
    """
    gaps = ~np.isfinite(cells)
    if not gaps.size or gaps.mean() < _CENSORED_SHARE:
        return False
    beside = np.where(gaps, 0, cells).argmax(axis=-1)[:, None] + [-1, 1]
    beside_share = np.take_along_axis(gaps, beside % cells.shape[-1], -1).mean()
    count = (gaps[:, 1:] & ~gaps[:, :-1]).sum() + gaps[:, 0].sum()
    return bool(beside_share < gaps.mean() / 3 and count > 2.5 * len(cells))


def _with_noise_restored(cells: Floats) -> Floats:
    """Noise is exponential, so what is left of it above a threshold has the mean of the whole."""
    gaps = ~np.isfinite(cells)
    share = gaps.mean(axis=-1, keepdims=True, dtype=np.float32)
    depth = -np.log1p(-share) + 1e-6  # of the threshold, in means of the noise
    lowest, low = _quantile(cells, gaps, 0), _quantile(cells, gaps, _NOISE_SHARE)
    # Otherwise the weak samples were only dropped, and those that are left begin at the threshold.
    is_subtracted = np.median(lowest / np.maximum(low, 1e-36)) < 0.5 and np.median(share) < 0.9
    noise = low / _NOISE_QUANTILE if is_subtracted else lowest / depth
    restored: Floats = cells + noise * depth if is_subtracted else cells
    return np.where(gaps, noise * _speckle(cells.shape, share), restored)


def _bridged(cells: Floats, widest: int) -> tuple[Floats, Mask]:
    """Narrow gaps interpolated, and wider ones filled with noise; also where those are."""
    gaps, bins = ~np.isfinite(cells), cells.shape[-1]
    places = np.flatnonzero(gaps)
    rows, columns = np.divmod(places, bins)
    starts = np.flatnonzero((np.diff(places, prepend=-2) > 1) | (columns == 0))
    lengths = np.diff(starts, append=len(places))
    before = np.repeat(columns[starts] - 1, lengths)  # the bins on either side of each one's gap
    after = before + 1 + np.repeat(lengths, lengths)
    left = cells[rows, np.where(before < 0, after, before)]
    right = cells[rows, np.where(after == bins, before, after)]
    along = (columns - before) / (after - before)
    bridged, wide = cells.copy(), np.zeros_like(gaps)
    bridged[rows, columns] = (1 - along) * left + along * right
    wide[rows, columns] = after - before - 1 > widest
    if wide.any():
        noise = _quantile(cells, gaps, _NOISE_SHARE) / _NOISE_QUANTILE
        bridged[wide] = (noise * _speckle(cells.shape, np.float32(1)))[wide]
    return bridged, wide


def _quantile(cells: Floats, gaps: Mask, share: float) -> Floats:
    """[cell, 1], of the samples that are there."""
    places = (share * (~gaps).sum(axis=-1, keepdims=True)).astype(int)
    return np.take_along_axis(np.sort(cells, axis=-1), places, -1)


def _speckle(shape: tuple[int, ...], lowest_share: Floats | np.float32) -> Floats:
    """Values spread as the lowest share of unit noise is. They follow a sequence, not chance."""
    even = (np.arange(1, 1 + shape[0] * shape[1]) * _GOLDEN % 1).reshape(shape)
    return np.asarray(-np.log1p(-0.999 * lowest_share * even), np.float32)
