"""Dwells that would be mapped wrongly and with confidence, because they are not what they seem."""

from typing import NamedTuple, Self

import numpy as np

from coastlock.clutter.lanes import largest, single
from coastlock.clutter.lines import Centred
from coastlock.clutter.neighbours import box_mean, grown
from coastlock.clutter.shift import Shift
from coastlock.dwell.types import Floats, Mask
from coastlock.system.compiled import Floats1, Floats2, Indices1, kernel

_SAMPLED_PAIRS = 32
_FEWEST_PAIRS, _FEWEST_FOR_DOUBT = 6, 4
_ALIKE = 0.6  # the cosine between two neighbours' amplitude spectra
_STRONG_SEA = 1000.0  # over the noise: any land beside it would be heard
_PLAIN_SEA = 20.0  # over the noise
_CLEAN_FLANKS = 0.005  # of the strongest line


class Relation(NamedTuple):
    """Whether cells that follow each other are neighbours on the ground, not a list of samples.

    Neighbours share their shift and mostly their surface, so their lines stand in the same bins.
    """

    pairs: int  # of cells that were compared
    strong: int  # in which both hold a line
    alike: int

    @classmethod
    def of(cls, power: Floats, noise: Floats) -> Self:
        ranges, beams, bins = power.shape
        onward = beams if ranges > 1 else 1  # from a cell to its neighbour
        count = noise.size - onward
        if count < _FEWEST_PAIRS:
            return cls(0, 0, 0)
        cells = np.arange(0, count, 1 + count // _SAMPLED_PAIRS)
        return cls(len(cells), *_compare(power.reshape(-1, bins), noise.ravel(), cells, onward))

    @property
    def holds(self) -> bool:
        """Unless most cells are strong enough to show that it does not."""
        return self.strong < max(_FEWEST_PAIRS, self.pairs / 2) or not self.is_doubtful

    @property
    def is_doubtful(self) -> bool:
        return self.strong >= _FEWEST_FOR_DOUBT and self.alike <= 0.4 * self.strong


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


def are_smeared(path: Centred, noise: Floats) -> bool:
    """Whether much of the power lies between the lines, as a split or spread channel leaves it."""
    flanks, line = box_mean(np.array([path.flanks, path.lines.max(axis=0)]) + noise + 1e-36)
    return bool(np.mean(np.log(flanks) - np.log(line)) > np.log(_CLEAN_FLANKS))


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
    region = ~grown(~silent, 1 if notched else 2)
    beside: Mask = grown(region, 3 if notched else 4) & hidden
    return beside


def may_be_sea(lines: Floats, noise: Floats, shift: Shift) -> Mask:
    """The cells whose lone line would be a Bragg line if a notch had taken the land line.

    There are none where a tenth of the dwell shows sea beside that line.
    """
    receding, land, approaching = lines / noise
    is_land, is_sea = land > receding + approaching, receding + approaching > land + _PLAIN_SEA
    beside_notch: Mask = np.abs(np.abs(shift.hz) / shift.bragg_hz - 1.1) < 0.6
    shows_sea = np.count_nonzero(beside_notch & is_sea) >= noise.size / 10
    return np.asarray(beside_notch & is_land & (not shows_sea))
