"""The balance of land and sea in each cell's echo, which is a sum over all its modes."""

from functools import cache

import numpy as np

from coastlock.clutter.map import ClutterMap
from coastlock.dwell.types import BOUNDARY, LAND, Doubles, Floats, Mask
from coastlock.registration.cells import Indices
from coastlock.registration.filters import bell, smoothed

FLOOR = 0.012  # of a cell's echo; below this neither the chart nor the spectrum is to be trusted
TAIL = 4.0  # degrees of freedom of Student's t
SHARE_STEPS = 256  # of a table of costs, from no land to all land

_USUAL_GAIN, _GAIN_CELLS = -1.3, 9.0
_BY_LINES, _BY_LINES_APART = 0.45, 0.08  # their weight beside the network's
_PURE, _LEAKY = 0.1, 0.35  # a share of the other surface; the quantile of it that is mere leak
_LEAK_SPREAD, _LEAST_PART = 8.0, 0.15
_EDGES = np.linspace(-4, 4, 25)  # between the readings
_NOISE = 0.6, 1.1  # of the balance, from speckle and the land's texture: in pure and in even cells


class Balance:
    """The log odds of land, by the spectral lines and the network together. Arrays are [cell].

    The channel's gain cancels in it. A mode with a few hundredths of the echo still shows its
    coast as a step, where its surface first differs from that of the others.
    """

    def __init__(self, clutter_map: ClutterMap) -> None:
        self.grid = clutter_map.usable.shape
        by_mode = np.array([_lines(mode) for mode in clutter_map.modes])
        land, sea = by_mode.sum(axis=0)
        self.usable: Mask = clutter_map.usable.ravel() & (land + sea > 0)
        # Where the shifts differ, one mode's Bragg line may lie on another's land line.
        is_split = clutter_map.overlap.ravel() | (len(by_mode) > 1)
        gain = np.exp(self._gain(clutter_map, land, sea))
        power = np.where(self.usable, land / gain + sea, 1)
        self.level: Doubles = np.log(power)  # as if every cell were sea
        assert clutter_map.echoes is not None
        self.shift_hz = np.where(self.usable, clutter_map.echoes.shift_hz.ravel(), 0)

        mapped = _mapped_land(clutter_map, by_mode, gain)
        lines = log_odds(self._less_leaks(self.usable * land / gain / power, mapped))
        mapped, by_lines = log_odds(mapped), np.where(is_split, _BY_LINES_APART, _BY_LINES)
        self.sharp = np.where(is_split, mapped, lines)  # the network blunts a coast's profile
        measured = by_lines * lines + (1 - by_lines) * mapped
        self.land: Doubles = ((1 + 2 * FLOOR) / (1 + np.exp(-measured)) - FLOOR).clip(0, 1)

    def _less_leaks(self, land: Doubles, mapped: Doubles) -> Doubles:
        """Each line leaks into the other's band, as the cells that the network finds pure show."""
        for side in (0, 1):
            other = np.abs(land - side)
            pure = np.sort(other[self.usable & (np.abs(mapped - side) < _PURE)][::3])
            if len(pure):
                leak = _LEAK_SPREAD * pure[int(_LEAKY * len(pure))] + 1e-9
                square = other * other
                land = np.abs(side - other * square * (1 + leak**2) / (square + leak**2))
        return land

    def _gain(self, clutter_map: ClutterMap, land: Doubles, sea: Doubles) -> float:
        """The logarithm of land's echo over the sea's: from pure cells, against those nearby."""
        labels = clutter_map.labels.ravel()
        pure = self.usable & (labels != BOUNDARY)
        values = np.array([np.log(np.where(pure, land + sea, 1)), labels == LAND, pure]) * pure
        *sums, count = smoothed(values.reshape(3, *self.grid), bell(_GAIN_CELLS, 2)).reshape(3, -1)
        level, is_land = (values[:2] - sums / (count + 1e-9)) * pure
        return float((is_land @ level + _USUAL_GAIN) / (is_land @ is_land + 1))


def log_odds(share: Doubles, floor: float = FLOOR) -> Doubles:
    return np.asarray(np.log((share + floor) / (1 - share + floor)))


def reading_of(balance: Doubles) -> Indices:
    """Its index into `costs`."""
    steps = (balance - _EDGES[0]) / (_EDGES[1] - _EDGES[0]) + 1
    return np.asarray(steps.astype(np.intp).clip(0, len(_EDGES)))


@cache
def costs(bias: float) -> Floats:
    """[reading, land share]: negative log likelihoods.

    `bias` is how far the log odds of land are overrated throughout the dwell.
    """
    from scipy.special import stdtr

    share = np.linspace(0, 1, SHARE_STEPS + 1)
    seen = share / (share + (1 - share) * np.exp(-bias))
    noise = _NOISE[0] + (_NOISE[1] - _NOISE[0]) * 2 * np.sqrt(seen * (1 - seen))
    below = stdtr(TAIL, (_EDGES[:, None] - log_odds(seen, FLOOR / 2)) / noise)
    return np.asarray(-np.log(np.diff(below, axis=0, prepend=0, append=1)), np.float32)


def _mapped_land(clutter_map: ClutterMap, lines: Doubles, gain: float) -> Doubles:
    """[cell]: the land share by the modes' maps. Within `boundary`, their `lines` give it."""
    mapped, total = np.zeros((2, lines.shape[-1]))
    for mode, (land, sea), share in zip(clutter_map.modes, lines, clutter_map.shares, strict=True):
        part = (land / (land + gain * sea + 1e-300)).clip(_LEAST_PART, 1 - _LEAST_PART)
        chances, weight = mode.probabilities.reshape(len(part), -1), (share * mode.usable).ravel()
        mapped += weight * (chances[:, LAND] + chances[:, BOUNDARY] * part)
        total += weight
    return np.asarray((mapped / (total + 1e-9)).clip(0, 1))


def _lines(mode: ClutterMap) -> tuple[Doubles, Doubles]:
    """The land line and the Bragg lines, less most of the noise; 0 where they are not usable."""
    assert mode.echoes is not None
    land, sea, noise = (
        np.maximum(line, 0, dtype=float).ravel()
        for line in (mode.echoes.land, mode.echoes.sea, mode.echoes.noise)
    )
    known = mode.usable.ravel() & np.isfinite(land + sea + noise + mode.echoes.shift_hz.ravel())
    return (
        np.where(known, np.maximum(land - noise, land / 10), 0),
        np.where(known, np.maximum(sea - 2 * noise, sea / 10), 0),
    )
