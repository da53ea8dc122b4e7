"""The spacing of the Bragg lines, which shows a wrong carrier or a wrong Doppler axis.

The sea gives two lines that fade independently, and land stands halfway between them. A split
channel also gives pairs of lines, but they fade together. Two modes give independent pairs, but
their spacing changes across the dwell, and each has Bragg lines of its own.
"""

import math
from itertools import count

import numpy as np
from numpy.typing import NDArray

from coastlock.clutter.band import Band
from coastlock.clutter.blocks import STEPS_PER_BRAGG, Pooled
from coastlock.clutter.heights import line_heights
from coastlock.dwell.types import Floats
from coastlock.errors import InputError

Steps = NDArray[np.intp]

_EXPECTED_STEPS = range(13, 19)  # between the Bragg lines; rays at 48° of elevation give the fewest
_NEARLY_EXPECTED = 20  # two modes a little apart widen the expected spacing
_FEWEST_STEPS, _MOST_STEPS = 5, 52
_HALF_STEPS = 10  # under this, a pair may be the land line and one Bragg line
_SHORTEST_PERIOD = 28  # of the axis, in steps; on a shorter one, any spacing may be an alias
_LINES = 3  # the strongest of each block
_LIT, _SEEN = 2.0, 0.6  # heights of a block's strongest line, and of any other
_FEWEST_BLOCKS, _ENOUGH_BLOCKS = 3, 48


def check_spacing(band: Band, spectra: Pooled) -> None:
    """Refuse a dwell whose Bragg lines are not as far apart as its carrier and its axis say."""
    steps, axis = _other_spacing(band, spectra), spectra.axis
    if steps is not None:
        found_hz = steps / STEPS_PER_BRAGG * axis.bragg_hz
        carrier_mhz = axis.carrier_hz / 1e6
        raise InputError(
            f"`carrier_hz` or the Doppler axis disagrees with the sea's echo: its Bragg lines are "
            f"{found_hz:.2g} Hz apart, as at about "
            f"{carrier_mhz * (found_hz / 2 / axis.bragg_hz) ** 2:.2g} MHz; expected "
            f"{2 * axis.bragg_hz:.2g} Hz at {carrier_mhz:.3g} MHz"
        )


