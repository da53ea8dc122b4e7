"""Interference, which is the same from range to range, where clutter fades and changes."""

import math

import numpy as np

from coastlock.clutter.blocks import Pooled
from coastlock.clutter.neighbours import grown
from coastlock.dwell.types import DopplerAxis, Floats, Mask
from coastlock.system.compiled import Indices1

_FEWEST_ROWS = 3  # of blocks, to tell that a line does not change with range
_STRONG, _STEADY = 3.0, 0.7  # over the noise; its weakest range over its strongest
_FEWEST_RANGES, _FEWEST_CELLS = 4, 24  # to tell that a line does not fade
_PLAIN = 15.0  # over the noise, so that noise does not hide its fading
_RIPPLE = 0.03  # of a tone's amplitude, from range to range


def interfere(spectra: Pooled, noise: Floats) -> bool:
    """Whether any bin stands well over the noise, and is about as strong at every range."""
    rows = spectra.rows
    floor = np.maximum(_STEADY * rows.max(axis=0), _STRONG * noise.sum() / len(rows))
    return len(rows) >= _FEWEST_ROWS and bool((rows.min(axis=0) > floor).any())


def fill(spectra: Pooled) -> bool:
    """Whether every line is as strong at all ranges, so that the dwell holds nothing else."""
    rows, axis = spectra.rows, spectra.axis
    mean = rows.mean(axis=0)
    peak = mean.argmax()
    # Noise-like power varies from row to row by the root of the cells that it is a sum of.
    chance = (math.prod(spectra.blocks.size) * spectra.power.shape[1]) ** -0.5

    def vary(bins: Indices1 | np.intp) -> bool:
        squares = ((rows[:, bins] / mean[bins] - 1) ** 2).sum(axis=0)
        return bool(squares.max() > len(rows) * (1.6 * chance) ** 2)

    if len(rows) < _FEWEST_ROWS or not mean[peak] or vary(peak):
        return False
    lines = np.flatnonzero(mean > 2 * np.sort(mean)[len(mean) // 2])
    if not len(lines) or vary(lines) or _are_sea(lines, axis):
        return False
    cells = spectra.cells[..., peak]
    fades = np.mean(cells < 0.2 * cells.mean(axis=0)) > 0.08
    near_zero = np.abs(axis.doppler_hz[lines]).min() < axis.bragg_hz / 4
    return not (fades and len(lines) > 1 and near_zero)  # even land


def stand_alone(spectra: Pooled, noise: Floats) -> Mask:
    """The cells that hold steady tones and no clutter, as in the skip zone.

    The dwell's weakest ranges show the tones, if there are any such cells.
    """
    (ranges, beams), none = noise.shape, np.zeros(noise.shape, bool)
    count = max(_FEWEST_RANGES, math.ceil(_FEWEST_CELLS / beams))
    if ranges < count:
        return none
    weakest = spectra.rows.sum(axis=1).argmin()
    first = min(weakest * spectra.blocks.size[0], ranges - count)
    strip = slice(first, first + count)
    if not _are_steady(spectra.cells[strip], spectra.rows[weakest].argmax(), spectra.axis):
        return none
    levels = spectra.cells / (noise[..., None] + np.float32(1e-36))
    # Clutter must stand 6 dB over the tones, and as far over the noise as a lone cell's line.
    has_more = (levels > 4 * np.maximum(levels[strip].mean(axis=0), 1) + 14).any(axis=-1)
    return grown(~grown(has_more, 1), 1)  # single cells only fade


def _are_steady(cells: Floats, peak: np.intp, axis: DopplerAxis) -> bool:
    """Whether all lines change from cell to cell only as noise and a receiver's gain make them."""
    strongest = cells[..., peak].copy()
    if _roughness(strongest) > 0.25 * strongest.sum():
        return False  # as for nearly all clutter, and sooner known
    mean = cells.mean(axis=(0, 1))
    by_level = np.argsort(mean)
    noise = mean[by_level[len(mean) // 2]]
    lines = np.flatnonzero(mean > 3 * noise)
    if mean[peak] <= _PLAIN * noise or _are_sea(lines, axis):
        return False
    quiet = by_level[len(mean) // 10 :][:8]  # bands of interference may fill most bins
    # Noise ruffles a steady line's amplitude a little over twice as much as its own.
    allowed = 2.3 * _roughness(cells[..., quiet]).mean() * (1.3 + 12 / cells[..., 0].size ** 0.5)
    ripple = 6 * _RIPPLE**2 * cells[..., lines].sum(axis=(0, 1))
    return bool(np.all(_roughness(cells[..., lines]) < allowed + ripple))


def _roughness(power: Floats) -> Floats:
    """The squared bends of the amplitude along range, summed over [range, azimuth, ...] cells."""
    amplitude = np.sqrt(power)
    bends = amplitude[:-2] + amplitude[2:] - 2 * amplitude[1:-1]
    summed: Floats = (bends * bends).sum(axis=(0, 1))
    return summed


def _are_sea(lines: Indices1, axis: DopplerAxis) -> bool:
    """Whether two of these bins are as far apart as the Bragg lines."""
    lines_hz = axis.doppler_hz[lines]
    spacing = np.abs(lines_hz[:, None] - lines_hz) / axis.bragg_hz
    return bool(np.any(np.abs(spacing - 1.9) < 0.15))
