"""Dwells that would be mapped wrongly and with confidence, because they are not what they seem."""

import numpy as np

from coastlock.clutter.blocks import Pooled
from coastlock.clutter.lanes import largest, single
from coastlock.clutter.lines import Centred
from coastlock.clutter.neighbours import box_mean
from coastlock.clutter.shift import Shift
from coastlock.dwell.types import Floats, Mask
from coastlock.system.compiled import Floats1, Floats2, Indices1, kernel

_SAMPLED_PAIRS = 32
_FEWEST_PAIRS = 6
_ALIKE = 0.6  # the cosine between two neighbours' amplitude spectra
_STRONG_SEA = 1000.0  # over the noise: any land beside it would be heard
_STRONG_INTERFERENCE, _STEADY = 3.0, 0.7  # over the noise; its weakest range over its strongest
_CLEAN_FLANKS = 0.005  # of the strongest line
_FEWEST_ROWS = 3  # of blocks, to tell that a line does not change with range


def are_related(power: Floats, noise: Floats) -> bool:
    """Whether cells that follow each other are neighbours on the ground, not a list of samples.

    Neighbours share their shift and mostly their surface, so their lines stand in the same bins.
    """
    ranges, beams, bins = power.shape
    onward = beams if ranges > 1 else 1  # from a cell to its neighbour
    count = noise.size - onward
    if count < _FEWEST_PAIRS:
        return True
    cells = np.arange(0, count, 1 + count // _SAMPLED_PAIRS)
    strong, alike = _compare(power.reshape(-1, bins), noise.ravel(), cells, onward)
    return strong < max(_FEWEST_PAIRS, len(cells) / 2) or alike > 0.4 * strong


@kernel
def _compare(power: Floats2, noise: Floats1, cells: Indices1, onward: int) -> tuple[int, int]:
    """How many of these cells and their neighbours both hold a line, and how many are alike."""
    excess, energies = np.empty((2, power.shape[1]), single), np.empty(2, single)
    strong, alike = 0, 0
    for first in cells:
        lines = 0
        for side in range(2):
            cell, energy = first + side * onward, single(0)
            for at in range(power.shape[1]):
                excess[side, at] = max(power[cell, at] - single(8) * noise[cell], single(0))
                energy += excess[side, at]
            # Wide-band interference is strong too, but as speckle, which differs from cell to cell.
            lines += int(largest(excess[side]) > max(100 * noise[cell], 0.1 * energy))
            energies[side] = energy
        if lines == 2:
            cosine = single(0)
            for at in range(power.shape[1]):
                ours, theirs = excess[0, at] / energies[0], excess[1, at] / energies[1]
                cosine += np.sqrt(ours) * np.sqrt(theirs)
            strong, alike = strong + 1, alike + int(cosine > _ALIKE)
    return strong, alike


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


def are_smeared(path: Centred, noise: Floats) -> bool:
    """Whether much of the power lies between the lines, as a split or spread channel leaves it."""
    flanks, line = box_mean(np.array([path.flanks, path.lines.max(axis=0)]) + noise + 1e-36)
    return bool(np.mean(np.log(flanks) - np.log(line)) > np.log(_CLEAN_FLANKS))


def has_interference(spectra: Pooled, noise: Floats) -> bool:
    """Whether any bin stands well over the noise, and is about as strong at every range."""
    rows = spectra.rows
    floor = np.maximum(_STEADY * rows.max(axis=0), _STRONG_INTERFERENCE * noise.sum() / len(rows))
    return len(rows) >= _FEWEST_ROWS and bool((rows.min(axis=0) > floor).any())


def beside_hidden_land(lines: Floats, noise: Floats, shift: Shift, *, notched: bool) -> Mask:
    """The cells in and around a silent region where a notch may have taken the land line.

    Land is then silent, and its coast reads as sea. A notch that was refilled with noise leaves
    no other trace: strong sea ends, near zero shift, and no land line takes its place.
    """
    receding, land, approaching = lines / noise
    sea = np.maximum(receding, approaching)
    hidden = np.abs(shift.hz) < shift.bragg_hz / 2
    strongest_sea = box_mean(sea).max()
    if not notched:
        hidden &= (box_mean(land) < 2) & (strongest_sea > _STRONG_SEA)
    silent: Mask = hidden & (sea < np.maximum(6, 1e-3 * strongest_sea))
    if not silent.any():
        return silent
    # Single cells fade, and small holes have other causes.
    region = ~_grown(~silent, 1 if notched else 2)
    beside: Mask = _grown(region, 3 if notched else 4) & hidden
    return beside


def _grown(cells: Mask, by: int) -> Mask:
    values = cells.astype(np.float32)
    for _ in range(by):
        values = box_mean(values)
    return values > 0
