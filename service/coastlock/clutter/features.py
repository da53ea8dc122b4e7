"""The front end for bare `features`, which have no Doppler axis or carrier."""

from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, Field

from coastlock.clutter.map import Prepared
from coastlock.dwell.types import Dwell, Floats, Mask
from coastlock.errors import InputError

_LINEAR_SKEW = 1.25  # mean over median; 1.44 for the power of noise, near 1 for decibels
_LIMIT = 12.0  # standard deviations; keeps one wild bin from deciding the class


class FeaturesFrontEnd(BaseModel, frozen=True, extra="forbid"):
    """inputs = (v - level) / spread, where v is the features or, given a floor, their logarithm.

    The level is each row's own mean unless one is set, so a receiver's gain has no effect.
    """

    name: Literal["features"] = "features"
    revision: Literal[1] = 1
    bins: int = Field(gt=0)
    log_floor: float | None = Field(None, gt=0)  # a share of each row's peak
    level: float | None = None
    spread: float = Field(1.0, gt=0)

    @classmethod
    def fitted(cls, rows: Floats, logarithm: bool | None = None, keep_level: bool = False) -> Self:
        """The scaling that suits [n, bins] training rows: linear, in decibels or already scaled."""
        rows = rows[_usable(rows)]
        if not len(rows):
            raise InputError("every row of `features` is constant or not finite")
        if logarithm is None:
            skewed = rows.mean(axis=1) > _LINEAR_SKEW * np.median(rows, axis=1)
            logarithm = bool(rows.min() >= 0 and skewed.mean() > 0.5)
        if logarithm and rows.min() < 0:
            raise InputError("`features` holds negative values, which have no logarithm")
        shares = rows / np.abs(rows).max(axis=1, keepdims=True)
        floor = float(np.quantile(shares[shares > 0], 0.001)) / 10 if logarithm else None
        values = _compress(rows, floor).astype(np.float64)
        level = float(values.mean()) if keep_level else None
        spread = float((values if keep_level else values - values.mean(1, keepdims=True)).std())
        return cls(bins=rows.shape[1], log_floor=floor, level=level, spread=spread)

    @property
    def shape(self) -> tuple[int, int]:
        return 1, self.bins

    def features_like(self, inputs: Floats) -> Floats:
        """Features that scale to about these inputs."""
        values: Floats = np.add(self.level or 0.0, self.spread * inputs)
        return values if self.log_floor is None else np.exp(values.clip(-80, 80))

    def prepare(self, dwell: Dwell) -> Prepared:
        if dwell.axis is not None:
            raise InputError("this model takes `features`, but the dwell holds Doppler spectra")
        if dwell.values.shape[-1] != self.bins:
            raise InputError(f"`features` has {dwell.values.shape[-1]} bins; expected {self.bins}")
        usable = _usable(dwell.values)
        values = _compress(np.where(usable[..., None], dwell.values, np.float32(0)), self.log_floor)
        level = values.mean(-1, np.float64, keepdims=True) if self.level is None else self.level
        with np.errstate(over="ignore"):
            inputs = (values - np.float32(level)) / np.float32(self.spread)
        return Prepared(inputs.clip(-_LIMIT, _LIMIT).reshape(-1, *self.shape), usable)


def _usable(values: Floats) -> Mask:
    low, high = values.min(axis=-1), values.max(axis=-1)
    usable: Mask = np.isfinite(low) & np.isfinite(high) & (low < high)
    return usable


def _compress(values: Floats, floor: float | None) -> Floats:
    if floor is None:
        return values
    if values.min() < 0:
        raise InputError(
            f"`features` holds {values.min():g}; expected linear values of 0 or more, "
            "as in training, not decibels"
        )
    lowest = floor * values.max(axis=-1, keepdims=True) + np.finfo(np.float32).smallest_subnormal
    logarithms: Floats = np.log(np.maximum(values, lowest))
    return logarithms
