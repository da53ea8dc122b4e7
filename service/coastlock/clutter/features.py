"""The front end for bare `features`, which have no Doppler axis or carrier."""

from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, Field

from coastlock.clutter.map import Prepared
from coastlock.dwell.types import Dwell, Floats, Mask
from coastlock.errors import InputError

LIMIT = 12.0  # standard deviations; keeps one wild bin from deciding the class

_LINEAR_SKEW = 1.25  # mean over median; 1.44 for the power of noise, near 1 for decibels
_MOST_RESIZING = 64  # a table further off than this holds something else


class FeaturesFrontEnd(BaseModel, frozen=True, extra="forbid"):
    """inputs = (v - level) / spread, where v is the features or, given a floor, their logarithm.

    The level is each row's own mean unless one is set, so a receiver's gain has no effect.
    The network sees the same in both revisions. In revision 2 the exported graph does the scaling
    itself, so that it works alone, and must be given `unscaled` rows.
    """

    name: Literal["features"] = "features"
    revision: Literal[1, 2] = 2
    bins: int = Field(gt=0)
    resizes: bool = False  # rows of other widths to `bins`; otherwise they are refused
    log_floor: float | None = Field(None, gt=0)  # a share of each row's peak
    level: float | None = None
    spread: float = Field(1.0, gt=0)

    @classmethod
    def fitted(
        cls,
        tables: Floats | Sequence[Floats],
        logarithm: bool | None = None,
        keep_level: bool = False,
        resize_to: int | None = None,
    ) -> Self:
        """The scaling that suits [n, bins] training rows: linear, in decibels or already scaled."""
        given = [tables] if isinstance(tables, np.ndarray) else tables
        usable = [rows for table in given if len(rows := table[_usable(table)])]
        if not usable:
            raise InputError("every row of `features` is constant or not finite")
        has_negatives = any(rows.min() < 0 for rows in usable)
        if logarithm is None:
            skewed = [rows.mean(1) > _LINEAR_SKEW * np.median(rows, axis=1) for rows in usable]
            logarithm = not has_negatives and bool(np.concatenate(skewed).mean() > 0.5)
        floor = None
        if logarithm:
            if has_negatives:
                raise InputError("`features` holds negative values, which have no logarithm")
            shares = np.concatenate([rows / rows.max(1, keepdims=True) for rows in usable], None)
            floor = float(np.quantile(shares[shares > 0], 0.001)) / 10
        parts = [_compress(rows, floor).astype(np.float64) for rows in usable]
        values = np.concatenate(
            parts if keep_level else [part - part.mean(1, keepdims=True) for part in parts], None
        )
        return cls(
            bins=resize_to or usable[0].shape[1],
            resizes=resize_to is not None,
            log_floor=floor,
            level=float(values.mean()) if keep_level else None,
            spread=float(values.std()),
        )

    @property
    def shape(self) -> tuple[int, int]:
        return 1, self.bins

    def features_like(self, inputs: Floats) -> Floats:
        """Features that scale to about these inputs."""
        values: Floats = np.add(self.level or 0.0, self.spread * inputs)
        return values if self.log_floor is None else np.exp(values.clip(-80, 80))

    def prepare(self, dwell: Dwell) -> Prepared:
        """What the network's first layer sees."""
        rows = self.unscaled(dwell)
        values = _compress(rows.inputs, self.log_floor)
        level = values.mean(-1, np.float64, keepdims=True) if self.level is None else self.level
        with np.errstate(over="ignore"):
            inputs = (values - np.float32(level)) / np.float32(self.spread)
        return Prepared(_resized(inputs.clip(-LIMIT, LIMIT), self.bins), rows.usable)

    def unscaled(self, dwell: Dwell) -> Prepared:
        """The rows at their own width, once they are seen to suit. Unusable ones are all ones."""
        if dwell.axis is not None:
            raise InputError("this model takes `features`, but the dwell holds Doppler spectra")
        self._check_width(bins := dwell.values.shape[-1])
        usable = _usable(dwell.values)
        values = np.where(usable[..., None], dwell.values, np.float32(1))
        if self.log_floor is not None and values.min() < 0:
            raise InputError(
                f"`features` holds {values.min():g}; expected linear values of 0 or more, "
                "as in training, not decibels"
            )
        return Prepared(values.reshape(-1, 1, bins), usable)

    def _check_width(self, bins: int) -> None:
        if not self.resizes and bins != self.bins:
            raise InputError(
                f"`features` has {bins} bins; expected {self.bins}. A model takes other widths "
                "if it was trained on several, or with the setting `features.bins`"
            )
        fewest, most = -(-self.bins // _MOST_RESIZING), self.bins * _MOST_RESIZING
        if not fewest <= bins <= most:
            raise InputError(
                f"`features` has {bins} bins; expected {fewest} to {most}, to resize to {self.bins}"
            )


def _usable(values: Floats) -> Mask:
    low, high = values.min(axis=-1), values.max(axis=-1)
    usable: Mask = np.isfinite(low) & np.isfinite(high) & (low < high)
    return usable


def _compress(values: Floats, floor: float | None) -> Floats:
    if floor is None:
        return values
    lowest = floor * values.max(axis=-1, keepdims=True) + np.finfo(np.float32).smallest_subnormal
    logarithms: Floats = np.log(np.maximum(values, lowest))
    return logarithms


def _resized(values: Floats, bins: int) -> Floats:
    """Linear interpolation, widened when shrinking so that no narrow line is stepped over.

    Bin k of n stands at k / n of the axis, as in an FFT of any length, so zero Doppler stays put.
    """
    if (width := values.shape[-1]) == bins:
        return values
    reach, centres = max(1, width / bins), np.arange(bins) * width / bins
    taps = centres.astype(int) + np.arange(-int(reach), int(reach) + 2)[:, None]
    weights = (1 - np.abs(taps - centres) / reach).clip(0) * (taps >= 0) * (taps < width)
    resized = np.zeros((*values.shape[:-1], bins), np.float32)
    for tap, weight in zip(taps, (weights / weights.sum(0)).astype(np.float32), strict=True):
        resized += weight * values.take(tap, axis=-1, mode="clip")
    return resized
