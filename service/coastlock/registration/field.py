"""The smooth fields of `along` and `across` over a dwell, as sums of basis functions.

Each field is a plane and, if asked for, ripples on it. Every function is scaled by its prior, so
the coefficients are independent standard normals.
"""

import numpy as np

from coastlock.dwell.types import Doubles, Floats
from coastlock.registration.cells import Cells, Indices, Prior

_RIPPLE_KM = (100.0, 160.0), (160.0, 240.0)  # of each field: the scale along range, and across it
_MOST_RIPPLES = 20, 5
_PLANE_TERMS = 3  # an offset and two slopes come first


class Field:
    """Coefficients are one vector: those of `along`, then those of `across`."""

    def __init__(self, cells: Cells, *, rippled: bool) -> None:
        points = (cells.nominal - cells.nominal.mean()).astype(np.complex64)
        self._bases = [
            _basis_functions(points.real, points.imag, prior, scales_km if rippled else None)
            for prior, scales_km in zip(cells.priors, _RIPPLE_KM, strict=True)
        ]
        split = self._bases[0].shape[1]
        self._parts = slice(split), slice(split, None)
        self.size: int = split + self._bases[1].shape[1]
        self.offsets = np.array([0, split])  # where the two uniform functions are
        self.is_ripple = np.ones(self.size, bool)
        self.is_ripple[self.offsets[:, None] + np.arange(_PLANE_TERMS)] = False

    def uniform(self, along_km: float, across_km: float) -> Doubles:
        """The coefficients that move every cell alike."""
        coefficients = np.zeros(self.size)
        coefficients[self.offsets] = along_km, across_km
        coefficients[self.offsets] /= [basis[0, 0] for basis in self._bases]
        return coefficients

    def from_planes(self, planes: Doubles) -> Doubles:
        """The coefficients of a field without ripples, as this one's."""
        coefficients = np.zeros(self.size)
        coefficients[~self.is_ripple] = planes
        return coefficients

    def at(self, which: Indices, coefficients: Doubles) -> tuple[Doubles, Doubles]:
        along, across = (
            (basis @ coefficients[part].astype(np.float32))[which].astype(float)
            for basis, part in zip(self._bases, self._parts, strict=True)
        )
        return along, across

    def jacobian(self, which: Indices, rates: Doubles) -> Doubles:
        """[cell, coefficient]: of what changes by `rates` [2, cell] with the two fields."""
        pairs = zip(self._bases, rates, strict=True)
        return np.hstack([basis[which] * rate[:, None] for basis, rate in pairs])

    def total(self, rates: Doubles) -> Doubles:
        """[coefficient]: the `jacobian` summed over all cells."""
        pairs = zip(self._bases, rates.astype(np.float32), strict=True)
        return np.concatenate([rate @ basis for basis, rate in pairs], dtype=float)

    def covariances(self, covariance: Doubles) -> list[Floats]:
        """[cell] each: the variance of `along`, that of `across`, and their covariance."""
        single, basis, parts = covariance.astype(np.float32), self._bases, self._parts
        return [
            np.einsum("cm,cm->c", basis[i] @ single[parts[i], parts[j]], basis[j])
            for i, j in ((0, 0), (1, 1), (0, 1))
        ]


def _basis_functions(
    x: Floats, y: Floats, prior: Prior, ripple_km: tuple[float, float] | None
) -> Floats:
    offset = np.full_like(x, prior.offset_km)
    basis = [offset, prior.range_slope * x / 1000, prior.cross_slope * y / 1000]
    if ripple_km:
        down, across = map(_bumps, (x, y), ripple_km, _MOST_RIPPLES)
        basis.append(np.einsum("ci,cj->cij", down, prior.ripple_km * across).reshape(len(x), -1))
    return np.column_stack(basis)


def _bumps(x: Floats, scale_km: float, most: int) -> Floats:
    """[cell, bump]: overlapping Gaussians whose squares sum to one in every cell."""
    span_km = float(np.ptp(x))
    count = min(int(span_km / scale_km) + 2, most)
    width_km = max(scale_km, span_km / (count - 1))
    centres = np.linspace(x.min(), x.max(), count, dtype=np.float32)
    # The cap keeps products out of the denormal range, where arithmetic crawls.
    bumps = np.exp(-np.minimum(((x - centres[:, None]) / width_km) ** 2, 16))
    return np.ascontiguousarray((bumps / np.linalg.norm(bumps, axis=0)).T)
