"""The balance of each cell's land and sea lines, whose powers are sums over all its modes."""

import numpy as np

from coastlock.clutter.map import ClutterMap
from coastlock.dwell.types import BOUNDARY, LAND, Doubles, Floats, Mask
from coastlock.registration.cells import Indices

FLOOR = 0.012  # of a cell's echo; below this neither the chart nor the spectrum is to be trusted
NOISE = 0.9  # of the balance, from speckle and the land's texture
TAIL = 4.0  # degrees of freedom of Student's t

_USUAL_GAIN = -1.3
_MOST_OVERLAP = 0.3  # of the cells
_MAPPED_FLOOR = 0.03


class Balance:
    """The logarithm of the land line over the Bragg lines. Arrays are [cell].

    The channel's gain cancels in it. A mode with a few hundredths of the echo still shows its
    coast as a step, where its surface first differs from that of the others.
    """

    def __init__(self, clutter_map: ClutterMap) -> None:
        self.grid = clutter_map.usable.shape
        lines = [
            np.nan_to_num([echoes.land, echoes.sea, echoes.noise], posinf=0) * mode.usable
            for mode in clutter_map.modes
            if (echoes := mode.echoes)
        ]
        land, sea, noise = np.sum(lines, axis=0, dtype=float).reshape(3, -1)
        self.usable: Mask = clutter_map.usable.ravel() & (land + sea > 0)
        total = np.where(self.usable, land + sea, 1)
        self.land: Doubles = self.usable * land / total
        # [land or sea, cell]: what each line holds with none of its own surface.
        self.floors: Doubles = FLOOR + np.array([[1], [2]]) * np.minimum(noise / total, 0.3)
        self.gain = self._gain(np.log(total))  # the logarithm of land's echo over the sea's
        # The logarithm of the power, as if every cell were sea.
        self.level: Doubles = np.log(total * (1 + self.land * np.expm1(-self.gain)))
        floor = FLOOR
        if len(clutter_map.modes) > 1 or clutter_map.overlap.mean() > _MOST_OVERLAP:
            # One mode's Bragg line may lie on another's land line, which only the network can tell.
            self.land, self.gain, floor = _mapped_land(clutter_map, self.gain), 0.0, _MAPPED_FLOOR
            self.floors = np.full_like(self.floors, floor)
        self.measured: Doubles = np.log((self.land + floor) / (1 - self.land + floor))

    def expect(self, which: Indices, share: Doubles, gain: Doubles | float) -> Doubles:
        """The balance of cells with this land share."""
        land = share / (share + (1 - share) * np.exp(-gain))
        sea = 1 - land
        return np.asarray(np.log((land + self.floors[0, which]) / (sea + self.floors[1, which])))

    def squares(self, which: Indices, share: Floats) -> Floats:
        """The capped squared misfits of land shares [cell, hypothesis], which are overwritten."""
        gain = np.float32(np.exp(self.gain))
        land, sea = self.floors[:, which, None].astype(np.float32)
        unseen = np.exp(-self.measured[which, None]).astype(np.float32)
        below = share * (sea * (gain - 1) - 1) + (1 + sea)
        share *= (gain + land * (gain - 1)) * unseen
        share += land * unseen
        share /= below
        np.square(np.log(share, out=share), out=share)
        return np.minimum(share, 8, out=share)

    def _gain(self, level: Doubles) -> float:
        """From the level of pure cells, less a smooth trend."""
        pure = self.usable & (np.abs(self.land - 0.5) > 0.4)
        x, y = (np.indices(self.grid).reshape(2, -1).T[pure] / self.grid - 0.5).T
        design = np.array([self.land[pure] > 0.5, 1 + 0 * x, x, x**2, y])
        rest = level[pure] - level @ self.usable / max(self.usable.sum(), 1)
        rest -= _USUAL_GAIN * design[0]
        stiffness = design @ design.T + np.diag([5, 0.01, 0.1, 3, 3])
        return _USUAL_GAIN + float(np.linalg.solve(stiffness, design @ rest)[0])


def _mapped_land(clutter_map: ClutterMap, gain: float) -> Doubles:
    """[cell]: the land share by the modes' maps. Within `boundary`, their lines give it."""
    total, land = 1e-9, np.zeros(clutter_map.usable.shape)
    for mode, share in zip(clutter_map.modes, clutter_map.shares, strict=True):
        assert mode.echoes is not None
        line, lines = np.nan_to_num([mode.echoes.land, mode.echoes.sea], posinf=0).astype(float)
        part = (line / (line + lines * np.exp(gain) + 1e-300)).clip(0.15, 0.85)
        weight, chances = share * mode.usable, mode.probabilities
        land += weight * (chances[..., LAND] + chances[..., BOUNDARY] * part)
        total += weight
    return (land / total).clip(0, 1).ravel()


def misfit_cost(residuals: Doubles) -> Doubles:
    """The negative log likelihood, summed over the last axis."""
    return np.asarray((TAIL + 1) / 2 * np.log1p(residuals**2 / (TAIL * NOISE**2)).sum(axis=-1))
