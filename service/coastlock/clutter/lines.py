"""Each cell's spectrum around a path's shift, its three lines, and whether any of them stands."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from coastlock.clutter.lanes import single
from coastlock.clutter.map import Echoes
from coastlock.clutter.neighbours import box_mean, wide_mean
from coastlock.clutter.resample import resample
from coastlock.clutter.shift import Shift
from coastlock.dwell.types import DopplerAxis, Floats, Mask
from coastlock.system.compiled import Floats2, Floats3, Mask2, kernel

BINS = 56
BINS_PER_BRAGG = 12

_MIDDLE = BINS // 2
_LINE_REACH = 2  # bins to either side
_TINY = 1e-36

# Line power over noise. A line this strong is clutter whatever its neighbours hold.
_SURE_ALONE = 18.0
# The same for the mean of 3 × 3 cells, in a dwell that has that many.
_SURE_TOGETHER = 3.8
# The same for 9 × 9 cells, with each capped so that a few strong ones do not count for all.
_SURE_WIDELY, _FAINT_CAP = 1.4, 3.0
_FAINT = 10.0  # stronger clutter shows without their help
# The odds that a cell amid clutter is silent, before its spectrum is seen.
_SILENT_ODDS = 0.03


@dataclass(frozen=True)
class Centred:
    """Spectra on the Bragg axis, each with its own shift in the middle, and their mean powers."""

    spectra: Floats  # [range, azimuth, BINS]
    # [(receding, land, approaching), range, azimuth]: each line's middle, and its whole width
    lines: Floats
    bands: Floats
    flanks: Floats  # [range, azimuth], halfway between the lines
    peak: Floats  # [range, azimuth]: the strongest bin of any line

    @classmethod
    def of(cls, power: Floats, axis: DopplerAxis, shift: Shift) -> Self:
        """From power [range, azimuth, bin]."""
        step_hz = shift.bragg_hz / BINS_PER_BRAGG
        firsts = np.rint(shift.hz.ravel() / step_hz).astype(np.intp) - _MIDDLE
        spectra = resample(power, axis, step_hz, firsts, BINS)
        return cls.measured(spectra.reshape(*shift.hz.shape, BINS))

    @classmethod
    def measured(cls, spectra: Floats) -> Self:
        """From spectra that are already centred."""
        planes = _measures(spectra.reshape(-1, BINS)).reshape(-1, *spectra.shape[:2])
        return cls(spectra, planes[:3], planes[3:6], planes[6], planes[7])


def find_lines(
    path: Centred, noise: Floats, shift: Shift, *, neighbours: bool, narrow: bool = False
) -> tuple[Echoes, Mask]:
    """The line powers, and the cells [range, azimuth] where a line stands.

    `narrow` bands keep out the lines of other modes.
    """
    powers = path.lines if narrow else path.bands
    land, sea = powers[1].copy(), powers[0] + powers[2]
    noise = np.add(noise, 1e-9 * (sea + land) + _TINY)  # keeps ratios finite where there is none
    has_line = path.peak > _SURE_ALONE * noise
    if neighbours and noise.size > 1 and not has_line.all():
        # Among neighbours of mean strength N, a cell at x is more likely faded than silent when
        # exp(x) / N exceeds the odds of silence.
        own = powers.max(axis=0) / noise
        is_faded = ~has_line & (own > np.log(1.0 + _SILENT_ODDS * box_mean(own)))
        sure = _SURE_TOGETHER * (1 if min(own.shape) > 1 else 2)  # one row averages less noise away
        has_line |= _amid_clutter(path.spectra, noise, is_faded, sure)
    return Echoes(land, sea, noise, shift.hz), has_line


def is_faint(lines: Floats, noise: Floats) -> Mask:
    """Where a line too weak to show in 3 × 3 cells shows in 9 × 9."""
    lines = lines / noise
    capped = wide_mean(lines.clip(0, _FAINT_CAP))
    level = wide_mean(lines)
    faint = (capped > _SURE_WIDELY) & (level < _FAINT) & (lines > np.log(1 + _SILENT_ODDS * level))
    return np.asarray(faint.any(axis=0))


@kernel
def _measures(spectra: Floats2) -> Floats2:
    """[measure, cell], in the order of `Centred`."""
    measures = np.empty((8, len(spectra)), single)
    for cell in range(len(spectra)):
        spectrum, peak = spectra[cell], single(0)
        for line in range(3):
            at = _MIDDLE + BINS_PER_BRAGG * (line - 1)
            middle = spectrum[at - 1] + spectrum[at] + spectrum[at + 1]
            ends = spectrum[at - 2] + spectrum[at + 2]
            measures[line, cell] = (middle + spectrum[at]) / single(4)
            measures[3 + line, cell] = (single(1.5) * middle + ends) / single(6.5)
            for offset in range(-_LINE_REACH, _LINE_REACH + 1):
                peak = spectrum[at + offset] if spectrum[at + offset] > peak else peak
        flanks = spectrum[_MIDDLE - BINS_PER_BRAGG // 2] + spectrum[_MIDDLE + BINS_PER_BRAGG // 2]
        measures[6, cell], measures[7, cell] = flanks / single(2), peak
    return measures


@kernel
def _amid_clutter(spectra: Floats3, noise: Floats2, asked: Mask2, sure: float) -> Mask2:
    """The cells `asked` where some bin of a line, in the mean of 3 × 3 cells, is `sure`."""
    ranges, beams = noise.shape
    amid, summed = np.zeros((ranges, beams), np.bool_), np.empty(BINS, single)
    for row in range(ranges):
        for beam in range(beams):
            if not asked[row, beam]:
                continue
            for at in range(BINS):
                summed[at] = 0
            for near_row in (max(row - 1, 0), row, min(row + 1, ranges - 1)):
                for near_beam in (max(beam - 1, 0), beam, min(beam + 1, beams - 1)):
                    spectrum, floor = spectra[near_row, near_beam], noise[near_row, near_beam]
                    for at in range(BINS):
                        summed[at] += spectrum[at] / floor
            for line in (_MIDDLE - BINS_PER_BRAGG, _MIDDLE, _MIDDLE + BINS_PER_BRAGG):
                for at in range(line - _LINE_REACH, line + _LINE_REACH + 1):
                    amid[row, beam] |= summed[at] > 9 * sure
    return amid
