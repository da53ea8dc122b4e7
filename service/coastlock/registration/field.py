"""The smooth fields of `along` and `across` over a dwell, as sums of modes.

Every mode is scaled by its prior, so the coefficients are independent standard normals.
"""

import numpy as np

from coastlock.dwell.types import Doubles
from coastlock.registration.cells import Cells, Indices, Prior

_RIPPLE_KM = (100.0, 300.0), (200.0, 500.0)  # of each field: the scale along range, and across it
_MOST_RIPPLES = 20, 4
_PLANE_MODES = 3  # an offset and two slopes come first


class Field:
    """Coefficients are one vector: those of `along`, then those of `across`."""

    def __init__(self, cells: Cells) -> None:
        points = cells.nominal - cells.nominal.mean()
        self._modes = [
            _modes(points.real, points.imag, prior, scales)
            for prior, scales in zip(cells.priors, _RIPPLE_KM, strict=True)
        ]
        split = self._modes[0].shape[1]
        self.size: int = split + self._modes[1].shape[1]
        self.offsets = np.array([0, split])  # where the two uniform modes are
        self.is_ripple = np.ones(self.size, bool)
        self.is_ripple[self.offsets[:, None] + np.arange(_PLANE_MODES)] = False

    def uniform(self, along_km: float, across_km: float) -> Doubles:
        """The coefficients that move every cell alike."""
        coefficients = np.zeros(self.size)
        coefficients[self.offsets] = along_km, across_km
        coefficients[self.offsets] /= [modes[0, 0] for modes in self._modes]
        return coefficients

    def at(self, which: Indices, coefficients: Doubles) -> tuple[Doubles, Doubles]:
        along, across = self._modes
        split = self.offsets[1]
        return (along @ coefficients[:split])[which], (across @ coefficients[split:])[which]

    def jacobian(self, which: Indices, rates: Doubles) -> Doubles:
        """[cell, mode]: of a quantity that changes by `rates` [2, cell] with the two fields."""
        return np.hstack(
            [modes[which] * rate[:, None] for modes, rate in zip(self._modes, rates, strict=True)]
        )


def _modes(x: Doubles, y: Doubles, prior: Prior, scales_km: tuple[float, float]) -> Doubles:
    down, across = map(_bumps, (x, y), scales_km, _MOST_RIPPLES)
    ripples = (prior.ripple_km * down[:, :, None] * across[:, None, :]).reshape(len(x), -1)
    offset = np.full_like(x, prior.offset_km)
    return np.column_stack(
        [offset, prior.range_slope * x / 1000, prior.cross_slope * y / 1000, ripples]
    )


def _bumps(x: Doubles, scale_km: float, most: int) -> Doubles:
    """[cell, bump]: overlapping Gaussians whose squares sum to one in every cell."""
    span_km = float(np.ptp(x))
    count = min(int(span_km / scale_km) + 2, most)
    width_km = max(scale_km, span_km / (count - 1))
    bumps = np.exp(
        -np.minimum(((x[:, None] - np.linspace(x.min(), x.max(), count)) / width_km) ** 2, 40)
    )
    return np.asarray(bumps / np.sqrt((bumps**2).sum(axis=1, keepdims=True)))
