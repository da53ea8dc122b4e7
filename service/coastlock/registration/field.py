"""The smooth fields of `along` and `across` over a dwell, as sums of modes.

Every mode is scaled by its prior, so the coefficients are independent standard normals.
"""

import numpy as np

from coastlock.dwell.types import Doubles, Floats
from coastlock.registration.cells import Cells, Indices, Prior

_RIPPLE_KM = (100.0, 300.0), (200.0, 500.0)  # of each field: the scale along range, and across it
_MOST_RIPPLES = 20, 4
_PLANE_MODES = 3  # an offset and two slopes come first


class Field:
    """Coefficients are one vector: those of `along`, then those of `across`."""

    def __init__(self, cells: Cells) -> None:
        points = (cells.nominal - cells.nominal.mean()).astype(np.complex64)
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
        split, single = self.offsets[1], coefficients.astype(np.float32)
        return (along @ single[:split])[which], (across @ single[split:])[which]

    def jacobian(self, which: Indices, rates: Doubles) -> Doubles:
        """[cell, mode]: of a quantity that changes by `rates` [2, cell] with the two fields."""
        return np.hstack(
            [modes[which] * rate[:, None] for modes, rate in zip(self._modes, rates, strict=True)]
        )

    def total(self, rates: Doubles) -> Doubles:
        """[mode]: the `jacobian` summed over all cells."""
        return np.concatenate(
            [
                rate.astype(np.float32) @ modes
                for modes, rate in zip(self._modes, rates, strict=True)
            ]
        )

    def covariances(self, covariance: Doubles) -> list[Doubles]:
        """[cell] each: the variance of `along`, that of `across`, and their covariance."""
        single = covariance.astype(np.float32)
        parts = slice(self.offsets[1]), slice(self.offsets[1], None)
        return [
            np.einsum("cm,cm->c", self._modes[i] @ single[parts[i], parts[j]], self._modes[j])
            for i, j in ((0, 0), (1, 1), (0, 1))
        ]


def _modes(x: Floats, y: Floats, prior: Prior, scales_km: tuple[float, float]) -> Floats:
    down, across = map(_bumps, (x, y), scales_km, _MOST_RIPPLES)
    ripples = (prior.ripple_km * down[:, :, None] * across[:, None, :]).reshape(len(x), -1)
    offset = np.full_like(x, prior.offset_km)
    return np.column_stack(
        [offset, prior.range_slope * x / 1000, prior.cross_slope * y / 1000, ripples]
    )


def _bumps(x: Floats, scale_km: float, most: int) -> Floats:
    """[cell, bump]: overlapping Gaussians whose squares sum to one in every cell."""
    span_km = float(np.ptp(x))
    count = min(int(span_km / scale_km) + 2, most)
    width_km = max(scale_km, span_km / (count - 1))
    centres = np.linspace(x.min(), x.max(), count, dtype=np.float32)
    bumps = np.exp(-np.minimum(((x[:, None] - centres) / width_km) ** 2, 40))
    return np.asarray(bumps / np.sqrt((bumps**2).sum(axis=1, keepdims=True)))