def _other_spacing(band: Band, spectra: Pooled) -> float | None:
    """The steps between the Bragg lines, if the dwell shows that they are not the expected."""
    places = _sampled_blocks(*band.power.shape[:2])
    height = line_heights(band.power[*places], reach=7)  # too wide an axis widens the lines
    lit, axis = height.max(axis=1) > _LIT, spectra.axis
    period = len(axis.doppler_hz) * axis.bin_hz / axis.bragg_hz * STEPS_PER_BRAGG
    if lit.sum() < _FEWEST_BLOCKS or period < _SHORTEST_PERIOD:
        return None
    height, places = height[lit], places[:, lit]
    height *= (height >= np.roll(height, 1, axis=1)) & (height > np.roll(height, -1, axis=1))
    # The band repeats a short axis, and a line's repeats would crowd out the other lines.
    height *= np.abs(np.arange(height.shape[1]) - height.shape[1] // 2) <= period / 2
    lines = np.argsort(-height, axis=1)[:, :_LINES]
    first, second = (lines[:, each] for each in np.triu_indices(_LINES, 1))
    apart, weaker = np.abs(first - second), np.take_along_axis(height, second, axis=1)
    weaker *= weaker > _SEEN
    is_expected = np.isin([apart, np.rint(period - apart)], _EXPECTED_STEPS).any(axis=0)
    expected = (weaker * is_expected).max(axis=1, keepdims=True)
    weaker_if_odd = weaker * (weaker > 2 * expected)
    enough = max(_FEWEST_BLOCKS, 0.1 * len(height))
    if weaker_if_odd.any(axis=1).sum() < enough:
        return None
    # [block, step, pair]: the pairs that lie about so far apart, where none is as expected.
    steps = np.arange(_FEWEST_STEPS, int(min(_MOST_STEPS, period / 2)))
    pairs = np.abs(apart[:, None] - steps[:, None]) <= 1 + steps[:, None] // 24
    pairs = pairs * weaker_if_odd[:, None]
    totals = pairs.max(axis=-1).sum(axis=0)
    # A coast also shows half the spacing, from the land line to either Bragg line.
    doubled = totals * (np.abs(steps - 2 * steps[totals.argmax()]) <= 2)
    pairs = pairs[:, (doubled if doubled.max() > 0.25 * totals.max() else totals).argmax()]
    sea = pairs.any(axis=1)
    if sea.sum() < enough:
        return None
    bragg_lines = np.sort([each[sea, pairs[sea].argmax(axis=1)] for each in (first, second)], 0).T
    spacing = float(np.diff(bragg_lines).mean())
    if np.diff(bragg_lines).std() > max(0.65, spacing / 20):  # the sea's does not change
        return None
    is_double = abs(spacing / 2 - 15.5) < 2  # then it is the coast that shows the expected one
    if spacing < _FEWEST_STEPS + 1.5 or _EXPECTED_STEPS.start < spacing < _NEARLY_EXPECTED:
        return None
    if not is_double and pairs.max(axis=1).sum() <= 3 * expected.sum():
        return None
    # Two modes over a coast can mimic half the spacing, but then some blocks show the whole one.
    if spacing < _HALF_STEPS and np.count_nonzero(expected) > sea.sum() / 20:
        return None

    nearest = np.abs(places[:, :, None] - places[:, None, sea]).sum(axis=0).argmin(axis=1)
    offsets = np.abs(lines[:, 0] - bragg_lines.mean(axis=1)[nearest])
    reach = max(1.5, spacing / 10)
    land, on_a_bragg_line = offsets <= reach, np.abs(offsets - spacing / 2) <= reach
    lone = land & (weaker.max(axis=1) < 0.4 * height.max(axis=1))
    is_coast = lone.sum() >= 2 or (land.sum() >= 3 and spacing > _HALF_STEPS and not is_double)
    is_mostly_sea = sea.sum() > max(10, len(sea) / 2)
    if np.mean(land | on_a_bragg_line) < 0.5 or not (is_coast or is_mostly_sea):
        return None
    lines_hz = band.doppler_hz[bragg_lines]
    # Two modes give pairs too, but seldom ones a little closer than the Bragg lines.
    strict = not (is_coast or _HALF_STEPS < spacing < _EXPECTED_STEPS.start)
    return spacing if _fade_as_sea(lines_hz, places[:, sea], spectra, strict=strict) else None


def _sampled_blocks(rows: int, beams: int) -> Steps:
    """[(range, azimuth), block]: blocks of every beam, since the sea may lie in only one."""
    least = max(1, rows * beams // _ENOUGH_BLOCKS)
    every = next(n for n in count(least) if math.gcd(n, beams) == 1)
    return np.array(np.divmod(np.arange(0, rows * beams, every), beams))


def _fade_as_sea(lines_hz: Floats, places: Steps, spectra: Pooled, *, strict: bool) -> bool:
    """Whether two lines [block, 2] change from cell to cell of their blocks as Bragg lines do.

    `strict` asks for deep and like fading, where nothing else tells them from two modes.
    """
    levels, blocks, axis = [], spectra.blocks, spectra.axis
    period_hz = len(axis.doppler_hz) * axis.bin_hz
    # Too wide a window would average the fading away.
    width_hz = min(axis.bragg_hz, float(np.diff(lines_hz).mean()) / 2) / 6
    for pair_hz, (row, beam) in zip(lines_hz, places.T * blocks.size, strict=True):
        cells = spectra.cells[row : row + blocks.size[0], beam : beam + blocks.size[1]]
        offset_hz = (axis.doppler_hz[:, None] - pair_hz + period_hz / 2) % period_hz - period_hz / 2
        near = np.abs(offset_hz) < max(axis.bin_hz, width_hz)
        level = np.log(cells.reshape(-1, len(near)) @ near + 1e-36)
        levels.append(level - level.mean(axis=0))
    low, high = np.concatenate(levels).T
    difference, depth = np.median(np.abs(low - high)), min(low.std(), high.std())
    are_copies = difference < 0.58
    are_land_and_sea = np.mean(low * high > 0) < 0.4  # one rises where the other falls
    if are_copies or are_land_and_sea or depth < 0.5:  # or a tone
        return False
    return not strict or bool(depth > 0.83 and difference < 1.5)  # an even sea just passes
