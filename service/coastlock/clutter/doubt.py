"""Dwells that would be mapped wrongly and with confidence, because they are not what they seem."""

import numpy as np

from coastlock.clutter.blocks import Pooled
from coastlock.clutter.channels import box_mean, narrow_lines
from coastlock.clutter.shift import Shift
from coastlock.dwell.types import Floats, Mask

_SAMPLED_PAIRS = 32
_FEWEST_PAIRS = 6
_ALIKE = 0.6  # the cosine between two neighbours' amplitude spectra
_STRONG_SEA = 1000.0  # over the noise: any land beside it would be heard
_FEWEST_ROWS = 3  # of blocks, to tell that a line does not change with range


def are_related(power: Floats, noise: Floats) -> bool:
    """Whether cells that follow each other are neighbours on the ground, not a list of samples.

    Neighbours share their shift and mostly their surface, so their lines stand in the same bins.
    """
    if len(power) == 1:
        power, noise = power.swapaxes(0, 1), noise.T
    count = (len(power) - 1) * power.shape[1]
    if count < _FEWEST_PAIRS:
        return True
    rows, beams = np.divmod(np.arange(0, count, 1 + count // _SAMPLED_PAIRS), power.shape[1])
    cells = np.array([rows, rows + 1]), beams
    amplitudes = np.sqrt((power[cells] - 8 * noise[cells][..., None]).clip(0), dtype=float)
    energies = (amplitudes**2).sum(axis=-1)
    # Wide-band interference is strong too, but as speckle, which differs from cell to cell.
    is_line = amplitudes.max(axis=-1) ** 2 > np.maximum(100 * noise[cells], 0.1 * energies)
    strong = is_line.all(axis=0)
    if strong.sum() < max(_FEWEST_PAIRS, len(strong) / 2):
        return True
    cosines = amplitudes.prod(axis=0).sum(axis=-1)[strong] / np.sqrt(energies.prod(axis=0))[strong]
    return bool(np.mean(cosines > _ALIKE) > 0.4)


def holds_only_tones(spectra: Pooled) -> bool:
    """Whether every line is as strong at all ranges, as interference is and clutter is not."""
    rows, axis = spectra.rows, spectra.axis
    mean = rows.mean(axis=0)
    lines = np.flatnonzero(mean > 2 * np.sort(mean)[len(mean) // 2])
    if len(rows) < _FEWEST_ROWS or not len(lines):
        return False
    # Noise-like power varies from row to row by the root of the cells that it is a sum of.
    chance = (np.prod(spectra.blocks.size) * spectra.power.shape[1]) ** -0.5
    if np.max(rows[:, lines].std(axis=0) / mean[lines]) > 1.6 * chance:
        return False
    lines_hz = axis.doppler_hz[lines]
    spacing = np.abs(lines_hz[:, None] - lines_hz) / axis.bragg_hz
    if np.any(np.abs(spacing - 1.9) < 0.15):
        return False  # an even sea
    cells = spectra.cells[..., mean.argmax()]
    fades = np.mean(cells < 0.2 * cells.mean(axis=0)) > 0.08
    even_land = fades and len(lines) > 1 and np.abs(lines_hz).min() < axis.bragg_hz / 4
    return not even_land


def beside_hidden_land(spectra: Floats, noise: Floats, shift: Shift, *, notched: bool) -> Mask:
    """The cells in and around a silent region where a notch may have taken the land line.

    Land is then silent, and its coast reads as sea. A notch that was refilled with noise leaves
    no other trace: strong sea ends, near zero shift, and no land line takes its place.
    """
    receding, land, approaching = narrow_lines(spectra) / noise
    sea = np.maximum(receding, approaching)
    hidden = np.abs(shift.hz) < shift.bragg_hz / 2
    if not notched:
        hidden &= (box_mean(land) < 2) & (box_mean(sea).max() > _STRONG_SEA)
    silent = hidden & (sea < np.maximum(6, 1e-3 * box_mean(sea).max()))
    # Single cells fade, and small holes have other causes.
    region = ~_grown(~silent, 1 if notched else 2)
    beside: Mask = _grown(region, 3 if notched else 4) & hidden
    return beside


def _grown(cells: Mask, by: int) -> Mask:
    values = cells.astype(np.float32)
    for _ in range(by):
        values = box_mean(values)
    return values > 0
